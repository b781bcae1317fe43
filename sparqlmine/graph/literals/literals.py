"""The literals of a graph, which are read only when a job asks for them."""

import threading
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain, compress, islice

import numpy as np

from sparqlmine.graph.dialect import one_of
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.literals.annotated_texts import annotated_texts
from sparqlmine.graph.literals.attributes import Attributes
from sparqlmine.graph.literals.columns import Batch, gather_attributes
from sparqlmine.graph.literals.entity_names import NamesOf, redirect_titles, stored_names
from sparqlmine.graph.literals.repeated_values import MOST_VALUES, Subjects, repeated_values
from sparqlmine.runtime.arrays import Flags, distinct, unpack
from sparqlmine.runtime.progress import Advance, stage
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.database import Database
from sparqlmine.sources.endpoint.database import EndpointDatabase
from sparqlmine.sources.literals import (
    LiteralTriple,
    endpoint_literals,
    language_fits,
    language_test,
    literals_among,
)
from sparqlmine.sources.query_splitting import counting
from sparqlmine.sources.source import Sources
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.sources.triples import Tally, Triples
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.literals import literal_term
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import NIF_TEXT, REDIRECTS, Scope

_BATCH = 1 << 14
_MOST_NAMES_WITHOUT_TEXTS = 1_000_000
"""Beyond so many entities, names are read only if there are texts in which to find them."""


class Literals:
    def __init__(
        self,
        sources: Sources,
        database: Database | None,
        names: Names,
        graphs: GraphChoice,
        census: Mapping[str, Tally],
    ) -> None:
        self._sources, self._database, self._names, self._graphs = sources, database, names, graphs
        self._present = {predicate for predicate, tally in census.items() if tally.with_literals}
        self._values: dict[str, dict[str, set[str]]] = {}
        self._lock = threading.Lock()

    def attributes(
        self, triples: Triples, edges: Edges, scope: Scope, language: str, names_of: NamesOf
    ) -> Attributes:
        """The dates, numbers, texts and names of the entities in these edges."""
        wanted = {
            predicate
            for predicate in self._present
            if scope.reads_texts(predicate) and not is_label(predicate, scope.label_predicates)
        }
        owners = {relation: array("i") for relation in edges.facts if relation in self._present}
        if not edges.terms:
            return Attributes()
        is_entity = _entities(edges, scope)
        fits = cache(partial(language_fits, language=language))

        def usable(literals: Iterator[LiteralTriple], advance: Advance) -> Iterator[Batch]:
            while some := list(islice(literals, _BATCH)):
                ids, batch = edges.terms.ids([one.subject for one in some]), []
                for place in np.flatnonzero((ids >= 0) & is_entity[ids]).tolist():
                    entity, one = ids.item(place), some[place]
                    if one.predicate in owners:
                        owners[one.predicate].append(entity)
                    if one.predicate in wanted and fits(one.language):
                        batch.append((entity, one))
                yield batch
                advance(len(some))

        test = f"{language_test(language)} || {self._among(owners)}"
        predicates = wanted.union(owners) - {NIF_TEXT}
        subjects = compress(edges.terms, is_entity)
        literals = self.read(predicates, subjects, test) if predicates else iter(())
        if NIF_TEXT in wanted:
            read_all = partial(self.read, subjects=None)
            literals = chain(literals, annotated_texts(triples, is_entity, read_all))
        with stage("Reading literals") as advance:
            found, synonyms = gather_attributes(usable(literals, advance), scope)
        if found.texts:  # other names serve only to find mentions
            redirects = triples.between_iris(REDIRECTS)
            others = chain(synonyms, redirect_titles(edges, is_entity, redirects, names_of))
            found = replace(found, names=stored_names(edges, is_entity, names_of, others))
        elif is_entity.sum() <= _MOST_NAMES_WITHOUT_TEXTS:
            found = replace(found, names=stored_names(edges, is_entity, names_of, iter(())))
        with_literal = {name: distinct(np.asarray(ids)) for name, ids in owners.items()}
        return replace(found, with_literal=with_literal)

    def values(
        self, relation: str, subjects: Iterable[str], relations: Iterable[str]
    ) -> dict[str, list[str]]:
        """One pass over the source serves all the `relations`, which may be asked about next."""
        if relation not in self._present:
            return {}
        wanted = sorted(subjects)
        if isinstance(self._database, EndpointDatabase):
            found = self._terms({relation}, wanted)[relation]
        else:
            with self._lock:
                if relation not in self._values:
                    self._values |= self._terms(self._present & {relation, *relations}, ())
            found = self._values[relation]
        return {iri: sorted(found[iri]) for iri in wanted if iri in found}

    def repeated(self, candidates: Iterable[str], always: Collection[str]) -> dict[str, Subjects]:
        """The values of the candidates whose values are short and repeated, and of `always`."""
        predicates = {*always, *filter(self._may_repeat, set(candidates).difference(always))}
        if not predicates:
            return {}
        with stage("Reading literals"):
            return repeated_values(self.read(predicates, None), predicates, always)

    def _may_repeat(self, predicate: str) -> bool:
        """Spares fetching an endpoint's texts and identifiers."""
        if not isinstance(self._database, EndpointDatabase):
            return True
        limit = str(MOST_VALUES + 1)
        text = query("distinct_literals", predicate=iri_list([predicate]), limit=limit)
        with counting(f"the values of <{predicate}>"):
            return self._database.count(text) <= MOST_VALUES

    def _terms(
        self, predicates: Collection[str], subjects: Iterable[str]
    ) -> dict[str, dict[str, set[str]]]:
        """The literals of each predicate and subject."""
        found: dict[str, dict[str, set[str]]] = {p: defaultdict(set) for p in predicates}
        for one in self.read(predicates, subjects):
            found[one.predicate][one.subject].add(literal_term(one.literal))
        return found

    def _among(self, predicates: Collection[str]) -> str:
        if not predicates:
            return "1 = 0"
        others = sorted(self._present.difference(predicates))
        return one_of(sorted(predicates), others).format("?p") or "1 = 1"

    def read(
        self, predicates: Collection[str], subjects: Iterable[str] | None, test: str = "1 = 1"
    ) -> Iterator[LiteralTriple]:
        """The literals of some predicates.

        An endpoint may hold far more than is in scope, so it sends only those that pass the SPARQL
        test and that belong to the subjects, if any are given. Other sources give all.
        """
        database = self._database
        if isinstance(database, EndpointDatabase):
            end, iris = ("?p", sorted(predicates)) if subjects is None else ("?s", subjects)
            return endpoint_literals(database, end, iris, f"{self._among(predicates)} && ({test})")
        if isinstance(database, StoreDatabase):
            return literals_among(
                database.quads(sorted(predicates)), predicates, self._sources.faults
            )
        return self._sources.literal_triples(self._names, self._graphs, predicates)


def _entities(edges: Edges, scope: Scope) -> Flags:
    """Which terms occur in a fact or a link, or have a class. In an ontology, any type will do."""
    is_entity = np.zeros(len(edges.terms), bool)
    for keys in (*edges.facts.values(), edges.links):
        for first in range(0, len(keys), _BATCH):
            is_entity[np.concatenate(unpack(keys[first : first + _BATCH]))] = True
    for members in edges.members.values():
        is_entity[members] = True
    if scope.subclass_predicate in edges.facts:
        is_entity[unpack(edges.types)[0]] = True
    is_entity[: edges.terms.literal_count] = False
    return is_entity
