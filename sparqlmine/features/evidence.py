"""What a feature source is, and the graph that it reads."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from sparqlmine.arrays import Flags, Ints, contains, pack, swapped, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.adjacency import Adjacency
from sparqlmine.features.signatures import Signatures
from sparqlmine.graph.attributes import Attributes
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.index import Index
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import Quotation, Remark

if TYPE_CHECKING:
    from sparqlmine.features.mentions import Mentions

Columns = dict[str, NDArray[Any]]
"""Named features, each with a value for every triple. NaN stands for no value."""


class Digraph:
    """Directed edges, with no regard to their relations."""

    def __init__(self, pairs: Ints, entities: int) -> None:
        self.pairs = pairs
        self.sources, self.targets = unpack(pairs)
        self.outgoing = np.bincount(self.sources, minlength=entities)
        self.incoming = np.bincount(self.targets, minlength=entities)
        self.neighbours = Adjacency.undirected(pairs, entities)

    @cached_property
    def turned(self) -> Ints:
        """The edges from their targets to their sources, sorted."""
        return np.sort(swapped(self.pairs))

    @cached_property
    def returned(self) -> Flags:
        """For each edge, whether there is also one in the other direction."""
        return contains(self.turned, self.pairs)


@dataclass(frozen=True)
class Evidence:
    """A graph as the feature sources see it. During training it lacks the hidden facts."""

    engine: IndexEngine
    attributes: Attributes
    classes: Signatures
    links: Digraph
    has_links: bool
    """Whether the whole graph has any, so that every round of training has the same columns."""
    mentions: "Mentions | None"

    @classmethod
    def of(cls, engine: IndexEngine, attributes: Attributes) -> Self:
        edges, mentions = engine.index.edges, None
        if attributes.texts:
            from sparqlmine.features.mentions import Mentions  # SciPy is slow to import

            mentions = Mentions(attributes)
        classes = Signatures(list(edges.members.values()), len(edges.terms))
        links = Digraph(edges.links, len(edges.terms))
        return cls(engine, attributes, classes, links, len(edges.links) > 0, mentions)

    def without(self, hidden: dict[str, Ints]) -> Self:
        """The same graph less some facts. What does not depend on facts is shared."""
        edges, links = self.edges.without(hidden), self.links
        if edges.links is not links.pairs:
            links = Digraph(edges.links, self.size)
        return replace(self, engine=IndexEngine(Index(edges), self.engine.scope), links=links)

    @property
    def edges(self) -> Edges:
        return self.engine.index.edges

    @property
    def size(self) -> int:
        return self.engine.index.size

    @cached_property
    def facts(self) -> Digraph:
        return Digraph(self.edges.related_pairs, self.size)

    def with_rules_on_facts(self, triples: Conclusions) -> Conclusions:
        """Rules propose only what is new. This also matches them against the stated triples."""
        stated = triples.pairs[contains(self.edges.facts[triples.relation], triples.pairs)]
        if not len(stated):
            return triples
        matches = (self.engine.joiner.matches(own.rule, *unpack(stated)) for own in triples.rules)
        places = (
            np.union1d(own, np.searchsorted(triples.pairs, pack(xs, ys)))
            for own, (xs, ys, *_) in zip(triples.places, matches, strict=True)
        )
        return replace(triples, places=tuple(places))

    def count(self, entities: Ints) -> Ints:
        """How often each entity of the graph occurs among these."""
        return np.bincount(entities, minlength=self.size)


class FeatureSource(ABC):
    """One kind of evidence. It describes any triple, whether or not the graph states it.

    A column that describes one end alone starts with `subject_` or `object_`, and has a twin for
    the other end. `Features` renames those to `owner_` and `value_`, and the lists below use the
    new names. A column that depends on the owner's other values must start with `owner_` or
    `rivals_`.
    """

    COMPARED: tuple[str, ...] = ()
    """The columns, never negative, in which a triple is also compared with its rivals."""
    PROMISING: tuple[str, ...] = ()
    """The columns that are shares of stated facts. Training keeps more of the wrong examples that
    are high in one of them."""
    CONNECTING: tuple[str, ...] = ()
    """The columns that are true if the graph already joins the two ends directly."""
    TESTIMONY: tuple[str, ...] = ()
    """The columns that give the chance that a source outside the facts asserts the triple."""
    OBJECTION: tuple[str, ...] = ()
    """The columns that are likelihood ratios. A low one counts against a triple even where the
    trees have had too few examples to learn that."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    @abstractmethod
    def columns(self, triples: Conclusions) -> Columns:
        """The features of some triples of one relation; none if the graph has no such evidence."""

    def suggestions(self, relation: str) -> Ints:
        """The pairs that this evidence speaks for, even if no rule concludes them."""
        return np.zeros(0, np.int64)

    def remarks(self, relation: str, pairs: Ints) -> Iterable[Remark | Quotation | None]:
        """What a curator should know about each triple, if anything."""
        return [None] * len(pairs)


def both_ends(subject: Columns, object: Columns) -> Columns:
    """The columns of the two ends, with the prefixes that tell them apart."""
    ends = {"subject": subject, "object": object}
    return {f"{end}_{name}": own for end, columns in ends.items() for name, own in columns.items()}
