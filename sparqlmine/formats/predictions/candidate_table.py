"""Reads the triples and questions that a user wants scored."""

import os
import re

from pyoxigraph import BlankNode, Literal

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.options.reading import Parsing
from sparqlmine.options.values import Columns
from sparqlmine.results.record import SOUGHT
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.source import Source, Sources
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import literal_term
from sparqlmine.terms.names import Names

_ADVICE_FOR_SOURCES = re.compile(
    r",? or skip [a-z ]+ --skip-bad-lines FILE|, or leave it out"
    r"|, or name another format with --input-format\. If it .* the other files"
)
"""Remedies that do not apply here, where every row must get its result."""


def read_candidates(
    table: Source, names: Names, columns: Columns | None, encoding: str | None
) -> tuple[list[Atom], Sources]:
    """The rows in their order and with their repeats, and the table as it was opened."""
    if _is_one_triple(table):
        raise UsageError("The candidates are one triple, not a table. Put the triple in a list.")
    try:
        sources = Sources.of(table, columns=columns, encoding=encoding, are_facts=False)
        rows = _rows(sources, names)
    except SparqlmineError as error:
        problem = _ADVICE_FOR_SOURCES.sub("", str(error))
        problem = problem.replace("--columns", "--candidate-columns")
        raise type(error)(f"The candidates cannot be read. {problem}") from None
    for number, row in enumerate(rows, 1):
        if row.count(SOUGHT) > 1:
            raise SparqlmineError(
                f"Row {number} of the candidates has more than one ?. Name two of its three parts."
            )
    return rows, sources


def read_split(table: Source, names: Names, settings: Parsing, flag: str) -> list[Atom]:
    """Triples that are all true or all false. As in a source, a column may not mark some false."""
    try:
        sources = Sources.of(table, columns=settings.columns, encoding=settings.encoding)
        rows = _rows(sources, names)
    except SparqlmineError as error:
        problem = _ADVICE_FOR_SOURCES.sub("", str(error))
        raise type(error)(f"{flag} cannot be read. {problem}") from None
    if any(SOUGHT in row for row in rows):
        raise SparqlmineError(f"{flag} has a row with a ?. Give only whole triples.")
    return rows


def _is_one_triple(table: Source) -> bool:
    """Three strings would otherwise be taken for the names of three files."""
    if not isinstance(table, tuple | list) or len(table) != 3:
        return False
    return all(isinstance(part, str) and not os.path.lexists(part) for part in table)


def _rows(sources: Sources, names: Names) -> list[Atom]:
    marks = {names.expand(SOUGHT), f'"{SOUGHT}"'}

    def term(node: object) -> str:
        if isinstance(node, BlankNode):
            return BLANK + node.value
        text = literal_term(node) if isinstance(node, Literal) else getattr(node, "value", "")
        return SOUGHT if text in marks else text

    rows = [Atom(*map(term, quad.triple)) for quad in sources.quads(names)]
    if not rows:
        raise SparqlmineError("The table holds no triple. Check that it is the right one.")
    return rows
