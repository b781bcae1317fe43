"""A bounded, seeded slice of a large graph: some members of a class, and their surroundings."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from pyoxigraph import Literal, NamedNode, Quad

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.dialect import entity_test, inside, outside
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.database import Database, Row, batches
from sparqlmine.sources.literals import LiteralTriple, language_test
from sparqlmine.sources.query_splitting import counting, in_parts
from sparqlmine.terms.labels import LABEL_PREDICATES
from sparqlmine.terms.names import OWL, RDF, RDFS, SM, is_language
from sparqlmine.terms.scope import ALIAS_PREDICATES, NO_CLASSES, Patterns, Scope

COMPLETE_SUBJECT = SM + "CompleteSubject"
MOST_TRIPLES_OF_A_MEMBER = 5_000
MOST_TRIPLES_OF_A_NEIGHBOUR = 500
MOST_SUBCLASSES = 100_000
_AT_A_TIME = 200
_SCHEMA_ROUNDS = 12


class Need(Enum):
    """The kind of triples that a slice will query next."""

    MEMBERS = auto()
    NEIGHBOURS = auto()
    SCHEMA = auto()
    LITERALS = auto()


def axiom_predicates(scope: Scope) -> Patterns:
    spaces = RDFS + "sub", RDFS + "domain", RDFS + "range", OWL
    return Patterns(frozenset({scope.subclass_predicate}), spaces)


@dataclass(frozen=True)
class Slice:
    database: Database
    scope: Scope
    of_class: str
    limit: int
    seed: int
    language: str
    jobs: int
    fetch: Callable[[Need, Sequence[str]], None] = lambda need, iris: None
    """Called before each step, for a database that is filled from dumps as the slice grows."""

    @cached_property
    def _classes(self) -> list[str]:
        """The class and its subclasses. Dumps often state only an entity's most specific type."""
        found, new = set[str](), {self.of_class}
        while new:
            found |= new
            if len(found) > MOST_SUBCLASSES:
                raise SparqlmineError(
                    f"<{self.of_class}> has over {MOST_SUBCLASSES:,} subclasses. "
                    "Give --class a narrower one."
                )
            below = self._pairs(sorted(new), "?o", self.scope.subclass_predicate, "subclasses")
            new = {name for name, _, _ in below if name not in self.scope.exclude} - found
        return sorted(found)

    def size_of_class(self) -> int:
        """A member with types in several batches of subclasses is counted in each."""

        def count(classes: Sequence[str]) -> int:
            return self.database.count(query("slice_size", iris=iri_list(classes), type=self._type))

        classes = list(filter(self.database.can_name, self._classes))
        with counting(f"the members of <{self.of_class}>"):
            return sum(in_parts(count, classes, _AT_A_TIME))

    def quads(self, size_of_class: int) -> Iterator[Quad]:
        members = self._members(size_of_class)
        editions = [e for e in self.scope.editions if any(m.startswith(e) for m in members)]
        return replace(self, scope=self.scope.for_editions(editions))._around(members)

    def _around(self, members: list[str]) -> Iterator[Quad]:
        scope, wanted = self.scope, self._wanted
        self.fetch(Need.MEMBERS, members)
        complete = self._without_hubs(members, "?s", wanted, MOST_TRIPLES_OF_A_MEMBER, "members")
        triples = self._triples(complete, "?s", wanted, "the members")
        near = sorted({o for _, p, o in triples if self._joins_entities(p)}.difference(complete))

        # Of the triples that point to a member, links are kept only if they start in the slice.
        entered = self._without_hubs(complete, "?o", wanted, MOST_TRIPLES_OF_A_MEMBER, "members")
        within = {*near, *complete}
        incoming = self._triples(entered, "?o", wanted, "what points to them")
        triples |= {t for t in incoming if t[1] != scope.link_predicate or t[0] in within}

        facts = f"{wanted} && !(?p = <{scope.link_predicate}>)"
        self.fetch(Need.NEIGHBOURS, near)
        small = self._without_hubs(near, "?s", facts, MOST_TRIPLES_OF_A_NEIGHBOUR, "neighbours")
        triples |= self._triples(small, "?s", facts, "their neighbours")
        hubs = sorted({*near, *members}.difference(small, complete))
        types = self._pairs(hubs, "?s", scope.type_predicate, "the hubs' types")
        triples |= {triple for triple in types if self._is_class(triple[2])}

        named = {end for s, p, o in triples if p not in ALIAS_PREDICATES for end in (s, p, o)}
        classes = {o for _, p, o in triples if p == scope.type_predicate}
        relations = {p for _, p, _ in triples}
        schema = self._schema(relations, classes)
        triples |= schema | {(member, RDF + "type", COMPLETE_SUBJECT) for member in complete}
        yield from (Quad(*map(NamedNode, triple)) for triple in triples)
        self.fetch(Need.LITERALS, labelled := sorted(named.union(*schema)))
        yield from self._labels(labelled)
        yield from self._literals(sorted(filter(scope.is_entity, named - classes - relations)))

    @property
    def _type(self) -> str:
        return iri_list([self.scope.type_predicate])

    @property
    def _wanted(self) -> str:
        """A test for facts, links, types and aliases that are in scope."""
        scope = self.scope
        fact = outside("?p", scope.reserved | scope.exclude | scope.unwanted_relations)
        for only in filter(None, (scope.include, scope.only_relations)):
            fact += f" && {inside('?p', only)}"
        ends = "".join(f" && {test}" for end in ("?s", "?o") if (test := entity_test(scope, end)))
        only_classes = scope.only_classes
        classes = inside("?o", only_classes) if only_classes else outside("?o", NO_CLASSES)
        kinds = [
            f"({fact} || ?p = <{scope.link_predicate}>){ends}",
            f"?p = <{scope.type_predicate}> && {classes}",
            f"?p IN ({iri_list(ALIAS_PREDICATES, ', ')})",
        ]
        return f"({' || '.join(f'({kind})' for kind in kinds)})"

    def _is_class(self, iri: str) -> bool:
        only = self.scope.only_classes
        return iri in only if only else iri not in NO_CLASSES

    def _joins_entities(self, predicate: str) -> bool:
        scope = self.scope
        return predicate == scope.link_predicate or not scope.why_not_a_relation(predicate)

    def _members(self, size: int) -> list[str]:
        if not size:
            raise SparqlmineError(
                f"The source has no members of <{self.of_class}>. "
                "Check --class and --type-predicate, and that the ontology is among the sources."
            )
        # The server samples them by hash, so that it need not send millions for us to choose a few.
        share, found = (2 * self.limit + 100) / size, list[str]()
        while len(found) < self.limit:
            bound = "g" if share >= 1 else f"{int(share * 16**8):08x}"
            parts = {"seed": str(self.seed), "bound": bound, "type": self._type}
            rows = self._rows("slice_members", self._classes, "Sampling the members", **parts)
            sample = {iri for (iri,) in rows if iri not in self.scope.exclude}
            found = list(filter(self.database.can_name, sample))
            if share >= 1:
                break
            share *= 4
        found.sort(key=lambda iri: hashlib.sha256(f"{self.seed} {iri}".encode()).digest())
        return sorted(found[: self.limit])

    def _without_hubs(
        self, iris: Sequence[str], end: str, wanted: str, most: int, whom: str
    ) -> list[str]:
        """Those of the IRIs that have no more than `most` wanted triples at this end."""
        rows = self._rows("slice_degrees", iris, f"Sizing up the {whom}", end=end, wanted=wanted)
        hubs = {iri for iri, count in rows if int(count) > most}
        return [iri for iri in iris if iri not in hubs]

    def _triples(self, iris: Sequence[str], end: str, wanted: str, what: str) -> set[Row]:
        return set(self._rows("slice_triples", iris, f"Reading {what}", end=end, wanted=wanted))

    def _pairs(self, iris: Sequence[str], end: str, predicate: str, what: str) -> set[Row]:
        """The triples of one predicate with one of the IRIs at this end."""
        parts = {"end": end, "predicate": iri_list([predicate])}
        rows = self._rows("slice_pairs", iris, f"Reading {what}", **parts)
        return {(subject, predicate, value) for subject, value in rows}

    def _schema(self, relations: set[str], classes: set[str]) -> set[Row]:
        """The axioms about some relations and classes, about those that they lead to, and so on."""
        scope, found = self.scope, set[Row]()
        terms = waiting = relations | classes
        axioms = axiom_predicates(scope)
        wanted = f"({inside('?p', axioms)} || (?p = <{RDF}type> && {inside('?o', NO_CLASSES)}))"
        if scope.label_source:
            found |= self._pairs(sorted(relations), "?o", scope.label_source, "the ontology")
        for _ in range(_SCHEMA_ROUNDS):
            self.fetch(Need.SCHEMA, sorted(waiting))
            new = self._triples(sorted(waiting), "?s", wanted, "the ontology")
            found, waiting = found | new, {o for _, _, o in new if o not in NO_CLASSES} - terms
            terms = terms | waiting
        return found

    def _labels(self, iris: Sequence[str]) -> Iterator[Quad]:
        languages = {self.language.lower().partition("-")[0], "en", "mul", ""}
        predicates = iri_list((*self.scope.label_predicates, *LABEL_PREDICATES), ", ")
        rows = self._rows("labels", iris, "Reading labels", predicates=predicates)
        for iri, predicate, text, language in rows:
            if language.lower().partition("-")[0] in languages and is_language(language):
                label = Literal(text, language=language or None)
                yield Quad(NamedNode(iri), NamedNode(predicate), label)

    def _literals(self, iris: Sequence[str]) -> Iterator[Quad]:
        """The literals in the wanted language that could be dates, numbers, texts or constants."""
        scope = self.scope
        in_scope = f"{outside('?p', scope.reserved | scope.exclude)} || ?p = <{RDFS}comment>"
        wanted = f"{language_test(self.language)} && ({in_scope})"
        for row in self._rows("literals", iris, "Reading literals", end="?s", wanted=wanted):
            one = LiteralTriple._make(row)
            if scope.reads_texts(one.predicate):
                yield Quad(NamedNode(one.subject), NamedNode(one.predicate), one.literal)

    def _rows(
        self, template: str, iris: Iterable[str], description: str, **parts: str
    ) -> Iterator[Row]:
        def ask(some: Sequence[str]) -> list[Row]:
            return self.database.select(query(template, iris=iri_list(some), **parts))

        def work(batch: Sequence[str]) -> list[Row]:
            with counting(f"the slice ({description.lower()})"):
                return [row for rows in in_parts(ask, batch) for row in rows]

        tasks = list(batches([iri for iri in iris if self.database.can_name(iri)], _AT_A_TIME))
        return (row for rows in run_tasks(work, tasks, self.jobs, description) for row in rows)
