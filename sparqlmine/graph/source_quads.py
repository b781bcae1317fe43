"""Looks facts up in a graph's source, to learn how it writes them and which graph holds them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from sparqlmine.graph.graph import Graph
from sparqlmine.runtime.arrays import Ints, spread, unpack
from sparqlmine.sources import as_written
from sparqlmine.sources.as_written import Pattern
from sparqlmine.sources.endpoint.database import EndpointDatabase
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.literals import LiteralTriple
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.quads import UNKNOWN_GRAPH, Quad

_DURATION_AS_NUMBER = re.compile(r'"-?[0-9.]+"\^\^<http://www.w3.org/2001/XMLSchema#\w*uration>')


class SourceQuads:
    """The quads of the graphs that a run reads."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._sources = graph.sources
        self._has_pipe = not all(file.path.is_file() for file in graph.sources.files)

    @cached_property
    def graphs(self) -> list[str]:
        """The graphs that may hold facts. An empty string stands for the default graph."""
        database, choice = self._graph.database, self._graph.graphs
        if isinstance(database, EndpointDatabase):
            return list(database.graphs) or [""]
        if database is None:
            self._graph.read()  # which notes the graphs that it meets
        graphs = [""] if choice.takes_default_graph else []
        graphs += sorted(filter(choice.takes, choice.met))
        return [UNKNOWN_GRAPH] if self._has_pipe and len(graphs) > 1 else graphs

    @property
    def edges_are_at_hand(self) -> bool:
        """Whether triples between IRIs can be looked up in memory, with no need of the source."""
        return len(self.graphs) == 1 and self._graph.in_memory

    @property
    def has_invalid_iris(self) -> bool:
        return bool(self._sources.faults.mended)

    def is_derived(self, relation: str) -> bool:
        """Whether the relation is a named path, which has no quads of its own."""
        return relation in self._graph.scope.path_of

    def is_writable(self, quad: Quad) -> bool:
        """Whether an update can name the quad as the source has it.

        It cannot name an invalid IRI, nor a duration that Virtuoso has sent as a bare number.
        """
        is_on_server = isinstance(self._graph.database, EndpointDatabase)
        if is_on_server and _DURATION_AS_NUMBER.fullmatch(quad.object):
            return False
        return self._sources.faults.mended.isdisjoint(quad)

    def select(self, *patterns: Pattern) -> Iterator[Quad]:
        """The quads that match any of the patterns, perhaps with repeats. Files are read once."""
        wanted = [one for one in patterns if all(part is None or part for part in one[:3])]
        if not wanted:
            return
        is_plain = all(one.predicates and not one.with_blank_node for one in wanted)
        if not (self._has_pipe or (self.edges_are_at_hand and is_plain)):
            yield from self._from_source(wanted, needs_edges=True)
            return
        for pattern in wanted:
            yield from self.edges(pattern)
        census = self._graph.read().census()
        with_literals = {predicate for predicate, tally in census.items() if tally.with_literals}
        narrowed = [
            pattern._replace(predicates=predicates)
            for pattern in wanted
            if pattern.objects is None and not pattern.with_blank_node
            if (predicates := with_literals.intersection(pattern.predicates or with_literals))
        ]
        if narrowed:
            quads = self._from_source(narrowed, needs_edges=False)
            yield from (quad._replace(graph=self.graphs[0]) for quad in quads)

    def edges(self, pattern: Pattern) -> Iterator[Quad]:
        """The quads without a literal that match, from memory."""
        triples = self._graph.read()
        subjects, objects = (
            None if iris is None else np.sort(triples.ids(list(iris))).astype(np.int64)
            for iris in (pattern.subjects, pattern.objects)
        )
        for predicate in sorted(pattern.predicates or triples.by_predicate):
            keys = triples.of(predicate)
            if subjects is not None:
                keys = _of_subjects(keys, subjects)
            if objects is not None:
                keys = keys[np.isin(unpack(keys)[1], objects)]
            keys = keys[unpack(keys)[1] >= triples.terms.literal_count]
            for subject, value in triples.named(keys):
                if pattern.matches(subject, predicate, value):
                    yield Quad(subject, predicate, value, self.graphs[0])

    def _from_source(self, patterns: Sequence[Pattern], *, needs_edges: bool) -> Iterator[Quad]:
        graph, sources = self._graph, self._sources
        for number, file in enumerate(sources.files):
            for quad in self._in_file(file, patterns, needs_edges):
                yield _apart(quad, number) if quad.blank_nodes else quad
        if sources.rows is not None:
            yield from as_written.among(graph.graphs.select(sources.quads(graph.names)), patterns)
        for pattern in patterns:
            if isinstance(graph.database, EndpointDatabase):
                yield from as_written.on_endpoint(graph.database, pattern)
            elif isinstance(graph.database, StoreDatabase):
                yield from as_written.in_store(graph.database, pattern)
            elif sources.rdflib_graph is not None:
                yield from as_written.in_rdflib(sources.rdflib_graph, graph.graphs, pattern)

    def _in_file(
        self, file: DataFile, patterns: Sequence[Pattern], needs_edges: bool
    ) -> Iterator[Quad]:
        graph, sources = self._graph, self._sources
        if not needs_edges:
            wanted = {predicate for one in patterns for predicate in one.predicates or ()}
            if sources.literals[file].predicates.isdisjoint(wanted):
                return
        if not file.path.is_file():  # a pipe cannot be read again, but its literals were copied
            for one in map(LiteralTriple._make, sources.literals[file].copied() or ()):
                quad = Quad(sources.faults.valid(one.subject), one.predicate, str(one.literal))
                if any(pattern.matches(*quad.triple) for pattern in patterns):
                    yield quad
        elif file.syntax:
            yield from as_written.in_rdf_file(
                file, graph.names.base, sources.faults, graph.graphs, patterns, needs_edges
            )
        else:
            quads = graph.graphs.select(sources.file_quads(file, graph.names))
            yield from as_written.among(quads, patterns)


