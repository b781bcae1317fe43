"""The summary of what takes part in a run, and of what does not."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sparqlmine.graph.attributes import LiteralUse
from sparqlmine.graph.edges import RelationSize
from sparqlmine.sources.triples import Tally
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope


@dataclass(frozen=True)
class Contents:
    facts: int
    relations: int
    links: int
    types: int
    classes: int
    set_aside: Mapping[str, int]
    """How many triples were set aside for each reason."""
    preset: str | None
    scope: list[str]
    """What narrows the graph, in words."""
    tables: list[str] = field(default_factory=list)
    """How each table was read, with its first triple."""
    literals: Mapping[str, int] = field(default_factory=dict)
    """How many literals are used as `dates`, `numbers`, `texts` and `constants`."""


def contents_of(
    scope: Scope,
    census: Mapping[str, Tally],
    relations: Mapping[str, RelationSize],
    links: int,
    classes: Mapping[str, int],
    preset_description: str,
    names: Names,
    uses: Mapping[str, LiteralUse],
) -> Contents:
    literals: Counter[str] = Counter()
    for kind, triples in uses.values():
        literals[kind] += triples
    aside: Counter[str] = Counter()
    for _, reason, triples in set_aside(scope, census, relations, links, uses):
        aside[reason] += triples
    words = (
        [f"preset {scope.preset}: {preset_description} (--preset none lifts it)"]
        if scope.preset
        else []
    )
    for title, patterns in (("only", scope.include), ("without", scope.exclude)):
        if patterns:
            words.append(f"{title} {', '.join(map(names.short, patterns.written()))}")
    words += [f"path {path.text(names)}" for path in scope.paths]
    if scope.subject_class:
        words.append(f"subjects of the class {names.short(scope.subject_class)}")
    if scope.paper_links:
        words.append("only links whose ends each occur in a fact")
    facts = sum(size.facts for size in relations.values())
    types = sum(classes.values())
    return Contents(
        facts,
        len(relations),
        links,
        types,
        len(classes),
        dict(sorted(aside.items())),
        scope.preset,
        words,
        literals=dict(sorted(literals.items())),
    )


def set_aside(
    scope: Scope,
    census: Mapping[str, Tally],
    relations: Mapping[str, RelationSize],
    links: int,
    uses: Mapping[str, LiteralUse],
) -> Iterator[tuple[str, str, int]]:
    """Each predicate that loses triples, with the reason and their number."""
    for predicate, tally in census.items():
        unused = max(0, tally.with_literals - (uses[predicate].triples if predicate in uses else 0))
        lost = {"with literals": unused, "with blank nodes": tally.with_blank_nodes}
        if predicate in relations:
            lost["with an end out of scope"] = tally.between_iris - relations[predicate].facts
        elif predicate == scope.link_predicate:
            lost["with an end out of scope"] = tally.between_iris - links
        elif predicate not in (scope.type_predicate, scope.subclass_predicate):
            lost[scope.why_not_a_relation(predicate) or "with an end out of scope"] = (
                tally.between_iris
            )
        yield from ((predicate, reason, triples) for reason, triples in lost.items() if triples)
