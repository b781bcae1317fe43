"""Where a graph's triples are, whether they fit in memory, and reading them into it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sparqlmine.errors import EndpointError, SparqlmineError, TooHeavyError
from sparqlmine.runtime.progress import Advance, stage
from sparqlmine.runtime.templates import query
from sparqlmine.sources.database import Database, DatabaseCatalogue
from sparqlmine.sources.endpoint.database import EndpointDatabase
from sparqlmine.sources.endpoint.download import read_endpoint
from sparqlmine.sources.files.literals import LiteralsOfFile
from sparqlmine.sources.memory import (
    LEARNING_FACTOR,
    LINKS_PER_FACT,
    as_facts,
    files_fit,
    most_triples,
    release_freed_memory,
    too_large,
    triples_to_read,
)
from sparqlmine.sources.snapshot import Snapshot
from sparqlmine.sources.source import Sources
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.sources.triple_reader import TripleReader
from sparqlmine.sources.triples import Catalogue, Triples
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope
from sparqlmine.vocabularies import owl
from sparqlmine.vocabularies.presets import Preset


@dataclass(frozen=True)
class Reading:
    """How the user asked for a source to be read."""

    names: Names
    scope: Scope
    graphs: GraphChoice
    language: str
    presets: tuple[Preset, ...]
    force_preset: bool
    chosen_roles: frozenset[str]
    """The fields of `scope` that the user gave. A preset does not change them."""
    ontology: Sources | None

    @property
    def scope_while_reading(self) -> Scope:
        """The preset is chosen after reading, so this keeps the predicates that any may need."""
        roles = {iri for preset in self.presets for iri in preset.iris.values()}
        return replace(self.scope, named=self.scope.named | roles)


class RawGraph:
    """The triples of a source, before a preset is chosen and predicates get their roles."""

    def __init__(self, sources: Sources, reading: Reading, like: "RawGraph | None" = None) -> None:
        """`like` is the same source under another scope. What it has read is not read again."""
        self.sources, self.reading = sources, reading
        self.names, self.graphs = reading.names, reading.graphs
        self._triples: Triples | None = like._triples if like else None
        self.database: Database | None = like.database if like else sources.database(self.graphs)
        self._in_place: DatabaseCatalogue | None = like._in_place if like else None
        self.kept: dict[Hashable, Any] = like.kept if like else {}
        """What one job keeps for later ones, such as a model. All scopes share it."""
        self._fits_within = math.inf
        self._open_blocks = 0
        if self.database is not None and not like:
            self.graphs.require_all_met()
            self._in_place = DatabaseCatalogue(
                self.database, reading.scope_while_reading, reading.language
            )

    def __enter__(self) -> Self:
        self._open_blocks += 1
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        """A run that ends on a mistake of the user's was not interrupted, and is not resumed."""
        self._open_blocks -= 1
        is_mistake = isinstance(error, SparqlmineError) and not isinstance(error, EndpointError)
        if (error is None or is_mistake) and not self._open_blocks:
            self.finish()

    def fits_in_memory(self, *, learning: bool = False) -> bool:
        most = int(most_triples() / (LEARNING_FACTOR if learning else 1))
        if self._triples is not None:
            return as_facts(self._triples.sizes, self.reading.scope) <= most
        if most < self._fits_within and self._has_fewer_triples(most):
            self._fits_within = most
        return most >= self._fits_within

    def require_memory(self, who: str, remedy: str, *, learning: bool = False) -> None:
        if not self.fits_in_memory(learning=learning):
            raise too_large(who, remedy)

    def _has_fewer_triples(self, most: int) -> bool:
        asked = self.reading.scope
        if self.database is None or self._in_place is None:
            is_narrowed = bool(asked.include or asked.exclude)
            return is_narrowed or files_fit(self.sources.files, asked, most)
        if (sizes := self._snapshot and self._snapshot.sizes()) and as_facts(sizes, asked) < most:
            return True
        with stage("Sizing up the graph"):
            if not (asked.include or asked.exclude):
                limit = LINKS_PER_FACT * most
                try:
                    count = self.database.count(query("triple_count", limit=str(limit)))
                except TooHeavyError:  # it cannot even count that far
                    return False
                if not most <= count < limit:
                    return count < most
            return as_facts(triples_to_read(asked, self._in_place.census()), asked) < most

    @property
    def paths(self) -> list[Path]:
        """The files that are read, which no output may replace."""
        read = filter(None, (self.sources, self.reading.ontology))
        return [file.path for sources in read for file in sources.files]

    def finish(self) -> None:
        """Mark the run as complete, which deletes an endpoint's checkpoint."""
        if self.database is not None:
            self.database.finish()

    @cached_property
    def countable_in_place(self) -> bool:
        """Whether the source's own database can count.

        It cannot see a separate ontology, and servers differ on which literals are equal. An
        ontology's restrictions are read into memory, where they become facts.
        """
        reading = self.reading
        if self.database is None or reading.ontology is not None or reading.scope.with_constants:
            return False
        if (
            reading.presets
            and self._in_place
            and owl.has_restrictions_as_data(self._in_place.census())
        ):
            return False
        return _can_express(self.database, reading.scope, reading.presets)

    @property
    def in_memory(self) -> bool:
        """Whether the triples are, or will have to be, read into arrays."""
        return self._triples is not None or not self.countable_in_place

    def read(self) -> Triples:
        if self._triples is None:
            if self.database is None:
                self.require_memory("A job on files", "Use --include or --exclude")
            paths = {file.path for file in self.sources.files}
            size = sum(p.stat().st_size for p in paths) if all(map(Path.is_file, paths)) else 0
            with stage("Reading triples", size or None) as advance:
                self._triples = self._read(advance, by_bytes=bool(size))
            release_freed_memory()
        return self._triples

    def _read(self, advance: Advance, *, by_bytes: bool) -> Triples:
        """Progress is counted in bytes on disk if their number is known, or else in triples."""
        reading, snapshot, sources = self.reading, self._snapshot, self.sources
        scope = reading.scope_while_reading
        is_whole = not (scope.include or scope.exclude or reading.ontology)
        kept = snapshot.read() if snapshot else None
        if kept and any(is_label(p) and p in scope.exclude for p in kept.not_held):
            kept = None  # it has only the best label of each IRI, which may be an excluded one
        if kept and is_whole:
            return kept
        reader = TripleReader(scope, self.names, self.graphs, reading.language, sources.faults)
        if not by_bytes:
            reader.advance = advance
        if kept:
            reader.read_triples(kept)
        elif isinstance(self.database, EndpointDatabase) and self._in_place is not None:
            read_endpoint(self.database, self._in_place.census(), scope, reader)
        elif isinstance(self.database, StoreDatabase):
            reader.read_store(self.database.quads())
        elif sources.files:
            for number, file in enumerate(sources.files):
                is_pipe = not file.path.is_file()
                reader.literals = sources.literals[file] = LiteralsOfFile(is_pipe=is_pipe)
                counted = replace(file, advance=advance) if by_bytes else file
                if file.syntax:
                    reader.read_rdf(counted, number)
                else:
                    reader.read_table(sources.table(counted, self.names), number)
        elif sources.rows and (iris := sources.rows.iris(self.names)):
            reader.read_iris(iris)
        else:
            reader.read_quads(self.graphs.select(sources.quads(self.names)))
        self.graphs.require_all_met()
        if reading.ontology is not None:
            reader.literals = LiteralsOfFile()
            likely = [p.iris for p in reading.presets if reader.has_met(p.lists["heads"])]
            roles = ("subclass-predicate", "label-source")
            also = [iris[role] for iris in likely for role in roles if role in iris]
            reader.read_schema(reading.ontology.quads(self.names), also)
        triples = reader.finish()
        if snapshot and is_whole:
            snapshot.write(triples)
        return triples

    @cached_property
    def _snapshot(self) -> Snapshot | None:
        """A store's snapshot. It is of no use if the user chose graphs or label properties."""
        folder, state, scope = self.sources.folder, self.sources.state, self.reading.scope
        if not (folder and state) or self.graphs.wanted or scope.label_predicates:
            return None
        return Snapshot(folder, state, self.reading.language)

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.read() if self._in_place is None or self.in_memory else self._in_place


def _can_express(database: Database, asked: Scope, presets: tuple[Preset, ...]) -> bool:
    """Whether SPARQL can apply the scope. It cannot exclude a node inside a property path."""
    if not database.is_oxigraph and (asked.paths or asked.paper_links):
        return False  # Virtuoso 7.2 cannot compile those queries
    if not asked.exclude:
        return True
    chains = {asked.subclass_predicate, *asked.steps.iris}
    chains |= {p.iris["subclass-predicate"] for p in presets if "subclass-predicate" in p.iris}
    if any(role in asked.exclude for role in (asked.link_predicate, asked.type_predicate, *chains)):
        return False
    return not any(
        getattr(node, "value", "") in asked.exclude
        for quad in database.quads(sorted(chains))
        for node in (quad.subject, quad.object)
    )
