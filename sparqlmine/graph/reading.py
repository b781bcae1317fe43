"""Reads files and streams of quads into `Triples`."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import compress

import numpy as np
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from sparqlmine.arrays import Ints, distinct, offsets, pack
from sparqlmine.graph.files import DataFile
from sparqlmine.graph.graph_choice import GraphChoice
from sparqlmine.graph.labels import LABEL_PREDICATES, LabelChoice
from sparqlmine.graph.names import RDF, Names
from sparqlmine.graph.scope import NO_CLASSES, Patterns, Scope
from sparqlmine.graph.tables import block_quads, cell_blocks, cell_iri
from sparqlmine.graph.triples import BLANK, Tally, Triples
from sparqlmine.progress import Advance

_UNREAD = -1
_BATCH_CELLS = 3 << 13


class _Ids(dict[str, int]):
    """Numbers IRIs as they are first seen, and raises ValueError for an invalid one."""

    def __init__(self, excluded: Patterns) -> None:
        self._excluded = excluded or None
        self.excluded_by_name: set[str] = set()

    def __missing__(self, iri: str) -> int:
        NamedNode(iri)
        if self._excluded is not None and iri in self._excluded:
            self.excluded_by_name.update(self._excluded.iris.intersection([iri]))
            return _UNREAD
        number = self[iri] = len(self)
        return number

    def blank(self, label: str) -> str:
        self.setdefault(BLANK + label, len(self))
        return BLANK + label


class _CellIds(dict[str, int]):
    """The ids of a table's cells. Raises ValueError for a cell that is no name."""

    def __init__(self, ids: _Ids, names: Names) -> None:
        self._ids, self._names = ids, names

    def __missing__(self, cell: str) -> int:
        number = self._ids[cell_iri(cell, self._names)]
        if number != _UNREAD:
            self[cell] = number
        return number


