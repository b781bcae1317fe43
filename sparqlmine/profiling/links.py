"""What the links between each two classes stand for."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparqlmine.runtime.arrays import Ints

if TYPE_CHECKING:
    from sparqlmine.counting.index_engine import IndexEngine

MOST_CLASS_PAIRS = 10_000
_COMMONEST = 3


@dataclass(frozen=True)
class ClassPair:
    subject_class: str
    object_class: str
    links: int
    unsemantified: int
    unsemantified_share: float
    relations: dict[str, float]
    """The commonest relations, each with its share of the semantified links."""


@dataclass(frozen=True)
class LinkProfile:
    links: int
    unsemantified_links: int
    unsemantified_share: float
    facts_with_link: int
    facts_with_link_share: float
    class_pairs: list[ClassPair]
    """Those with the most links first."""


def profile_links(engine: "IndexEngine") -> LinkProfile:
    from sparqlmine.counting.class_pairs import ClassPairs  # Numba is slow to import
    from sparqlmine.graph.index.counts import Counts

    edges = engine.index.edges
    shared = engine.index.shared

    def with_link(facts: Ints) -> tuple[int, list[int]]:
        """How many of the facts have a link, in all and in each pair of classes."""
        linked = facts[shared.links.has(facts)]
        return len(linked), ClassPairs(shared.classes, Counts(shared.cells(linked))).of(pairs)

    links = ClassPairs(shared.classes, shared.link_cells).frequent(1, edges.classes)
    pairs = sorted(links, key=lambda pair: (-links[pair], pair))[:MOST_CLASS_PAIRS]
    explained = with_link(edges.related_pairs)[1]
    still_open = [links[pair] - known for pair, known in zip(pairs, explained, strict=True)]
    meanings: list[Counter[str]] = [Counter() for _ in pairs]
    facts_with_link = 0
    for relation, facts in edges.facts.items():
        linked, by_classes = with_link(facts)
        facts_with_link += linked
        for meaning, count in zip(meanings, by_classes, strict=True):
            if count:
                meaning[relation] = count
    return LinkProfile(
        len(edges.links),
        edges.open_link_count,
        edges.open_link_count / len(edges.links),
        facts_with_link,
        facts_with_link / sum(map(len, edges.facts.values())),
        [
            ClassPair(
                *pair,
                links=links[pair],
                unsemantified=unexplained,
                unsemantified_share=unexplained / links[pair],
                relations={
                    r: n / (links[pair] - unexplained) for r, n in meaning.most_common(_COMMONEST)
                },
            )
            for pair, unexplained, meaning in zip(pairs, still_open, meanings, strict=True)
        ],
    )
