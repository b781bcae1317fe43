"""What a user may give as a source, and reading it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import unquote

from pyoxigraph import BlankNode, NamedNode, Quad, Store

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.sources.database import Database
from sparqlmine.sources.endpoint.client import Client
from sparqlmine.sources.endpoint.database import EndpointDatabase
from sparqlmine.sources.endpoint.requests import Connection, is_url, is_wrapper
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.columns import requested_columns
from sparqlmine.sources.files.data_file import DataFile, input_format
from sparqlmine.sources.files.encodings import requested_encoding
from sparqlmine.sources.files.folders import PassedOver, data_files
from sparqlmine.sources.files.literals import LiteralsOfFile, skip_edges
from sparqlmine.sources.files.rdf import raw_quads, valid_quads
from sparqlmine.sources.files.triple_table import TripleTable
from sparqlmine.sources.literals import LiteralTriple, literals_among
from sparqlmine.sources.rows import TripleRows, header_and_rows, rdflib_literal
from sparqlmine.sources.snapshot import state_of
from sparqlmine.sources.store import StoreDatabase, is_store, open_store, require_finished
from sparqlmine.sources.store_lock import ReadLock
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, Names, is_iri

if TYPE_CHECKING:
    import rdflib
    from SPARQLWrapper import SPARQLWrapper

_TABLES_SHOWN = 6

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = "PathLike | Iterable[Any] | Store | rdflib.Graph | SPARQLWrapper"
"""An iterable holds paths or triples. It may also be a data frame or an array."""


@dataclass(frozen=True)
class Sources:
    """Files, or one store, endpoint, rdflib graph or table in memory."""

    descriptions: tuple[str, ...]
    """The names that a run records in its output. Folders are left out, as they may be private."""
    files: tuple[DataFile, ...] = ()
    store: Store | None = None
    folder: Path | None = None
    endpoint: Client | None = None
    rdflib_graph: rdflib.Graph | None = None
    rdflib_copy: tuple[Quad, ...] = field(default=(), repr=False)
    """That graph as it was when it was opened, since its owner may change it between two reads."""
    rows: TripleRows | None = None
    faults: Faults = field(default_factory=Faults)
    state: str | None = None
    """A hash of the sizes and times of the folder's files, taken before the store was opened."""
    lock: ReadLock | None = None
    """Keeps other processes from writing the folder's store while this object lives."""
    columns: tuple[str, ...] = ()
    """The subject, relation and object columns of tables, if the user named them."""
    encoding: str = ""
    """That of text tables, if the user named it."""
    are_facts: bool = True
    """False for triples that are only to be scored. Their tables are not checked like a graph's."""
    tables: dict[DataFile, str] = field(default_factory=dict)
    """How each table was read."""
    literals: dict[DataFile, LiteralsOfFile] = field(default_factory=dict)
    """Filled as the files are read."""

    @classmethod
    def of(
        cls,
        source: Source,
        connection: Connection | None = None,
        skipped_to: PathLike | None = None,
        *,
        format: str | None = None,
        columns: str | Sequence[str | int] | None = None,
        encoding: str | None = None,
        are_facts: bool = True,
    ) -> Sources:
        encoding = requested_encoding(encoding)
        if isinstance(source, Store):
            return cls(("a pyoxigraph store",), store=source)
        if is_wrapper(source):
            client = Client.of_wrapper(source, connection or Connection())
            return cls((client.name,), endpoint=client)
        if hasattr(source, "namespace_manager"):  # spares importing rdflib for isinstance
            graph: Any = source
            return cls(
                ("an rdflib graph",), rdflib_graph=graph, rdflib_copy=tuple(rdflib_quads(graph))
            )
        header, items = header_and_rows([source] if _is_path(source) else source)
        items = iter(items)
        if not (given := list(islice(items, 1))):
            raise UsageError(
                "The source is empty. Give files, a store's folder or triples. "
                "To use a generator more than once, pass it to `open_graph`."
            )
        if not _is_path(given[0]):
            faults = Faults(Path(skipped_to) if skipped_to else None)
            requested = requested_columns(columns)
            rows = TripleRows(header, chain(given, items), requested, faults, are_facts)
            return cls(("a table in memory",), rows=rows, faults=faults)
        given += items
        if not all(map(_is_path, given)):
            raise UsageError("The source mixes paths with other things. Give paths or triples.")
        if any(map(is_url, given)):
            if len(given) > 1:
                raise UsageError(
                    "An endpoint must be the only source. Add an ontology with --ontology."
                )
            client = Client(str(given[0]), connection or Connection())
            return cls((client.name,), endpoint=client)
        paths = [Path(path) for path in given]
        for path in paths:
            require_finished(path)
        folders = list(filter(is_store, paths))
        if not folders:
            passed_over: PassedOver = {}
            files_of = data_files(paths, input_format(format), passed_over)
            found = chain.from_iterable(files_of.values())
            files = tuple(replace(f.pinned(), encoding=encoding) for f in dict.fromkeys(found))
            if columns and are_facts and all(file.syntax for file in files):
                raise UsageError("--columns is for tables, and no source is one. Drop it.")
            names = {(p.resolve() if p.is_dir() else p).name for p in files_of}
            faults = Faults(Path(skipped_to) if skipped_to else None, (f.path for f in files))
            read = {file.name for file in files}  # which may have been named beside its folder
            faults.passed_over = {p: why for p, why in passed_over.items() if p not in read}
            columns = requested_columns(columns)
            return cls(
                tuple(sorted(names)),
                files,
                faults=faults,
                columns=columns,
                encoding=encoding,
                are_facts=are_facts,
            )
        if len(paths) > 1:
            raise UsageError(
                f"{folders[0]} is a store, which must be the only source. "
                "Add the files to it with `sparqlmine load`."
            )
        folder = folders[0]
        lock, state = ReadLock(folder), state_of(folder)
        name = folder.resolve().name
        return cls((name,), store=open_store(folder), folder=folder, state=state, lock=lock)

    def names(self, base: str) -> Names:
        """The usual prefixes, and those that the sources declare."""
        if not is_iri(base) or not is_iri(base + "name"):
            raise UsageError(f"--base {base!r} is not an IRI. Try one like http://example.org/kb/")
        declared: dict[str, str] = {}
        for file in self.files:
            declared = file.prefixes(base) | declared
        if self.rdflib_graph is not None:
            declared = {prefix: str(space) for prefix, space in self.rdflib_graph.namespaces()}
        return Names(base, PREFIXES | {p: space for p, space in declared.items() if is_iri(space)})

    def name_of(self, iri: str, names: Names) -> Any:
        """What the user called an IRI: a table's name, or the very value of a row in memory.

        A user who gives a base has asked for IRIs.
        """
        if names.base == DEFAULT_BASE and self.rows and iri in self.rows.given:
            return self.rows.given[iri]
        if names.base == DEFAULT_BASE and iri.startswith(DEFAULT_BASE):
            name = unquote(iri.removeprefix(DEFAULT_BASE))
            return name if name and names.expand(name) == iri else iri
        return iri

    def database(self, graphs: GraphChoice) -> Database | None:
        if self.endpoint is not None:
            return EndpointDatabase(self.endpoint, graphs, self.faults)
        return None if self.store is None else StoreDatabase(self.store, graphs)

    def quads(self, names: Names) -> Iterator[Quad]:
        """Everything in the sources, literals and named graphs included."""
        if self.endpoint is not None:
            raise UsageError(
                "An endpoint is not copied whole. Name a class to take a slice of, with --class."
            )
        for file in self.files:
            yield from self.file_quads(file, names)
        if self.store is not None:
            yield from self.store
        yield from self.rdflib_copy
        if self.rows is not None:
            yield from self.rows.quads(names)

    def literal_triples(
        self, names: Names, graphs: GraphChoice, predicates: Collection[str]
    ) -> Iterator[LiteralTriple]:
        """The literals of some predicates, once any files have been read."""
        faults = self.faults
        if not self.files:
            yield from literals_among(graphs.select(self.quads(names)), predicates, faults)
        for file, literals in self.literals.items():
            if literals.predicates.isdisjoint(predicates):
                continue
            if (copied := literals.copied()) is not None:
                for subject, predicate, *value in copied:
                    if predicate in predicates:
                        yield LiteralTriple(faults.valid(subject), predicate, *value)
            elif file.syntax:
                quads = graphs.select(raw_quads(file, names.base, faults, skip_edges))
                yield from literals_among(quads, predicates, faults)
            else:
                yield from literals_among(self.file_quads(file, names), predicates, faults)

    def file_quads(self, file: DataFile, names: Names) -> Iterator[Quad]:
        if file.syntax is not None:
            return valid_quads(raw_quads(file, names.base, self.faults), self.faults)
        table = self.table(file, names)
        quads = (quad for block in table.blocks() for quad in table.quads(block))
        return valid_quads(quads, self.faults)

    def table(self, file: DataFile, names: Names) -> TripleTable:
        return TripleTable(file, names, self.faults, self.columns, self.tables, self.are_facts)

    def table_summaries(self) -> list[str]:
        """How the first few tables were read."""
        lines = [self.rows.summary] if self.rows else list(self.tables.values())
        more = len(lines) - _TABLES_SHOWN
        return lines if more < 2 else [*lines[:_TABLES_SHOWN], f"and {more:,} more tables"]


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def rdflib_quads(graph: rdflib.Graph) -> Iterator[Quad]:
    import rdflib
    from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

    blank_nodes: dict[rdflib.BNode, BlankNode] = {}

    def convert(node: Any) -> Any:
        try:
            if isinstance(node, rdflib.Literal):
                return rdflib_literal(node)
            if isinstance(node, rdflib.BNode):
                return blank_nodes.setdefault(node, BlankNode())
            return NamedNode(str(node))
        except ValueError as error:
            raise SparqlmineError(
                f"The graph holds {str(node)!r}, which is not valid RDF: {error}. Mend it."
            ) from None

    parts = graph.store.contexts() if isinstance(graph, rdflib.ConjunctiveGraph) else [graph]
    for part in parts:
        is_named = part is not graph and isinstance(part.identifier, rdflib.URIRef)
        is_default = not is_named or part.identifier == DATASET_DEFAULT_GRAPH_ID
        name = None if is_default else convert(part.identifier)
        for subject, predicate, value in part:
            yield Quad(convert(subject), convert(predicate), convert(value), name)
