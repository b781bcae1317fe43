"""Tells what one literal is: a date, a number or a string."""

import math
import re
from datetime import date
from enum import IntEnum

from sparqlmine.terms.names import XSD

_DAY = re.compile(r"([-+]?\d{1,12})-(\d\d?)(?:-(\d\d?))?(?:[T ]\d\d:.*|Z|[-+]\d\d:\d\d)?")
_YEAR = re.compile(r"[-+]?\d{1,12}(?=$|[-+Z])")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_CODE = re.compile(r"0\d")
_DATE_TYPES = {XSD + name for name in ("date", "dateTime", "dateTimeStamp", "gYearMonth")}
_NUMBER_TYPE = re.compile(
    re.escape(XSD) + "(?i:decimal|double|float|.*(int|integer|long|short|byte))"
)
_LEAP_YEAR = 2000
_SIGNIFICANT_DIGITS = 6
"""Virtuoso sends no more of a floating-point number."""


class Form(IntEnum):
    """Dates come first, from the most to the least precise."""

    DAY = 0
    MONTH = 1
    YEAR = 2
    NUMBER = 3
    STRING = 4
    INVALID = 5


def read_form(text: str, datatype: str) -> tuple[Form, float]:
    """The literal's form, and its value if it is a date or a number.

    A date is a year with a fraction, in the middle of its day, month or year.
    """
    text = text.strip()
    if datatype == XSD + "gYear" or (datatype in _DATE_TYPES and _YEAR.fullmatch(text)):
        found = _YEAR.match(text)  # Virtuoso may add a month and a day
        return (Form.YEAR, int(found[0]) + 0.5) if found else (Form.INVALID, 0)
    if _NUMBER_TYPE.fullmatch(datatype):
        return _number(text, datatype) if _NUMBER.fullmatch(text) else (Form.INVALID, 0)
    # Without a datatype, "3-12" is more likely a range or a score than a date.
    if (found := _DAY.fullmatch(text)) and (datatype in _DATE_TYPES or len(found[1]) in (4, 5)):
        year, month, day = (int(part or 0) for part in found.groups())
        return _date(year, month, 0 if datatype == XSD + "gYearMonth" else day)
    if datatype in _DATE_TYPES or not text:
        return Form.INVALID, 0
    if _NUMBER.fullmatch(text) and not _CODE.match(text) and datatype != XSD + "boolean":
        return _number(text, datatype)
    return Form.STRING, 0


def _number(text: str, datatype: str) -> tuple[Form, float]:
    number = float(text)
    if not number.is_integer() or datatype in (XSD + "double", XSD + "float"):
        number = float(f"{number:.{_SIGNIFICANT_DIGITS}g}")
    return (Form.NUMBER, number) if math.isfinite(number) else (Form.INVALID, 0)


def _date(year: int, month: int, day: int) -> tuple[Form, float]:
    """Wikidata and DBpedia write an unknown month or day as 0."""
    if not month:
        return Form.YEAR, year + 0.5
    try:
        days = date(_LEAP_YEAR, month, day or 15).timetuple().tm_yday
    except ValueError:
        return Form.INVALID, 0
    return Form.DAY if day else Form.MONTH, year + (days - 0.5) / 366
