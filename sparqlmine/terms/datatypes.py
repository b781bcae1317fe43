"""Which texts the datatypes of XML Schema allow.

The grammars are regular expressions, since constraints hand them to SPARQL's REGEX. rdflib cannot
stand in for them: it takes `1_0` for an integer and a week for a date, and it knows no gYear. It
does know the calendar and the range of each datatype, so it judges what a grammar lets through.
"""

import logging
import re
import warnings
from functools import lru_cache

from sparqlmine.terms.names import XSD

NUMBER = r"^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"

_ZONE = "(Z|[-+][0-9]{2}:[0-9]{2})?$"
_YEAR = "^-?[0-9]{4,}"
_MONTH = "-(0[1-9]|1[0-2])"
_DAY = "(-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9])|-(0[13-9]|1[0-2])-30|-(0[13578]|1[02])-31)"
_TIME = "([01][0-9]|2[0-4]):[0-5][0-9]:[0-6][0-9]([.][0-9]+)?"
_SIGNED = "integer int long short byte negativeInteger nonPositiveInteger"
_UNSIGNED = "nonNegativeInteger positiveInteger unsignedInt unsignedLong unsignedShort unsignedByte"
_OTHERS = (
    "string normalizedString token language Name NCName NMTOKEN NMTOKENS QName NOTATION ID IDREF "
    "IDREFS ENTITY ENTITIES anyURI base64Binary hexBinary duration dayTimeDuration "
    "yearMonthDuration gDay gMonth gMonthDay"
)

NUMBER_GRAMMARS = {
    **{XSD + name: "^[-+]?[0-9]+$" for name in _SIGNED.split()},
    **{XSD + name: "^[+]?[0-9]+$" for name in _UNSIGNED.split()},
    XSD + "double": NUMBER + "|^(-?INF|NaN)$",
    XSD + "float": NUMBER + "|^(-?INF|NaN)$",
    XSD + "decimal": "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)$",
}
GRAMMARS = {
    **NUMBER_GRAMMARS,
    XSD + "dateTime": f"{_YEAR}{_DAY}T{_TIME}{_ZONE}",
    XSD + "dateTimeStamp": f"{_YEAR}{_DAY}T{_TIME}{_ZONE}",
    XSD + "date": _YEAR + _DAY + _ZONE,
    XSD + "gYearMonth": _YEAR + _MONTH + _ZONE,
    XSD + "gYear": _YEAR + _ZONE,
    XSD + "time": f"^{_TIME}{_ZONE}",
    XSD + "boolean": "^(true|false|0|1)$",
}
DATATYPES = [*GRAMMARS, *(XSD + name for name in _OTHERS.split())]

_BEYOND_PYTHON = re.compile(r"-|0000|[0-9]{5}|(.*T)?(24:|..:..:60)")
"""Valid dates and times that Python cannot hold, and that rdflib would therefore refuse."""


def fits_grammar(text: str, datatype: str) -> bool:
    """Whether the text has the form of the datatype. A datatype that we do not know takes any."""
    return datatype not in GRAMMARS or re.fullmatch(GRAMMARS[datatype], text) is not None


@lru_cache(1 << 16)
def is_valid(text: str, datatype: str) -> bool:
    """Whether the text is a value of the datatype, as `1951-02-29` is no date and 300 no byte."""
    if not fits_grammar(text, datatype):
        return False
    if datatype not in GRAMMARS:
        return True
    if datatype not in NUMBER_GRAMMARS and _BEYOND_PYTHON.match(text):
        return True
    return not _is_ill_typed(text, datatype)


def _is_ill_typed(text: str, datatype: str) -> bool:
    import rdflib

    # rdflib logs a traceback for each such value.
    logger = logging.getLogger("rdflib.term")
    was_disabled = logger.disabled
    logger.disabled = True
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(rdflib.Literal(text, datatype=datatype, normalize=False).ill_typed)
    finally:
        logger.disabled = was_disabled
