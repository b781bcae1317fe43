"""The part of a run's summary that says which triples are used, and which are set aside."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from sparqlmine.graph.edges import RelationSize
from sparqlmine.graph.literals.attributes import LiteralUse
from sparqlmine.sources.triples import Tally
from sparqlmine.terms.names import Names
from sparqlmine.terms.paths import FILLERS, ON_PROPERTY, SUBCLASS_OF
from sparqlmine.terms.scope import Scope
from sparqlmine.vocabularies.presets import Preset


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


def totals(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    """The sum for each name, in alphabetical order."""
    sums: Counter[str] = Counter()
    for name, count in counts:
        sums[name] += count
    return dict(sorted(sums.items()))


def scope_in_words(scope: Scope, preset: Preset | None, names: Names) -> list[str]:
    words = []
    if preset:
        words.append(f"preset {preset.name}: {preset.description} (--preset none turns it off)")
    for title, patterns in (("only", scope.include), ("without", scope.exclude)):
        if patterns:
            words.append(f"{title} {', '.join(map(names.short, patterns.written()))}")
    words += [f"path {path.text(names)}" for path in scope.named_paths]
    if restricted := len(scope.paths) - len(scope.named_paths):
        words.append(f"restrictions as facts, for {restricted:,} of the properties")
    if scope.subject_class:
        words.append(f"subjects of the class {names.short(scope.subject_class)}")
    if scope.paper_links:
        words.append("only links whose ends each occur in a fact")
    return words


def set_aside(
    scope: Scope,
    census: Mapping[str, Tally],
    relations: Mapping[str, RelationSize],
    links: int,
    uses: Mapping[str, LiteralUse],
) -> Iterator[tuple[str, str, int]]:
    """Each predicate with triples that are not used, with the reason and their number."""
    has_restrictions = len(scope.paths) > len(scope.named_paths)
    for predicate, tally in census.items():
        unused = max(0, tally.with_literals - (uses[predicate].triples if predicate in uses else 0))
        lost = {"with literals": unused, "with blank nodes": tally.with_blank_nodes}
        if has_restrictions and predicate in (SUBCLASS_OF, ON_PROPERTY, *FILLERS):
            lost["with blank nodes"] = 0
        if predicate in relations:
            lost["with an end out of scope"] = max(
                0, tally.between_iris - relations[predicate].facts
            )
        elif predicate == scope.link_predicate:
            lost["with an end out of scope"] = tally.between_iris - links
        elif predicate not in (scope.type_predicate, scope.subclass_predicate):
            reason = scope.why_not_a_relation(predicate) or "with an end out of scope"
            lost[reason] = tally.between_iris
        yield from ((predicate, reason, triples) for reason, triples in lost.items() if triples)