class TripleReader:
    """Gathers triples from any number of inputs, keeping no Python object for each."""

    def __init__(
        self, scope: Scope, names: Names, graphs: GraphChoice, language: str, advance: Advance
    ) -> None:
        self._is_read = cache(scope.is_read)
        self._scope, self._names, self._graphs, self._advance = scope, names, graphs, advance
        self._terms = _Ids(scope.exclude)
        self._predicates = _Ids(Patterns())
        self._blocks: list[Ints] = []
        self._literal_counts: Counter[str] = Counter()
        self._unread_counts: Counter[str] = Counter()
        self._unread_blank_counts: Counter[str] = Counter()
        self._labels = LabelChoice(language)

    def read_file(self, file: DataFile, number: int) -> None:
        """Read one file. `number` keeps its blank nodes apart from those of other files."""
        if file.syntax is None:
            self._read_table(file)
        elif file.syntax == RdfFormat.N_TRIPLES:
            self._read_n_triples(file, f"{number}-")
        else:
            self.read_quads(self._graphs.select(file.quads(self._names.base)))

    def read_quads(self, quads: Iterable[Quad], blank_prefix: str = "") -> None:
        cells: list[str] = []
        blank = self._terms.blank
        for quad in quads:
            subject, predicate, value = quad.subject, quad.predicate.value, quad.object
            if isinstance(value, NamedNode | BlankNode) and isinstance(
                subject, NamedNode | BlankNode
            ):
                if BlankNode in (type(subject), type(value)) and not self._is_read(predicate):
                    self.count_unread(predicate, Tally(0, 1, 0))
                    continue
                cells += (
                    subject.value
                    if type(subject) is NamedNode
                    else blank(blank_prefix + subject.value),
                    predicate,
                    value.value if type(value) is NamedNode else blank(blank_prefix + value.value),
                )
                if len(cells) >= _BATCH_CELLS:
                    self._add(cells, self._terms.__getitem__, self._predicates.__getitem__)
                    cells = []
                continue
            self._literal_counts[predicate] += 1
            if (
                predicate in LABEL_PREDICATES
                and isinstance(value, Literal)
                and isinstance(subject, NamedNode)
            ):
                self.offer_label(subject.value, predicate, value.value, value.language or "")
        self._add(cells, self._terms.__getitem__, self._predicates.__getitem__)

    def has_met(self, predicates: Patterns) -> bool:
        return any(predicate in predicates for predicate in self._predicates)

    def offer_label(self, iri: str, predicate: str, text: str, language: str) -> None:
        if iri not in self._scope.exclude and predicate not in self._scope.exclude:
            self._labels.offer(iri, predicate, text, language)

    def count_unread(self, predicate: str, tally: Tally) -> None:
        """Note triples that stay on their server."""
        self._unread_counts[predicate] += tally.between_iris
        self._unread_blank_counts[predicate] += tally.with_blank_nodes
        self._literal_counts[predicate] += tally.with_literals

    def read_schema(self, quads: Iterable[Quad], also: Iterable[str]) -> None:
        """Read an ontology: its labels and its statements in RDFS and OWL, but no individuals."""
        others = {*LABEL_PREDICATES, self._scope.subclass_predicate, *also}

        def is_schema(quad: Quad) -> bool:
            predicate = quad.predicate.value
            if predicate == RDF + "type":
                return getattr(quad.object, "value", "") in NO_CLASSES
            return predicate in NO_CLASSES or predicate in others

        self.read_quads(filter(is_schema, quads))

    def _read_n_triples(self, file: DataFile, blank_prefix: str) -> None:
        """Blocks that hold nothing but IRIs are split as text; Oxigraph parses the others.

        Splitting is three times as fast. Oxigraph still validates each distinct IRI.
        """
        if not self._graphs.takes_default_graph:
            return
        for first_line, block in file.blocks():
            try:
                self._add(_plain_iris(block), self._terms.__getitem__, self._predicates.__getitem__)
            except ValueError:
                with file.located(first_line):
                    self.read_quads(parse(block, RdfFormat.N_TRIPLES), blank_prefix)

    def _read_table(self, file: DataFile) -> None:
        if not self._graphs.takes_default_graph:
            return
        entities, predicates = (
            _CellIds(ids, self._names) for ids in (self._terms, self._predicates)
        )
        for numbers, cells in cell_blocks(file):
            try:
                self._add(cells, entities.__getitem__, predicates.__getitem__)
            except ValueError:
                self.read_quads(block_quads(file, numbers, cells, self._names))

    def _add(
        self, cells: list[str], term_id: Callable[[str], int], predicate_id: Callable[[str], int]
    ) -> None:
        """Add the triples in `cells`, or none of them if a lookup raises."""
        subjects, objects = cells[0::3], cells[2::3]
        offered = predicates = np.fromiter(map(predicate_id, cells[1::3]), np.int32, len(subjects))
        filtering = self._scope.include or self._scope.exclude
        if filtering:
            iris = list(self._predicates)
            wanted = [p for p in distinct(offered).tolist() if self._is_read(iris[p])]
            read = np.isin(offered, wanted)
            predicates = offered[read]
            subjects, objects = (list(compress(e, read.tolist())) for e in (subjects, objects))
        ends = [np.fromiter(map(term_id, end), np.int32, len(end)) for end in (subjects, objects)]
        block = np.stack([ends[0], predicates, ends[1]])
        if filtering:
            block = block[:, (block != _UNREAD).all(axis=0)]
            lost = np.bincount(offered, minlength=len(iris))
            lost -= np.bincount(block[1], minlength=len(iris))
            self._unread_counts.update({iris[p]: int(lost[p]) for p in np.flatnonzero(lost)})
        self._blocks.append(block)
        self._advance(len(offered))

    def finish(self) -> Triples:
        met = list(self._terms)
        order_of_terms = sorted(range(len(met)), key=met.__getitem__)
        terms = list(map(met.__getitem__, order_of_terms))
        new_id = np.empty(len(terms), np.int32)
        new_id[order_of_terms] = np.arange(len(terms))
        subjects, predicates, objects = np.hstack([np.zeros((3, 0), np.int32), *self._blocks])
        self._blocks.clear()
        # The narrowest type lets NumPy use its radix sort.
        order = np.argsort(
            predicates.astype(np.min_scalar_type(len(self._predicates))), kind="stable"
        )
        keys = pack(new_id[subjects], new_id[objects])[order]
        starts = offsets(predicates, len(self._predicates))
        return Triples(
            terms=terms,
            blank_nodes=range(bisect_left(terms, BLANK), bisect_left(terms, "_;")),
            by_predicate={
                iri: distinct(keys[starts[p] : starts[p + 1]])
                for iri, p in sorted(self._predicates.items())
                if starts[p] < starts[p + 1]
            },
            not_held={
                p: Tally(
                    self._unread_counts[p], self._unread_blank_counts[p], self._literal_counts[p]
                )
                for p in {*self._unread_counts, *self._literal_counts}
            },
            label_choice=self._labels,
            excluded=frozenset(self._terms.excluded_by_name),
        )


def _plain_iris(block: bytes) -> list[str]:
    """The IRIs of lines that all read `<s> <p> <o> .`; ValueError for any other block."""
    if not (block.startswith(b"<") and block.endswith(b"> .\n")) or b'"' in block or b"\\" in block:
        raise ValueError("not plain")
    # Each line's end becomes an empty cell, which must then stand in every fourth place.
    text = block[1:-4].decode()
    marked = text.replace("> .\n<", "> <> <")
    cells = marked.split("> <")
    lines = len(marked) - len(text) + 1
    if len(cells) != 4 * lines - 1 or any(cells[3::4]):
        raise ValueError("not plain")
    del cells[3::4]
    return cells
