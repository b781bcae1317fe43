"""A scoped graph inside a database: all that the SPARQL engine needs to know of it."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from pyoxigraph import RdfFormat, Store

from sparqlmine.errors import TooHeavyError
from sparqlmine.graph.dialect import Dialect, entity_test, one_of, term
from sparqlmine.graph.edges import Edges, RelationSize, class_finder
from sparqlmine.runtime.arrays import Ints, unpack
from sparqlmine.runtime.progress import stage
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.database import Database, batches, by_predicate
from sparqlmine.sources.query_splitting import LONGEST_LIST, counting
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.sources.triples import Catalogue
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.names import SM
from sparqlmine.terms.scope import Scope

_MEMBER_OF = SM + "memberOf"
_CONSTANTS = "y", "z", "d"
"""The variables in which a query may return a rule's constant."""


@dataclass(frozen=True)
class View:
    database: Database
    dialect: Dialect
    predicates: Container[str]
    classes_of: Callable[[str], list[str]] | None = None
    """Gives a class's superclasses, for servers that miscount `rdfs:subClassOf*`."""

    @cached_property
    def with_literals(self) -> Dialect:
        """The dialect whose facts also include those with a literal constant as their object."""
        test, properties = self.dialect.is_relation, sorted(self.dialect.scope.with_constants)
        if not properties:
            return self.dialect
        test += f" || {{0}} IN ({iri_list(properties, ', ')})"
        return replace(self.dialect, is_relation=test)

    @cached_property
    def relations(self) -> dict[str, RelationSize]:
        fact = self.with_literals.any_fact("?x", "?h", "?y", "?x", "?y")
        with counting("the sizes of the relations"):
            rows = by_predicate(self.database, "?h", "relation_sizes", fact=fact)
        return {relation: RelationSize(*map(int, counts)) for relation, *counts in sorted(rows)}

    @cached_property
    def link_count(self) -> int:
        link = self.dialect.atom("?x", self.dialect.scope.link_predicate, "?y")
        body = f"{link} {self.dialect.guard('?x', '?y')}"
        with counting("the links"):
            return self.database.count(query("body_size", body=body, limit=""))

    @cached_property
    def class_sizes(self) -> dict[str, int]:
        if self.dialect.scope.type_predicate not in self.predicates:
            return {}
        with counting("the members of each class"):
            if self.classes_of is None:
                sizes = self._sizes(self._member("?c"))
            else:
                sizes = {name: self._size_of(name) for name in self._stated_below}
        return {name: sizes[name] for name in sorted(sizes) if self.dialect.scope.is_class(name)}

    def _sizes(self, member: str) -> dict[str, int]:
        rows = self.database.select(query("class_sizes", member=member))
        return {name: int(size) for name, size in rows}

    @cached_property
    def _stated_sizes(self) -> dict[str, int]:
        return self._sizes(self._stated("isIRI(?c)"))

    @cached_property
    def _stated_below(self) -> dict[str, list[str]]:
        """For each class, the stated types that make an entity its member."""
        below = defaultdict(list)
        for stated in sorted(self._stated_sizes):
            for name in self.classes_of(stated) if self.classes_of else ():
                below[name].append(stated)
        return below

    def _size_of(self, name: str) -> int:
        types = self._stated_below[name]
        if len(types) == 1:
            return self._stated_sizes[types[0]]
        if len(types) > LONGEST_LIST:
            return len(self.members(name))
        return self.database.count(query("member_count", member=self._stated_among(types)))

    @cached_property
    def classes(self) -> list[str]:
        """The classes that rules may use. Of several with the same members, only the first."""
        by_size, sizes = defaultdict(list), self.class_sizes
        for name, size in sizes.items():
            by_size[size].append(name)
        suspects = sorted(name for names in by_size.values() if len(names) > 1 for name in names)
        copies = set()
        for batch in batches(suspects):
            text = query(
                "shared_members",
                classes=iri_list(batch),
                member_of_c=self._member("?c"),
                member_of_d=self._member("?d"),
            )
            for name, other, shared in self.database.select(text):
                if other < name and int(shared) == sizes[name] == sizes.get(other):
                    copies.add(name)
        return [name for name in self.class_sizes if name not in copies]

    def members(self, of_class: str) -> list[str]:
        if self.classes_of is None:
            patterns = [self._member(of_class)]
        else:
            patterns = list(map(self._stated_among, batches(self._stated_below[of_class])))
        parts = (self.database.select(query("members", member=member)) for member in patterns)
        return sorted({iri for rows in parts for (iri,) in rows})

    def _stated_among(self, types: Sequence[str]) -> str:
        return self._stated(f"?c IN ({iri_list(types, ', ')})")

    def _stated(self, test: str) -> str:
        typed = term(self.dialect.scope.type_predicate)
        return f"?x {typed} ?c . {self.dialect.guard('?x')} FILTER({test})"

    def _member(self, of_class: str) -> str:
        named = f"FILTER(isIRI({term(of_class)}))"
        return f"{self.dialect.member('?x', of_class)} {self.dialect.guard('?x')} {named}"


def view_in_place(database: Database, scope: Scope, catalogue: Catalogue) -> View:
    census, classes_of = catalogue.census(), None
    if scope.subclass_predicate in census and not database.is_oxigraph:
        classes_of = class_finder(catalogue.part([scope.subclass_predicate]), scope)
    dialect = replace(Dialect.of(scope, census, portable=False), for_oxigraph=database.is_oxigraph)
    if entity_test(scope, "?x"):
        in_scope = f"{entity_test(scope, '?x')} && {entity_test(scope, '?y')}"
        with suppress(TooHeavyError):  # then every query keeps its guards
            stray = database.count(query("entity_out_of_scope", in_scope=in_scope))
            dialect = replace(dialect, all_in_scope=not stray)
    return View(database, dialect, census, classes_of)


def view_of_copy(edges: Edges, scope: Scope) -> View:
    """Put edges read from files into a store in memory. They are in scope, and need no guards."""
    store = Store()
    with stage("Filling a store in memory"):
        for lines in _n_triples(edges, scope):
            store.bulk_load(lines, RdfFormat.N_TRIPLES, lenient=True)
    others = sorted(scope.with_constants) + ([_MEMBER_OF] if edges.members else [])
    if len(edges.links) and scope.link_predicate not in edges.facts:
        others.append(scope.link_predicate)
    dialect = Dialect(
        replace(scope, paths=(), paper_links=False, only_heads=scope.heads),
        term(_MEMBER_OF),
        is_relation=one_of([r for r in edges.facts if r not in scope.with_constants], others),
        iris_only=True,
        all_in_scope=True,
        for_oxigraph=True,
    )
    database = StoreDatabase(store, GraphChoice(), _CONSTANTS if scope.with_constants else ())
    return View(database, dialect, [scope.type_predicate])


def _n_triples(edges: Edges, scope: Scope, lines_at_once: int = 50_000) -> Iterator[str]:
    def parts(array: Ints) -> Iterator[Ints]:
        return (array[at : at + lines_at_once] for at in range(0, len(array), lines_at_once))

    terms = edges.terms
    for predicate, keys in {scope.link_predicate: edges.links, **edges.facts}.items():
        for part in parts(keys):
            pairs = zip(*(ends.tolist() for ends in unpack(part)), strict=True)
            yield "".join(f"<{terms[s]}> <{predicate}> {term(terms[o])} .\n" for s, o in pairs)
    for name, members in edges.members.items():
        for part in parts(members):
            yield "".join(f"<{terms[m]}> <{_MEMBER_OF}> <{name}> .\n" for m in part.tolist())
