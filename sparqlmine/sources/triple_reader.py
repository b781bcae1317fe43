"""Reads files and streams of quads into `Triples`."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from sparqlmine.arrays import Ints, distinct, offsets, pack, unpack
from sparqlmine.progress import Advance
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.data_file import BLOCK_BYTES, DataFile
from sparqlmine.sources.files.literals import LiteralsOfFile
from sparqlmine.sources.files.rdf import Scanned, raw_quads
from sparqlmine.sources.files.triple_table import TripleTable
from sparqlmine.sources.memory import most_triples, too_large
from sparqlmine.sources.numbering import UNREAD, CellIds, Ids, Renumbering
from sparqlmine.sources.triples import Tally, Triples
from sparqlmine.sources.unread import Kind, UnreadTriples, pair_hashes
from sparqlmine.terms.arena import Terms
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.labels import LabelChoice, is_label
from sparqlmine.terms.names import RDF, Names
from sparqlmine.terms.scope import NO_CLASSES, Patterns, Scope

_BATCH_CELLS = 3 << 13
_NODE = NamedNode, BlankNode

Lookup = Callable[[Ints | slice], Ints]
"""Gives the ids of some rows of a column."""


class Column(NamedTuple):
    """The subjects or the objects of some triples. Those that are not read get no id."""

    ids: Lookup
    hashes: Lookup


class TripleReader:
    """Gathers triples from any number of inputs, keeping no Python object for each."""

    def __init__(
        self,
        scope: Scope,
        names: Names,
        graphs: GraphChoice,
        language: str,
        advance: Advance,
        faults: Faults,
    ) -> None:
        self._is_read, self._valid, self._faults = cache(scope.is_read), cache(faults.valid), faults
        self._scope, self._names, self._graphs, self._advance = scope, names, graphs, advance
        self._terms, self._predicates = Ids(scope.exclude, faults), Ids(Patterns(), faults)
        self._blocks: list[Ints] = []
        self._room = most_triples()
        self._unread = UnreadTriples(self._room)
        self._labels = LabelChoice(language, scope.label_predicates)
        self._scan_block: Callable[[bytes], Scanned | None] | None = None
        self.literals = LiteralsOfFile()
        """Notes the literals of the input that is being read."""

    def read_rdf(self, file: DataFile, number: int) -> None:
        """Read one file. `number` keeps its blank nodes apart from those of other files."""
        scan = self._scan if self._graphs.takes_default_graph else None
        quads = raw_quads(file, self._names.base, self._faults, scan)
        self.read_quads(self._graphs.select(quads), f"{number}-")

    def read_table(self, table: TripleTable, number: int) -> None:
        """A block that holds anything but names takes the slower way, through quads."""
        ids = [CellIds(own, self._names) for own in (self._terms, self._predicates)]
        for block in table.blocks() if self._graphs.takes_default_graph else ():
            try:
                self._add_cells(block[1], *ids)
            except ValueError:
                self.read_quads(table.quads(block), f"{number}-")

    def read_quads(self, quads: Iterable[Quad], blank_prefix: str = "") -> None:
        cells: list[str] = []
        blank, named = self._terms.blank, self._scope.label_predicates

        def set_aside(kind: Kind) -> None:
            is_local = type(subject) is BlankNode or kind is Kind.WITH_BLANK_NODES
            self._unread.add(predicate, kind, hash((subject, value, is_local and blank_prefix)))

        for quad in quads:
            subject, predicate, value = quad.subject, self._valid(quad.predicate.value), quad.object
            if isinstance(value, _NODE) and isinstance(subject, _NODE):
                if BlankNode in (type(subject), type(value)) and not self._is_read(predicate):
                    set_aside(Kind.WITH_BLANK_NODES)
                    continue
                cells += (
                    subject.value
                    if type(subject) is NamedNode
                    else blank(blank_prefix + subject.value),
                    predicate,
                    value.value if type(value) is NamedNode else blank(blank_prefix + value.value),
                )
                if len(cells) >= _BATCH_CELLS:
                    self._add_cells(cells, self._terms, self._predicates)
                    cells = []
                continue
            set_aside(Kind.WITH_LITERALS)
            if type(value) is Literal and type(subject) is NamedNode:
                self.literals.note(subject, predicate, value)
                if is_label(predicate, named):
                    iri = self._faults.valid(subject.value)
                    self.offer_label(iri, predicate, value.value, value.language or "")
        self._add_cells(cells, self._terms, self._predicates)

    def read_triples(self, triples: Triples) -> None:
        """Apply the scope to triples that were read without one. Call it before other reads."""
        terms, ids = triples.terms, self._terms
        renumber = Renumbering(lambda numbers: [terms[n] for n in numbers.tolist()], ids.of_valid)
        for predicate, keys in triples.by_predicate.items():
            number = np.full(len(keys), self._predicates[predicate], np.int32)
            self._add(number, *(Column(partial(renumber, e), e.__getitem__) for e in unpack(keys)))
        for predicate, tally in triples.not_held.items():
            self.count_unread(predicate, tally)
        self._labels = triples.label_choice
        self._labels.forget(self._scope.exclude)

    def has_met(self, predicates: Patterns) -> bool:
        return any(predicate in predicates for predicate in self._predicates)

    def offer_label(self, iri: str, predicate: str, text: str, language: str) -> None:
        if iri not in self._scope.exclude and predicate not in self._scope.exclude:
            self._labels.offer(iri, predicate, text, language)

    def count_unread(self, predicate: str, tally: Tally) -> None:
        """Note triples that stay on their server."""
        self._unread.add_counts(predicate, tally)

    def read_schema(self, quads: Iterable[Quad], also: Iterable[str]) -> None:
        """Read an ontology: its labels and its statements in RDFS and OWL, but no individuals."""
        others, labels = {self._scope.subclass_predicate, *also}, self._scope.label_predicates

        def is_schema(quad: Quad) -> bool:
            predicate = quad.predicate.value
            if predicate == RDF + "type":
                return getattr(quad.object, "value", "") in NO_CLASSES
            if isinstance(quad.object, Literal) and is_label(predicate, labels):
                return True
            return predicate in NO_CLASSES or predicate in others

        self.read_quads(filter(is_schema, quads))

    def _scan(self, block: bytes) -> Scanned | None:
        """Scan with the N-Triples kernel, which is worth loading only for a large file."""
        may_start = self._scan_block is None and len(block) >= BLOCK_BYTES
        if may_start and b"> .\n<" in block.replace(b"\r", b""):
            self._scan_block = self._scanner()
        return self._scan_block(block) if self._scan_block else None

    def _scanner(self) -> Callable[[bytes], Scanned | None]:
        from sparqlmine.sources.files.ntriples_kernel import Scanner

        scanner = Scanner()
        terms, predicates = (
            Renumbering(scanner.texts, ids.of_written) for ids in (self._terms, self._predicates)
        )
        hashes = Renumbering(scanner.texts, hash, np.int64)

        def scan(block: bytes) -> Scanned | None:
            rows = scanner.scan(block)
            subjects, numbers, objects = rows[rows[:, 0] >= 0].T
            try:
                offered = predicates(numbers, slice(None))
                ends = (Column(partial(terms, e), partial(hashes, e)) for e in (subjects, objects))
                keep = self._prepared(offered, *ends)
            except ValueError:
                return None
            return Scanned(np.flatnonzero(rows[:, 0] < 0).tolist(), keep)

        return scan

    def _add_cells(
        self, cells: list[str], terms: dict[str, int], predicates: dict[str, int]
    ) -> None:
        """Add the triples in `cells`, or none of them if a lookup raises."""

        def lookup(
            number_of: Callable[[str], int], dtype: type, column: list[str], rows: Ints | slice
        ) -> Ints:
            own = column if isinstance(rows, slice) else [column[row] for row in rows.tolist()]
            return np.fromiter(map(number_of, own), dtype, len(own))

        offered = np.fromiter(map(predicates.__getitem__, cells[1::3]), np.int32, len(cells) // 3)
        ends = (
            Column(
                partial(lookup, terms.__getitem__, np.int32, own),
                partial(lookup, hash, np.int64, own),
            )
            for own in (cells[0::3], cells[2::3])
        )
        self._add(offered, *ends)

    def _add(self, predicates: Ints, subjects: Column, objects: Column) -> None:
        self._prepared(predicates, subjects, objects)()

    def _prepared(self, predicates: Ints, subjects: Column, objects: Column) -> Callable[[], None]:
        """Looks up the triples that the scope reads, and returns the function that keeps them."""
        if not (self._scope.include or self._scope.exclude):
            block = np.stack([subjects.ids(slice(None)), predicates, objects.ids(slice(None))])
            return partial(self._keep, block, len(predicates), {})
        iris = list(self._predicates)
        wanted = [p for p in distinct(predicates).tolist() if self._is_read(iris[p])]
        rows = np.flatnonzero(np.isin(predicates, wanted))
        block = np.stack([subjects.ids(rows), predicates[rows], objects.ids(rows)])
        is_read = (block != UNREAD).all(axis=0)
        lost = np.delete(np.arange(len(predicates)), rows[is_read])
        lost = lost[np.argsort(predicates[lost], kind="stable")]
        hashes = pair_hashes(subjects.hashes(lost), objects.hashes(lost))
        numbers, starts = np.unique(predicates[lost], return_index=True)
        unread = dict(zip((iris[p] for p in numbers), np.split(hashes, starts[1:]), strict=False))
        return partial(self._keep, block[:, is_read], len(predicates), unread)

    def _keep(self, block: Ints, offered: int, unread: dict[str, Ints]) -> None:
        for predicate, hashes in unread.items():
            self._unread.add_edges(predicate, hashes)
        self._blocks.append(block)
        self._room -= block.shape[1]
        if self._room < 0:
            raise too_large("This job", "Use --include or --exclude")
        self._advance(offered)

    def finish(self) -> Triples:
        self._scan_block = None
        met = list(self._terms)
        order_of_terms = sorted(range(len(met)), key=met.__getitem__)
        terms = list(map(met.__getitem__, order_of_terms))
        new_id = np.empty(len(terms), np.int32)
        new_id[order_of_terms] = np.arange(len(terms))
        subjects, predicates, objects = np.hstack([np.zeros((3, 0), np.int32), *self._blocks])
        self._blocks.clear()
        # The narrowest type lets NumPy use its radix sort.
        narrowest = np.min_scalar_type(len(self._predicates))
        order = np.argsort(predicates.astype(narrowest), kind="stable")
        keys = pack(new_id[subjects], new_id[objects])[order]
        starts = offsets(predicates, len(self._predicates))
        return Triples(
            terms=Terms.of(terms),
            by_predicate={
                iri: distinct(keys[starts[p] : starts[p + 1]])
                for iri, p in sorted(self._predicates.items())
                if starts[p] < starts[p + 1]
            },
            not_held=self._unread.tallies(),
            label_choice=self._labels,
            excluded=frozenset(self._terms.excluded_by_name),
        )
