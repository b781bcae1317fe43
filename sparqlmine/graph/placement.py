"""Whether a graph's own database is small enough to copy, and can be trusted with the counting."""

from sparqlmine.errors import TooHeavyError
from sparqlmine.graph.presets import Preset
from sparqlmine.sources.database import Database
from sparqlmine.templates import query
from sparqlmine.terms.scope import Scope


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