def _of_subjects(keys: Ints, subjects: Ints) -> Ints:
    """Those of the sorted pairs that have one of the subjects, found by binary search."""
    starts = np.searchsorted(keys, subjects << 32)
    ends = np.searchsorted(keys, (subjects + 1) << 32)
    return keys[spread(starts, ends)[1]]


def _apart(quad: Quad, number: int) -> Quad:
    """The quad with labels for its blank nodes that no other file has."""

    def renamed(term: str) -> str:
        return f"{BLANK}{number}-{term.removeprefix(BLANK)}" if term.startswith(BLANK) else term

    return quad._replace(subject=renamed(quad.subject), object=renamed(quad.object))


class Placement:
    """Chooses the graph for a new fact, in a source that has several.

    Publishers divide their data by relation, by subject, or by both. So a fact goes to a graph
    where its subject already has the relation; or else to the one that says most about its subject,
    among those that have the relation at all.
    """

    def __init__(
        self, source: SourceQuads, new: Iterable[tuple[str, ...]], known: Iterable[Quad] = ()
    ) -> None:
        """`new` are the facts to be placed. `known` adds quads that have a blank node."""
        self._graphs = source.graphs
        self._of_subject: dict[str, Counter[str]] = defaultdict(Counter)
        self._of_relation: dict[str, Counter[str]] = defaultdict(Counter)
        self._uses: set[tuple[str, str, str]] = set()
        if len(self._graphs) == 1:
            return
        subjects, relations = set(), set()
        for subject, relation, *_ in new:
            subjects.add(subject)
            relations.add(relation)
        named = {subject for subject in subjects if not subject.startswith(BLANK)}
        found = source.select(Pattern(subjects=named), Pattern(predicates=relations))
        about_subjects = set()
        for quads in (found, known):
            for quad in quads:
                if quad.subject in subjects:
                    about_subjects.add(quad)
                else:
                    self._of_relation[quad.predicate][quad.graph] += 1
        for subject, relation, _, graph in about_subjects:
            self._of_subject[subject][graph] += 1
            self._of_relation[relation][graph] += 1
            self._uses.add((subject, relation, graph))

    def placed(self, subject: str, relation: str, value: str) -> Quad:
        """The fact in the graph where it belongs."""
        if len(self._graphs) == 1:
            return Quad(subject, relation, value, self._graphs[0])
        of_subject, of_relation = self._of_subject[subject], self._of_relation[relation]

        def merit(graph: str) -> tuple[bool, bool, int, int]:
            is_used = (subject, relation, graph) in self._uses
            return is_used, graph in of_relation, of_subject[graph], of_relation[graph]

        candidates = sorted({*of_subject, *of_relation}) or self._graphs[-1:]
        return Quad(subject, relation, value, max(candidates, key=merit))
