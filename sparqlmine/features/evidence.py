"""What a feature source is, and the graph that it reads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparqlmine.arrays import Flags, Ints, contains, pack, unpack
from sparqlmine.building import built_once
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.mentions import Mentions
from sparqlmine.graph.attributes import Attributes
from sparqlmine.graph.counts import Counts
from sparqlmine.graph.digraph import ALONG, Digraph
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.index import Index
from sparqlmine.graph.signatures import Signatures
from sparqlmine.parallel import available_cores
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import RemarkColumn

Columns = dict[str, NDArray[Any]]
"""Named features, each with a value for every triple. NaN stands for no value."""
Holder = TypeVar("Holder")
Value = TypeVar("Value")


def per_relation(method: Callable[[Holder, str], Value]) -> Callable[[Holder, str], Value]:
    """Remember a method's results for the relations that the threads are working on.

    They are kept on the object, so that they are freed with it.
    """
    name, most = f"{method.__name__} by relation", 2 * available_cores() + 2

    @wraps(method)
    def remembering(holder: Holder, relation: str) -> Value:
        recent: dict[str, Value] = holder.__dict__.setdefault(name, {})
        found = recent.pop(relation, None)
        found = recent[relation] = method(holder, relation) if found is None else found
        for old in list(recent)[:-most]:
            recent.pop(old, None)
        return found

    return remembering


@dataclass(frozen=True)
class Evidence:
    """A graph as the feature sources see it. During training it lacks the hidden facts."""

    engine: IndexEngine
    attributes: Attributes
    has_links: bool
    """Whether the whole graph has any, so that every round of training has the same columns."""
    mentions: Mentions | None

    @classmethod
    def of(
        cls, engine: IndexEngine, attributes: Attributes, mentions: Mentions | None = None
    ) -> Self:
        return cls(engine, attributes, len(engine.index.edges.links) > 0, mentions)

    def without(self, hidden: dict[str, Ints]) -> Self:
        """The same graph less some facts. What does not depend on facts is shared."""
        index = Index(self.edges.without(hidden), like=self.engine.index)
        return replace(self, engine=IndexEngine(index, self.engine.scope))

    @property
    def edges(self) -> Edges:
        return self.engine.index.edges

    @property
    def size(self) -> int:
        return self.engine.index.size

    @property
    def classes(self) -> Signatures:
        return self.engine.index.shared.classes

    @property
    def links(self) -> Digraph:
        return self.engine.index.shared.links

    @built_once
    def facts(self) -> Digraph:
        return Digraph(self.edges.related_pairs, self.size)

    @built_once
    def is_explained(self) -> Flags:
        """Which links have a fact in the same direction."""
        return self.facts.has(self.edges.links)

    @built_once
    def explained_links(self) -> Ints:
        """For each entity, how many of its own links have a fact, and how many of those to it."""
        links, counts = self.edges.links, np.zeros((2, self.size), np.int32)
        for own, ends in zip(counts, unpack(links[self.is_explained]), strict=True):
            np.add.at(own, ends, np.int32(1))
        return counts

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

    @per_relation
    def ends(self, relation: str) -> tuple[Counts, Counts]:
        """How often each entity is the relation's subject, and how often its object."""
        subjects, objects = unpack(self.edges.facts[relation])
        return Counts(subjects), Counts(objects)

    @per_relation
    def linked_ends(self, relation: str) -> list[Counts]:
        """The same for the relation's facts that have a link."""
        linked = self.edges.facts[relation][self.engine.index.link_ways(relation) & ALONG > 0]
        return [Counts(ends) for ends in unpack(linked)]


class FeatureSource:
    """One kind of evidence. It describes any triple, whether or not the graph states it.

    A column that describes one end starts with `subject_` or `object_`, and has a twin for the
    other end. `Features` gives those and the `entity_columns` the prefixes `owner_` and `value_`,
    which the lists below use. A column that depends on the owner's other values must start with
    `owner_` or `rivals_`.

    A source that lists a column as COMPARED, PROMISING or TESTIMONY describes every candidate, so
    it must be quick. The others describe only the candidates that have a chance. No call may take
    time in proportion to the whole graph; `per_relation` keeps what several calls need.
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

    def columns(self, triples: Conclusions) -> Columns:
        """The features of some triples of one relation; none if the graph has no such evidence."""
        return {}

    def entity_columns(self, relation: str, end: int, entities: Ints) -> Columns:
        """The features of distinct entities as the relation's subjects (end 0) or objects."""
        return {}

    def suggestions(self, relation: str) -> Ints:
        """The pairs that this evidence speaks for, even if no rule concludes them."""
        return np.zeros(0, np.int64)

    def remarks(self, relation: str, pairs: Ints) -> Iterable[RemarkColumn]:
        """What a curator should know about each triple, if anything."""
        return ()
