"""Reads files and streams of quads into `Triples`."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial

import numpy as np
from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from sparqlmine.arrays import Ints, distinct, offsets, pack, unpack
from sparqlmine.progress import Advance
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.data_file import BLOCK_BYTES, DataFile
from sparqlmine.sources.files.rdf import Scanned, raw_quads
from sparqlmine.sources.files.tables import Table
from sparqlmine.sources.memory import most_triples, too_large
from sparqlmine.sources.numbering import UNREAD, CellIds, Ids, Renumbering
from sparqlmine.sources.triples import BLANK, Tally, Triples
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.labels import LABEL_PREDICATES, LabelChoice
from sparqlmine.terms.names import RDF, Names
from sparqlmine.terms.scope import NO_CLASSES, Patterns, Scope

_BATCH_CELLS = 3 << 13

Lookup = Callable[[Ints | slice], Ints]
"""Gives the ids of some rows of a column."""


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
        self._literal_counts: Counter[str] = Counter()
        self._unread_counts: Counter[str] = Counter()
        self._unread_blank_counts: Counter[str] = Counter()
        self._labels = LabelChoice(language)
        self._scan_block: Callable[[bytes], Scanned | None] | None = None

    def read_file(self, file: DataFile, number: int) -> None:
        """Read one file. `number` keeps its blank nodes apart from those of other files."""
        if file.syntax is not None:
            scan = self._scan if self._graphs.takes_default_graph else None
            quads = raw_quads(file, self._names.base, self._faults, scan)
            self.read_quads(self._graphs.select(quads), f"{number}-")
        elif self._graphs.takes_default_graph:
            table = Table(file, self._names, self._faults)
            ids = [CellIds(own, self._names) for own in (self._terms, self._predicates)]
            for block in table.blocks():
                try:
                    self._add_cells(block[1], *ids)
                except ValueError:
                    self.read_quads(table.quads(block))

    def read_quads(self, quads: Iterable[Quad], blank_prefix: str = "") -> None:
        cells: list[str] = []
        blank = self._terms.blank
        for quad in quads:
            subject, predicate, value = quad.subject, self._valid(quad.predicate.value), quad.object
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
                    self._add_cells(cells, self._terms, self._predicates)
                    cells = []
                continue
            self._literal_counts[predicate] += 1
            if (
                predicate in LABEL_PREDICATES
                and isinstance(value, Literal)
                and isinstance(subject, NamedNode)
            ):
                iri = self._faults.valid(subject.value)
                self.offer_label(iri, predicate, value.value, value.language or "")
        self._add_cells(cells, self._terms, self._predicates)

    def read_triples(self, triples: Triples) -> None:
        """Read again what was read with no scope. It must come first."""
        terms, ids = triples.terms, self._terms
        renumber = Renumbering(lambda numbers: [terms[n] for n in numbers.tolist()], ids.of_valid)
        for predicate, keys in triples.by_predicate.items():
            number = np.full(len(keys), self._predicates[predicate], np.int32)
            self._add(number, *(partial(renumber, ends) for ends in unpack(keys)))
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

    def _scan(self, block: bytes) -> Scanned | None:
        """Loading the kernel pays only for a file of more than one block."""
        if (
            self._scan_block is None
            and len(block) >= BLOCK_BYTES
            and b"> .\n<" in block.replace(b"\r", b"")
        ):
            self._scan_block = self._scanner()
        return self._scan_block(block) if self._scan_block else None

    def _scanner(self) -> Callable[[bytes], Scanned | None]:
        from sparqlmine.sources.files.ntriples_kernel import Scanner

        scanner = Scanner()
        terms, predicates = (
            Renumbering(scanner.texts, ids.of_written) for ids in (self._terms, self._predicates)
        )

        def scan(block: bytes) -> Scanned | None:
            rows = scanner.scan(block)
            subjects, numbers, objects = rows[rows[:, 0] >= 0].T
            try:
                offered = predicates(numbers, slice(None))
                ids = self._ids_of(offered, partial(terms, subjects), partial(terms, objects))
            except ValueError:
                return None
            return Scanned(
                np.flatnonzero(rows[:, 0] < 0).tolist(), partial(self._keep, offered, ids)
            )

        return scan

    def _add_cells(
        self, cells: list[str], terms: dict[str, int], predicates: dict[str, int]
    ) -> None:
        """Add the triples in `cells`, or none of them if a lookup raises."""

        def lookup(column: list[str], rows: Ints | slice) -> Ints:
            own = column if isinstance(rows, slice) else [column[row] for row in rows.tolist()]
            return np.fromiter(map(terms.__getitem__, own), np.int32, len(own))

        offered = np.fromiter(map(predicates.__getitem__, cells[1::3]), np.int32, len(cells) // 3)
        self._add(offered, partial(lookup, cells[0::3]), partial(lookup, cells[2::3]))

    def _add(self, predicates: Ints, subjects: Lookup, objects: Lookup) -> None:
        self._keep(predicates, self._ids_of(predicates, subjects, objects))

    def _ids_of(self, predicates: Ints, subjects: Lookup, objects: Lookup) -> Ints:
        """The triples that the scope reads, a column each."""
        if not (self._scope.include or self._scope.exclude):
            return np.stack([subjects(slice(None)), predicates, objects(slice(None))])
        iris = list(self._predicates)
        wanted = [p for p in distinct(predicates).tolist() if self._is_read(iris[p])]
        rows = np.flatnonzero(np.isin(predicates, wanted))
        block = np.stack([subjects(rows), predicates[rows], objects(rows)])
        return block[:, (block != UNREAD).all(axis=0)]

    def _keep(self, offered: Ints, block: Ints) -> None:
        if block.shape[1] < len(offered):
            iris = list(self._predicates)
            lost = np.bincount(offered, minlength=len(iris)) - np.bincount(
                block[1], minlength=len(iris)
            )
            self._unread_counts.update({iris[p]: int(lost[p]) for p in np.flatnonzero(lost)})
        self._blocks.append(block)
        self._room -= block.shape[1]
        if self._room < 0:
            raise too_large("This job", "Use --include or --exclude")
        self._advance(len(offered))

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
