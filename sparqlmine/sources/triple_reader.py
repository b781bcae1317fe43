"""Reads files and streams of quads into `Triples`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from sparqlmine.runtime.arrays import Ints, distinct, joined, pack, unpack
from sparqlmine.runtime.progress import Advance
from sparqlmine.sources.buffers import PairsByPredicate, grouped
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.files.literals import LiteralsOfFile
from sparqlmine.sources.files.rdf import (
    Scanned,
    as_lines,
    raw_quads,
    scanned_lines,
    tag_of,
    written_iri,
)
from sparqlmine.sources.files.triple_table import TripleTable
from sparqlmine.sources.labels import LabelChoice
from sparqlmine.sources.memory import LINKS_PER_FACT, most_triples, too_large
from sparqlmine.sources.numbering import EXCLUDED, Lookup, Numbering, Places
from sparqlmine.sources.triples import Tally, Triples
from sparqlmine.sources.unread import Kind, UnreadTriples, literal_hashes
from sparqlmine.terms.arena import BLANK, Spans, Texts
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.labels import LabelKind, is_label
from sparqlmine.terms.names import RDF, Names
from sparqlmine.terms.scope import NO_CLASSES, Patterns, Scope

if TYPE_CHECKING:
    from sparqlmine.sources.files.line_kernels import NTriples

_BATCH = 1 << 13
_NODE = NamedNode, BlankNode


class _Notation(NamedTuple):
    """What the numbered strings of one kind of input stand for. A lookup may raise a ValueError."""

    terms: Lookup
    predicates: Lookup


class _Literals(NamedTuple):
    written_subjects: Ints
    subjects: Ints
    predicates: Ints
    texts: Spans
    tags: Ints


class TripleReader:
    """Gathers triples from any number of inputs, keeping no Python object for a triple or a name.

    Each input is cut into strings, which a `Numbering` numbers. All else is done on arrays.
    """

    def __init__(
        self,
        scope: Scope,
        names: Names,
        graphs: GraphChoice,
        language: str,
        faults: Faults,
    ) -> None:
        self._scope, self._names, self._graphs, self._language = scope, names, graphs, language
        self._is_read, self._faults = cache(scope.is_read), faults
        self._numbering = Numbering(scope.exclude)
        self._predicates, self._tags = Places[str](), Places[tuple[str, str]]()
        """A tag is the language and the datatype of a literal."""
        self._pairs, self._labels, self._room = PairsByPredicate(), LabelChoice(), most_triples()
        self._light = scope.link_predicate, scope.type_predicate
        self._unread = UnreadTriples(self._room)
        self._parsed, self._written = self._notation(str), self._notation(written_iri)
        self._written_tags = self._numbering.cached(lambda texts: self._tags.of(map(tag_of, texts)))
        self._valid_predicate = cache(faults.valid)
        self._waiting_cells: list[str] = []
        self._waiting_literals: list[tuple[str, str, str, str, str]] = []
        self.advance: Advance = lambda edges: None
        self.literals = LiteralsOfFile()
        """Notes the literals of the input that is being read."""

    def read_rdf(self, file: DataFile, number: int) -> None:
        """Read one file. `number` keeps its blank nodes apart from those of other files."""
        scan = partial(self._scan, is_pipe=not file.path.is_file())
        takes_lines = self._graphs.takes_default_graph
        quads = raw_quads(file, self._names.base, self._faults, scan if takes_lines else None)
        self.read_quads(self._graphs.select(quads), f"{number}-")

    def read_store(self, quads: Iterator[Quad]) -> None:
        """As `read_quads`, but faster for the many quads of a store."""
        while batch := list(islice(quads, 2 * _BATCH)):
            block = as_lines(quad.triple for quad in batch)
            if scanned := scanned_lines(block, len(batch), partial(self._scan, is_pipe=False)):
                scanned.keep()
                batch = [batch[place] for place in scanned.others]
            self.read_quads(batch)

    def read_table(self, table: TripleTable, number: int) -> None:
        """A block that holds anything but names takes the slower way, through quads."""
        notation = self._notation(table.iri)

        def take(columns: Sequence[Spans]) -> None:
            self._edges(notation, *map(self._numbering.of_spans, columns))()

        for block in table.blocks(take) if self._graphs.takes_default_graph else ():
            with suppress(ValueError):
                if '"' not in {cell[:1] for cell in block[1][2::3]}:  # literals get no numbers
                    self._add_cells(notation, block[1])
                    continue
            self.read_quads(table.quads(block), f"{number}-")

    def read_iris(self, iris: list[str]) -> None:
        """Valid IRIs, three for each triple of the default graph."""
        for at in range(0, len(iris) if self._graphs.takes_default_graph else 0, 3 * _BATCH):
            self._add_cells(self._parsed, iris[at : at + 3 * _BATCH])

    def read_quads(self, quads: Iterable[Quad], blank_prefix: str = "") -> None:
        """They wait for a full batch, so that many small inputs cost as much as a large one."""
        valid = self._valid_predicate
        blank = BLANK + blank_prefix
        remaining = iter(quads)

        def name(node: NamedNode | BlankNode) -> str:
            return node.value if type(node) is NamedNode else blank + node.value

        while batch := list(islice(remaining, _BATCH)):
            cells = self._waiting_cells
            literals = self._waiting_literals
            for quad in batch:
                subject, predicate, value = quad.subject, valid(quad.predicate.value), quad.object
                kind = Kind.WITH_LITERALS
                if type(subject) is NamedNode and type(value) is Literal:
                    self.literals.note(subject, predicate, value)
                    language, datatype = value.language or "", value.datatype.value
                    literals.append((subject.value, predicate, value.value, language, datatype))
                    continue
                if isinstance(subject, _NODE) and isinstance(value, _NODE):
                    if type(subject) is type(value) is NamedNode or self._is_read(predicate):
                        cells += name(subject), predicate, name(value)
                        continue
                    kind = Kind.WITH_BLANK_NODES
                self._unread.add(predicate, kind, hash((subject, value, blank_prefix)))
            if len(cells) + len(literals) >= _BATCH:
                self._add_waiting()

    def _add_waiting(self) -> None:
        self._add_cells(self._parsed, self._waiting_cells)
        self._add_literals(self._numbered_literals(self._waiting_literals))
        self._waiting_cells = []
        self._waiting_literals = []

    def read_labels(self, rows: Iterable[Sequence[str]]) -> None:
        """Labels that are not to be counted: each a subject, a predicate, a text and a language."""
        self._offer_labels(self._numbered_literals([(*row, "") for row in rows]))

    def read_triples(self, triples: Triples) -> None:
        """Apply the scope to triples that were read without one. Call it before other reads."""
        labels = triples.label_choice
        numbering = self._numbering
        numbers = joined(
            [
                numbering.of_strings(terms[at : at + _BATCH])
                for terms in (triples.terms, labels.others)
                for at in range(0, len(terms), _BATCH)
            ]
        )
        for predicate, keys in triples.by_predicate.items():
            for at in range(0, len(keys), _BATCH):
                subjects, objects = (numbers[ends] for ends in unpack(keys[at : at + _BATCH]))
                predicates = numbering.of_strings([predicate]).repeat(len(subjects))
                self._edges(self._parsed, subjects, predicates, objects)()
        for predicate, tally in triples.not_held.items():
            self.count_unread(predicate, tally)
        places = labels.places[labels.places > 0]
        ids = self._parsed.terms(numbers[labels.places > 0])
        kinds = labels.kind_numbers[places]
        self._labels.offer(ids, labels.texts.spans(places), kinds, labels.kinds)
        self._labels.languages = labels.languages

    def has_met(self, predicates: Patterns) -> bool:
        self._add_waiting()
        return any(predicate in predicates for predicate in self._predicates.listed)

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

    def finish(self) -> Triples:
        """The reader cannot be used afterwards. It frees each part as soon as it can."""
        self._add_waiting()
        not_held, excluded = self._unread.tallies(), frozenset(self._numbering.excluded_by_name)
        del self._unread, self._parsed, self._written, self._written_tags
        self._numbering.close()
        is_term, labelled = self._pairs.used(len(self._numbering)), self._labels.labelled()
        others, other_numbers = self._numbering.sorted(labelled[~is_term[labelled]])
        del labelled
        terms, numbers = self._numbering.sorted(np.flatnonzero(is_term).astype(np.int32))
        del self._numbering
        new_id = np.zeros(len(is_term), np.int32)
        new_id[numbers] = np.arange(len(terms), dtype=np.int32)
        pairs = {self._predicates.listed[p]: k for p, k in self._pairs.finish(new_id).items()}
        labels = self._labels.finish(terms, others, np.append(numbers, other_numbers))
        del self._labels
        return Triples(terms, dict(sorted(pairs.items())), not_held, labels, excluded)

    def _notation(self, iri_of: Callable[[str], str]) -> _Notation:
        def valid(text: str) -> str:
            iri = iri_of(text)
            return iri if iri.startswith(BLANK) else self._faults.valid(iri)

        predicates = self._numbering.cached(lambda texts: self._predicates.of(map(valid, texts)))
        return _Notation(self._numbering.terms_in(valid), predicates)

    def _scan(self, lines: "NTriples", *, is_pipe: bool) -> Scanned | None:
        """Take a block's plain lines, unless one of them turns out to need the parser."""

        def numbers(rows: Ints, *columns: Spans) -> list[Ints]:
            return [self._numbering.of_spans(column.take(rows)) for column in columns]

        try:
            keep_edges = self._edges(self._written, *numbers(lines.edges, *lines[:3]))
            if is_pipe or not len(lines.literals):  # those of a pipe are copied from the quads
                others = np.sort(np.append(lines.others, lines.literals))
                return Scanned(others.tolist(), keep_edges)
            subjects, predicates, tags = numbers(lines.literals, *lines[:2], lines.tags)
            ids, predicates = self._written.terms(subjects), self._written.predicates(predicates)
            texts, tags = lines.objects.take(lines.literals), self._written_tags(tags)
        except ValueError:
            return None

        def keep() -> None:
            keep_edges()
            self.literals.predicates.update(
                self._predicates.listed[p] for p in distinct(predicates)
            )
            self._add_literals(_Literals(subjects, ids, predicates, texts, tags))

        return Scanned(lines.others.tolist(), keep)

    def _add_cells(self, notation: _Notation, cells: list[str]) -> None:
        """Add the triples in `cells`, or none of them if a lookup raises."""
        self._edges(notation, *self._numbering.of_strings(cells).reshape(-1, 3).T)()

    def _edges(
        self, notation: _Notation, subjects: Ints, predicates: Ints, objects: Ints
    ) -> Callable[[], None]:
        """Looks up the triples that the scope reads, and returns the function that keeps them."""
        predicates = notation.predicates(predicates)
        is_kept = self._predicates.where(self._is_read, predicates)
        xs, ys = notation.terms(subjects[is_kept]), notation.terms(objects[is_kept])
        if not (is_allowed := (xs != EXCLUDED) & (ys != EXCLUDED)).all():
            xs, ys = xs[is_allowed], ys[is_allowed]
            is_kept[np.flatnonzero(is_kept)] = is_allowed
        kept = predicates[is_kept]
        light = int(self._predicates.where(self._light.__contains__, kept).sum())

        def keep() -> None:
            self._room -= len(kept) - light + light // LINKS_PER_FACT
            if self._room < 0:
                raise too_large("This job", "Use --include or --exclude")
            self._pairs.add(xs, kept, ys)
            if (lost := ~is_kept).any():
                ends = pack(subjects[lost], objects[lost])
                self._set_aside(Kind.BETWEEN_IRIS, predicates[lost], ends)
            self.advance(len(predicates))

        return keep

    def _numbered_literals(self, rows: Sequence[Sequence[str]]) -> _Literals:
        subjects, predicates = (self._numbering.of_strings([r[n] for r in rows]) for n in (0, 1))
        tags = self._tags.of((row[3], row[4]) for row in rows)
        texts = Texts.of(row[2] for row in rows).spans()
        ids, predicates = self._parsed.terms(subjects), self._parsed.predicates(predicates)
        return _Literals(subjects, ids, predicates, texts, tags)

    def _add_literals(self, literals: _Literals) -> None:
        written, ids, predicates, texts, tags = literals
        subjects = np.where(ids == EXCLUDED, written, ids)
        self._set_aside(Kind.WITH_LITERALS, predicates, literal_hashes(subjects, texts, tags))
        self._offer_labels(literals)

    def _set_aside(self, kind: Kind, predicates: Ints, hashes: Ints) -> None:
        for predicate, part in grouped(predicates, hashes):
            self._unread.add_all(self._predicates.listed[predicate], kind, part)

    def _offer_labels(self, literals: _Literals) -> None:
        _, subjects, predicates, texts, tags = literals
        named, excluded = self._scope.label_predicates, self._scope.exclude
        rows = self._predicates.where(
            lambda p: is_label(p, named) and p not in excluded, predicates
        )
        keys, kind_numbers = np.unique(pack(predicates[rows], tags[rows]), return_inverse=True)
        kinds = [
            LabelKind.of(self._predicates.listed[p], self._tags.listed[t][0], self._language, named)
            for p, t in zip(*unpack(keys), strict=True)
        ]
        if kinds:
            self._labels.offer(subjects[rows], texts.take(rows), kind_numbers, kinds)
