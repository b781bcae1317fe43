"""Compares a server's counts with the index engine's on a few rules, before they are relied on.

No proof of completeness catches a server that evaluates a query wrongly, as some do.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from sparqlmine.counting.protocol import Engine, Refinement, measure_name
from sparqlmine.errors import EndpointError, TooHeavyError, UncountedError
from sparqlmine.graph.edges import RelationSize, scoped_edges
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index.index import Index
from sparqlmine.rules.rule import Rule
from sparqlmine.rules.sparql import Measure
from sparqlmine.rules.syntax import rule_text
from sparqlmine.runtime.progress import stage

# These keep the comparison to a few dozen light requests, however large the graph is.
_HEADS = 3
_MOST_FACTS_OF_A_HEAD = 5_000
_RELATIONS = 12
_MOST_FACTS = 100_000
_RULES = 6
_LARGEST_COUNT = 20_000


def cross_check(server: Engine, graph: Graph) -> None:
    """Read a few small relations, and raise if the server counts any rule on them differently."""
    from sparqlmine.counting.index_engine import IndexEngine  # Numba is slow to import

    # A query that the server gives up on shows nothing either way.
    with (
        stage("Comparing the server's counts with the index"),
        suppress(UncountedError, TooHeavyError),
    ):
        census = graph.catalogue.census()
        sizes = {r: census[r].between_iris + census[r].with_blank_nodes for r in server.relations}
        readable = sorted((r for r in sizes if sizes[r] <= _MOST_FACTS), key=sizes.__getitem__)
        heads = [r for r in readable if sizes[r] <= _MOST_FACTS_OF_A_HEAD][-_HEADS:] or readable[:1]
        supports = _refinements(server, heads)
        relations = _relations_to_read(sizes, heads, supports)
        edges = scoped_edges(graph.catalogue.part(relations), graph.scope)
        index = IndexEngine(Index(edges), graph.scope)
        for what, remote, local in _figures(server, index, heads, relations, supports, graph):
            if remote != local:
                raise EndpointError(
                    f"The server counts wrongly: it gives {remote:,} as the {what}, but its "
                    f"triples give {local:,}. Use --engine index, or a slice from "
                    "`sparqlmine load --class`."
                )


def _refinements(engine: Engine, heads: Sequence[str]) -> dict[Rule, int]:
    return {
        rule: support
        for head in heads
        for refinement in (Refinement.CLOSING, Refinement.PATH)
        for rule, support in engine.refine(Rule.empty(head), refinement, 1).items()
    }


def _relations_to_read(
    sizes: Mapping[str, int], heads: Sequence[str], supports: Mapping[Rule, int]
) -> list[str]:
    """The heads, the relations of their best rules, then the smallest ones, while they fit."""
    best = sorted(supports, key=lambda rule: (-supports[rule], rule))
    in_bodies = [atom.predicate for rule in best for atom in rule.body]
    chosen, room = list[str](), _MOST_FACTS
    for relation in dict.fromkeys([*heads, *in_bodies, *sorted(sizes, key=sizes.__getitem__)]):
        if len(chosen) < _RELATIONS and sizes[relation] <= room:
            chosen.append(relation)
            room -= sizes[relation]
    return chosen


def _figures(
    server: Engine,
    index: Engine,
    heads: Sequence[str],
    relations: Sequence[str],
    supports: Mapping[Rule, int],
    graph: Graph,
) -> Iterator[tuple[str, int, int]]:
    """Each figure's name, with the server's value and the index engine's."""
    for relation in relations:
        sizes = zip(server.relations[relation], index.relations[relation], strict=True)
        for name, (remote, local) in zip(RelationSize._fields, sizes, strict=True):
            yield f"number of {name} of {graph.names.short(relation)}", remote, local

    def name_of(measure: Measure, rule: Rule) -> str:
        return f"{measure_name(measure)} of `{rule_text(rule, graph.names.short)}`"

    expected = _refinements(index, heads)
    rules = [r for r in {**supports, **expected} if all(a.predicate in relations for a in r.body)]
    for rule in rules:
        yield name_of(Measure.SUPPORT, rule), supports.get(rule, 0), expected.get(rule, 0)
    rules = sorted(rules, key=lambda rule: (-expected[rule], rule))[:_RULES]
    limits = [_LARGEST_COUNT] * len(rules)
    for measure in Measure:
        counts = (engine.count(rules, measure, limits) for engine in (server, index))
        for rule, remote, local in zip(rules, *counts, strict=True):
            yield name_of(measure, rule), min(remote, _LARGEST_COUNT), min(local, _LARGEST_COUNT)
