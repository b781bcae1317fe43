"""Streams dumps several times, and keeps in a small store the triples that a slice needs next."""

from collections.abc import Iterator, Sequence

from pyoxigraph import Literal, NamedNode, Quad, Store

from sparqlmine.errors import UsageError
from sparqlmine.graph.slices.slice import Need, axiom_predicates
from sparqlmine.runtime.progress import tracked
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.files.rdf import raw_quads, valid_quads
from sparqlmine.sources.source import Sources
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.hierarchy import Hierarchy
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import ALIAS_PREDICATES, Scope


class DumpFilter:
    """The first pass records each file's predicates, so that later passes can skip some files."""

    def __init__(
        self, sources: Sources, names: Names, graphs: GraphChoice, scope: Scope, store: Store
    ) -> None:
        if not all(file.path.is_file() for file in sources.files):
            raise UsageError("A slice reads its files several times, so it cannot take a pipe.")
        self._sources, self._names, self._graphs = sources, names, graphs
        self._scope, self._store = scope, store
        self._predicates: dict[DataFile, set[str]] = {}
        self._with_literals: dict[DataFile, set[str]] = {}
        self._axioms: list[tuple[str, str]] = []
        self._fetched: set[str] = set()

    def fetch_class(self, of_class: str) -> None:
        """Keep the class's subclasses, and the types that name one of them."""
        scope, axioms = self._scope, axiom_predicates(self._scope)
        subclasses: list[tuple[str, str]] = []

        def first_pass(file: DataFile) -> Iterator[Quad]:
            is_axiom: dict[str, bool] = {}
            with_literals = self._with_literals[file] = set()
            for quad, subject, predicate, value in self._triples(file, "the class"):
                if not value:
                    with_literals.add(predicate)
                    continue
                if predicate not in is_axiom:
                    is_axiom[predicate] = predicate in axioms and predicate not in ALIAS_PREDICATES
                if is_axiom[predicate]:
                    self._axioms.append((subject, value))
                    if predicate == scope.subclass_predicate:
                        subclasses.append((value, subject))
                if predicate == scope.label_source or (
                    value == of_class and predicate == scope.type_predicate
                ):
                    yield quad
            self._predicates[file] = set(is_axiom)

        for file in self._sources.files:
            self._keep(first_pass(file))
        self._graphs.require_all_met()
        below = Hierarchy(subclasses).above(of_class)
        roles = {scope.type_predicate, scope.subclass_predicate}
        for file, predicates in self._predicates.items():
            if len(below) > 1 and predicates & roles:
                self._keep(
                    quad
                    for quad, _, predicate, value in self._triples(file, "subclasses")
                    if value in below and predicate in roles
                )

    def fetch(self, need: Need, iris: Sequence[str]) -> None:
        subjects, link = set(iris), self._scope.link_predicate
        if need is Need.LITERALS:
            self._fetch_literals(subjects)
            return
        objects = set(iris) if need is Need.MEMBERS else set()
        if need is Need.SCHEMA:  # all that the axioms lead to, which saves a pass for each step
            subjects = Hierarchy([*self._axioms, *(("", iri) for iri in iris)]).above("") - {""}
        subjects -= self._fetched
        self._fetched |= subjects

        def is_useful(predicate: str) -> bool:
            if is_label(predicate, self._scope.label_predicates):
                return False
            return need is Need.MEMBERS or predicate != link

        for file, predicates in self._predicates.items():
            if subjects and (useful := set(filter(is_useful, predicates))):
                self._keep(
                    quad
                    for quad, subject, predicate, value in self._triples(file, need.name.lower())
                    if value and (subject in subjects or value in objects) and predicate in useful
                )

    def _fetch_literals(self, subjects: set[str]) -> None:
        scope = self._scope
        for file, predicates in self._with_literals.items():
            if any(is_label(p, scope.label_predicates) or scope.reads_texts(p) for p in predicates):
                self._keep(
                    quad
                    for quad, subject, _, _ in self._triples(file, "literals")
                    if subject in subjects and isinstance(quad.object, Literal)
                )

    def _keep(self, quads: Iterator[Quad]) -> None:
        without_graphs = (Quad(*quad.triple) for quad in quads)
        self._store.bulk_extend(valid_quads(without_graphs, self._sources.faults))

    def _triples(self, file: DataFile, purpose: str) -> Iterator[tuple[Quad, str, str, str]]:
        """Each quad whose subject is an IRI, with its three IRIs. Any other object is empty."""
        faults, last, subject = self._sources.faults, "", ""
        if file.syntax:
            quads = raw_quads(file, self._names.base, faults)
        else:
            quads = self._sources.file_quads(file, self._names)
        for quad in tracked(
            self._graphs.select(quads), f"Searching {file.path.name} for {purpose}"
        ):
            if isinstance(start := quad.subject, NamedNode):
                if (written := start.value) != last:
                    last, subject = written, faults.valid(written)
                value = faults.valid(end.value) if isinstance(end := quad.object, NamedNode) else ""
                yield quad, subject, quad.predicate.value, value
