"""Knows sparqlmine's own outputs, which are no part of the data that they are saved beside.

An output that nobody has changed is known by its seal. One that was edited, compressed or brought
from another machine is known by what it says of itself: its first words, or its header.
"""

import re
from contextlib import suppress
from dataclasses import replace

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.files.data_file import FORMATS, SIGNATURE, DataFile, extension
from sparqlmine.sources.files.seals import FACTS, sealed_kinds
from sparqlmine.sources.files.table import Table

_FIRST_WORDS = re.compile(
    SIGNATURE.encode()
    + rb"|# Verdicts for sparqlmine"
    + rb"|# Lines that sparqlmine skipped"
    + rb'|\{\s*"format":\s*"sparqlmine '
)
_TELLING_COLUMNS = (
    {"verdict_when_exported"},
    {"subject", "predicate", "object", "verdict"},
    {"subject", "predicate", "object", "confidence", "reason_2", "scorer"},
    {"rule", "support", "pca_body_size"},
    {"subject", "object", "a_to_b", "b_to_c"},
)
"""A table with all the columns of one of these sets is a sheet, rules or a data set of triads."""
_PAIR_COLUMNS = ["subject", "object", "score"]
_ANY_OF_OUR_COLUMNS = "(?:object|verdict_when_exported|pca_body_size)"


def is_our_output(file: DataFile) -> bool:
    """Tell whether sparqlmine wrote the file. Facts that were accepted and exported are data."""
    if not file.member and (kinds := sealed_kinds(file.path)):
        return FACTS not in kinds
    with file.open() as stream:
        if _FIRST_WORDS.match(stream.read(64)):
            return True
    columns = _columns(file)
    return columns == _PAIR_COLUMNS or any(map(set(columns).issuperset, _TELLING_COLUMNS))


def _columns(file: DataFile) -> list[str]:
    """The header, if it may be ours. The name tells the format, whatever --input-format says."""
    format = FORMATS.get(extension(file.name).lstrip("."))
    if format not in ("table", "txt", "xlsx"):
        return []
    table = replace(file, format="xlsx" if format == "xlsx" else "table")
    with suppress(SparqlmineError):  # reading it as data will say what is wrong
        return Table(table, column=_ANY_OF_OUR_COLUMNS).column_names
    return []
