"""What a feature source is, and the graph that it reads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparqlmine.counting.choice import index_engine
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.lookalikes import Values
from sparqlmine.features.names.descriptions import Descriptions
from sparqlmine.features.suitability import Suitability
from sparqlmine.features.text.mentions import Mentions
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.digraph import ALONG, Digraph
from sparqlmine.graph.index.index import Index
from sparqlmine.graph.index.signatures import Signatures
from sparqlmine.graph.literals.attributes import Attributes
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import RemarkColumn
from sparqlmine.runtime.arrays import Flags, Floats, Ints, contains, pack, swapped, unpack
from sparqlmine.runtime.building import built_once
from sparqlmine.runtime.parallel import available_cores
from sparqlmine.runtime.workers import ONE_THREAD, Workers

Columns = dict[str, NDArray[Any]]
"""Named features, each with a value for every triple. NaN stands for no value."""
Holder = TypeVar("Holder")
Value = TypeVar("Value")

LEAST_RELIABILITY = 0.45
"""The reliability of evidence that rests on a doubtful fact. Of two values where there should be
one, either may be the wrong one."""


def rows_of(columns: Columns, rows: Flags | Ints | slice) -> Columns:
    """Some rows of every column, in single precision, as the trees read them."""
    return {name: column[rows].astype(np.float32, copy=False) for name, column in columns.items()}


def per_relation(method: Callable[[Holder, str], Value]) -> Callable[[Holder, str], Value]:
    """Remember a method's results for the relations that the threads are working on.

    They are kept on the object, so that they are freed with it.
    """
    name = f"{method.__name__} by relation"
    most = 2 * available_cores() + 2

    @wraps(method)
    def remembering(holder: Holder, relation: str) -> Value:
        recent: dict[str, Value] = holder.__dict__.setdefault(name, {})
        found = recent.pop(relation, None)
        if found is None:
            found = method(holder, relation)
        recent[relation] = found  # now the newest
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
    descriptions: Descriptions | None = None
    """None where the entities' names are not read."""

    @classmethod
    def of_graph(cls, graph: Graph, workers: Workers = ONE_THREAD) -> Self:
        """The whole graph, with its names and the mentions in its texts."""
        engine = workers.sent(index_engine(graph))
        attributes = graph.attributes
        texts = attributes.texts
        mentions = Mentions(texts, attributes.names, graph.edges.terms) if texts else None
        has_links = len(graph.edges.links) > 0
        descriptions = Descriptions(graph)
        return workers.shared(cls, engine, attributes, has_links, mentions, descriptions)

    def without(self, hidden: dict[str, Ints]) -> Self:
        """The same graph less some facts. What does not depend on facts is shared."""
        index = Index(self.edges.without(hidden), like=self.engine.index)
        return replace(self, engine=IndexEngine(index, self.engine.scope))

    @property
    def edges(self) -> Edges:
        """The facts, links and types, as pairs of entity numbers."""
        return self.engine.index.edges

    @property
    def size(self) -> int:
        """The number of entities."""
        return self.engine.index.size

    @property
    def classes(self) -> Signatures:
        """Each entity's set of classes."""
        return self.engine.index.shared.classes

    @property
    def links(self) -> Digraph:
        """The graph of the links."""
        return self.engine.index.shared.links

    @built_once
    def suitability(self) -> Suitability:
        """How well entities suit roles."""
        return Suitability(self.engine, self.descriptions)

    @built_once
    def facts(self) -> Digraph:
        """The graph of the pairs that some fact joins."""
        return Digraph(self.edges.related_pairs, self.size)

    @built_once
    def is_explained(self) -> Flags:
        """Which links have a fact in the same direction."""
        return self.facts.has(self.edges.links)

    @built_once
    def explained_links(self) -> Ints:
        """For each entity, how many links from it have a fact, and how many links to it."""
        counts = np.zeros((2, self.size), np.int32)
        for end, entities in enumerate(unpack(self.edges.links[self.is_explained])):
            np.add.at(counts[end], entities, np.int32(1))
        return counts

    def with_rules_on_facts(self, triples: Conclusions) -> Conclusions:
        """Rules propose only what is new. This also matches them against the stated triples."""
        stated = triples.pairs[contains(self.edges.facts[triples.relation], triples.pairs)]
        if not len(stated):
            return triples
        places = []
        for measured, proposed in zip(triples.rules, triples.places, strict=True):
            xs, ys, *_ = self.engine.joiner.matches(measured.rule, *unpack(stated))
            places.append(np.union1d(proposed, np.searchsorted(triples.pairs, pack(xs, ys))))
        return replace(triples, places=tuple(places))

    @per_relation
    def ends(self, relation: str) -> tuple[Counts, Counts]:
        """How often each entity is the relation's subject, and how often its object."""
        subjects, objects = unpack(self.edges.facts[relation])
        return Counts(subjects), Counts(objects)

    def owner_first(self, relation: str, pairs: Ints) -> Ints:
        """The pairs, turned round if the relation's owners are its objects."""
        return swapped(pairs) if self.edges.relations[relation].functional_end else pairs

    @per_relation
    def values(self, relation: str) -> Values:
        """The values of each of the relation's owners."""
        facts = self.owner_first(relation, self.edges.facts[relation])
        return Values.of(np.sort(facts), self.size)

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

    A source that lists a column in COMPARED, PRECISIONS or TEXT_PROBABILITIES describes every
    candidate, so it must be quick. The others describe only the candidates that have a chance. No
    call may take time in proportion to the whole graph; `per_relation` keeps what several need.
    """

    COMPARED: tuple[str, ...] = ()
    """The columns, never negative, in which a triple is also compared with its rivals."""
    PRECISIONS: tuple[str, ...] = ()
    """The columns that tell what share of such triples the graph states. The highest of them is a
    triple's *prior precision*, a rough estimate by which examples are drawn and screened."""
    CONNECTING: tuple[str, ...] = ()
    """The columns that are true if the graph already joins the two ends directly."""
    TEXT_PROBABILITIES: tuple[str, ...] = ()
    """The columns that give the chance that a text asserts the triple."""
    LIKELIHOOD_RATIOS: tuple[str, ...] = ()
    """The columns that tell how much more often facts look like this than other pairs do. A low
    one counts against a triple even where the trees have had too few examples to learn that."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    def is_quick(self) -> bool:
        """Whether the source describes every candidate."""
        return bool(self.COMPARED or self.PRECISIONS or self.TEXT_PROBABILITIES)

    def columns(self, triples: Conclusions) -> Columns:
        """The features of some triples of one relation; none if the graph has no such evidence."""
        return {}

    def entity_columns(self, relation: str, end: int, entities: Ints) -> Columns:
        """The features of distinct entities as the relation's subjects (end 0) or objects."""
        return {}

    def reliability(self, triples: Conclusions) -> Floats | float:
        """The chance that the facts are true on which each triple's evidence rests.

        It multiplies the confidence, and is at least LEAST_RELIABILITY. The trees cannot learn it,
        since training takes every stated fact for true. Only likely triples are asked about.
        """
        return 1

    def suggestions(self, relation: str) -> Ints:
        """The pairs that this evidence speaks for, even if no rule concludes them."""
        return np.zeros(0, np.int64)

    def remarks(self, relation: str, pairs: Ints) -> Iterable[RemarkColumn]:
        """What a curator should know about each triple, if anything."""
        return ()
