"""Reads the triples and questions that a user wants scored."""

import re

from pyoxigraph import BlankNode, Literal

from sparqlmine.errors import SparqlmineError
from sparqlmine.predictions.record import SOUGHT
from sparqlmine.rules.rule import Atom
from sparqlmine.settings import Columns
from sparqlmine.sources.source import Source, Sources
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import literal_term
from sparqlmine.terms.names import Names

_ADVICE_TO_SKIP = re.compile(r",? or skip [a-z ]+ --skip-bad-lines FILE")


def read_candidates(
    table: Source, names: Names, columns: Columns | None
) -> tuple[list[Atom], Sources]:
    """The rows in their order and with their repeats, and the table as it was opened."""
    marks = {names.expand(SOUGHT), f'"{SOUGHT}"'}

    def term(node: object) -> str:
        if isinstance(node, BlankNode):
            return BLANK + node.value
        text = literal_term(node) if isinstance(node, Literal) else getattr(node, "value", "")
        return SOUGHT if text in marks else text

    try:
        sources = Sources.of(table, columns=columns, are_facts=False)
        rows = [Atom(*map(term, quad.triple)) for quad in sources.quads(names)]
    except SparqlmineError as error:
        problem = str(error).replace("--columns", "--candidate-columns")
        problem = _ADVICE_TO_SKIP.sub("", problem)  # every row must get its result
        raise type(error)(f"The candidates cannot be read. {problem}") from None
    if not rows:
        raise SparqlmineError("The candidates hold no triple. Check that it is the right table.")
    for number, row in enumerate(rows, 1):
        if row.count(SOUGHT) > 1:
            raise SparqlmineError(
                f"Row {number} of the candidates has more than one ?. Name two of its three parts."
            )
    return rows, sources
