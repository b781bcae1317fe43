"""What the links between each two classes stand for."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparqlmine.arrays import contains, unpack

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
    edges = engine.index.edges
    links = engine.frequent_classes(*unpack(edges.links), 1)
    pairs = sorted(links, key=lambda pair: (-links[pair], pair))[:MOST_CLASS_PAIRS]
    still_open = engine.by_classes(*unpack(edges.open_links), pairs)
    meanings: list[Counter[str]] = [Counter() for _ in pairs]
    with_link = 0
    for relation, facts in edges.facts.items():
        linked = facts[contains(edges.links, facts)]
        with_link += len(linked)
        for meaning, count in zip(meanings, engine.by_classes(*unpack(linked), pairs), strict=True):
            if count:
                meaning[relation] = count
    return LinkProfile(
        len(edges.links),
        len(edges.open_links),
        len(edges.open_links) / len(edges.links),
        with_link,
        with_link / sum(map(len, edges.facts.values())),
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
