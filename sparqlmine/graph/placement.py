"""Whether a graph's own database can be trusted with the counting, and whether it fits here."""

import os
from collections.abc import Mapping

from sparqlmine.errors import SparqlmineError, TooHeavyError
from sparqlmine.graph.database import Database
from sparqlmine.graph.presets import Preset
from sparqlmine.graph.scope import Scope
from sparqlmine.graph.triples import Tally
from sparqlmine.templates import query

BYTES_PER_TRIPLE = 250
"""The index engine's peak memory, IRIs included, with room to spare."""


def most_triples() -> int:
    """How many this machine's memory holds."""
    if not hasattr(os, "sysconf"):
        return 1 << 30
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // BYTES_PER_TRIPLE


def too_large(who: str, remedy: str) -> SparqlmineError:
    return SparqlmineError(
        f"{who} needs the edges in memory, and they would not fit. {remedy}, "
        "or take a slice of the graph with `sparqlmine load --class`."
    )


def triples_to_read(scope: Scope, census: Mapping[str, Tally]) -> int:
    return sum(sum(tally) for predicate, tally in census.items() if scope.is_read(predicate))


def has_fewer_triples(database: Database, most: int) -> bool:
    """A database that cannot even count that far has too many."""
    try:
        return database.count(query("triple_count", limit=str(most))) < most
    except TooHeavyError:
        return False


def can_express(database: Database, asked: Scope, presets: tuple[Preset, ...]) -> bool:
    """Whether queries can say the whole scope. None can leave a node out of a path's middle."""
    if not database.is_oxigraph and (asked.paths or asked.paper_links):
        return False  # Virtuoso 7.2 cannot compile those queries
    if not asked.exclude:
        return True
    chains = {asked.subclass_predicate, *asked.steps.iris}
    chains |= {p.iris["subclass-predicate"] for p in presets if "subclass-predicate" in p.iris}
    if any(role in asked.exclude for role in (asked.link_predicate, asked.type_predicate, *chains)):
        return False
    return not any(
        getattr(node, "value", "") in asked.exclude
        for quad in database.quads(sorted(chains))
        for node in (quad.subject, quad.object)
    )
