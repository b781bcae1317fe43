"""Which relations, classes and entities are used. All commands and both engines share this."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import DBO, ITS, NIF, OWL, PROV, RDF, RDFS, SM, Names
from sparqlmine.terms.paths import NamedPath, Restriction


@dataclass(frozen=True)
class Patterns:
    """A set of whole IRIs and of namespaces, which match every IRI that starts with them."""

    iris: frozenset[str] = frozenset()
    namespaces: tuple[str, ...] = ()

    @classmethod
    def parse(cls, texts: Iterable[str], names: Names) -> "Patterns":
        """Text that ends in `/`, `#`, `:` or `*` is a namespace."""
        iris, namespaces = set(), set()
        for text in texts:
            iri = names.iri(text)
            if iri.endswith(("/", "#", ":", "*")):
                namespaces.add(iri.removesuffix("*"))
            else:
                iris.add(iri)
        return cls(frozenset(iris), tuple(sorted(namespaces)))

    def __contains__(self, iri: str) -> bool:
        return iri in self.iris or iri.startswith(self.namespaces)

    def __bool__(self) -> bool:
        return bool(self.iris or self.namespaces)

    def __or__(self, other: "Patterns") -> "Patterns":
        namespaces = sorted({*self.namespaces, *other.namespaces})
        return Patterns(self.iris | other.iris, tuple(namespaces))

    def allows(self, iri: str) -> bool:
        """Whether the IRI matches, or there are no patterns at all."""
        return not self or iri in self

    def apart_from(self, other: "Patterns") -> "Patterns":
        covered = self.inside(other)
        kept = tuple(space for space in self.namespaces if space not in covered.namespaces)
        return Patterns(self.iris - covered.iris, kept)

    def written(self) -> list[str]:
        return sorted([*self.iris, *(f"{space}*" for space in self.namespaces)])

    def inside(self, other: "Patterns") -> "Patterns":
        """Those of these patterns that match nothing outside `other`."""
        return Patterns(
            frozenset(iri for iri in self.iris if iri in other),
            tuple(space for space in self.namespaces if space.startswith(other.namespaces)),
        )


OUTSIDE_PRESET = "outside the preset"
REDIRECTS = DBO + "wikiPageRedirects"
ALIAS_PREDICATES = (OWL + "sameAs", REDIRECTS)
DISJOINT_LISTS = (OWL + "members", OWL + "disjointUnionOf")
"""The predicates whose object is a list of things that are disjoint with each other."""
LIST_CELLS = (RDF + "first", RDF + "rest")
BOOKKEEPING = Patterns(namespaces=(RDF, RDFS, OWL, PROV, NIF, ITS, SM, DBO + "wikiPage"))
NIF_TEXT = NIF + "isString"
_TEXTS = RDFS + "comment", NIF_TEXT
"""The bookkeeping predicates whose texts describe entities."""
# These say nothing about an entity, or describe a schema, a text or our own output.
NO_CLASSES = Patterns(namespaces=(RDF, RDFS, OWL, NIF, SM))


@dataclass(frozen=True)
class Scope:
    """The roles of a graph's predicates, and what is left out."""

    link_predicate: str = DBO + "wikiPageWikiLink"
    type_predicate: str = RDF + "type"
    subclass_predicate: str = RDFS + "subClassOf"
    include: Patterns = Patterns()
    exclude: Patterns = Patterns()
    named: frozenset[str] = frozenset()
    """Predicates that the user named as a head or in a rule."""
    with_constants: frozenset[str] = frozenset()
    """Properties whose literals are facts, so that rules can have them as constants."""
    paths: tuple[NamedPath, ...] = ()
    subject_class: str | None = None
    """Rules conclude facts only about its members."""
    paper_links: bool = False
    """Keep only the links whose two ends each occur in some fact."""
    label_predicates: tuple[str, ...] = ()
    """The label properties that the user named, best first."""

    # The rest comes from a preset. Empty `only_` patterns leave everything in.
    preset: str | None = None
    label_source: str | None = None
    only_relations: Patterns = Patterns()
    only_heads: Patterns = Patterns()
    only_classes: Patterns = Patterns()
    only_entities: Patterns = Patterns()
    unwanted_relations: Patterns = Patterns()
    unwanted_entities: Patterns = Patterns()
    editions: tuple[str, ...] = ()
    """The namespaces of a graph's editions, such as DBpedia's languages."""

    def for_editions(self, present: Iterable[str]) -> "Scope":
        """The scope without the patterns of other editions, which would lengthen every query."""
        absent = Patterns(namespaces=tuple(set(self.editions).difference(present)))
        return replace(
            self,
            unwanted_relations=self.unwanted_relations.apart_from(absent),
            unwanted_entities=self.unwanted_entities.apart_from(absent),
        )

    @cached_property
    def reserved(self) -> Patterns:
        roles = {self.link_predicate, self.type_predicate, self.subclass_predicate}
        return BOOKKEEPING | Patterns(frozenset(roles))

    @cached_property
    def path_of(self) -> dict[str, NamedPath]:
        return {path.relation: path for path in self.paths}

    @property
    def restrictions(self) -> set[str]:
        """The relations whose facts are stated as OWL restrictions."""
        return {path.relation for path in self.paths if isinstance(path, Restriction)}

    @property
    def named_paths(self) -> list[NamedPath]:
        """The paths that the user named. The others are restrictions, which the graph shows."""
        return [path for path in self.paths if not isinstance(path, Restriction)]

    @cached_property
    def steps(self) -> Patterns:
        """The steps of named paths. As relations they would give every fact of the path away."""
        return Patterns(frozenset(step.predicate for path in self.paths for step in path.steps))

    @cached_property
    def heads(self) -> Patterns:
        """The relations that rules may conclude, and whose facts explain a link; empty for all."""
        return self.only_heads and self.only_heads | Patterns(self.named.union(self.path_of))

    def why_not_a_relation(self, predicate: str) -> str | None:
        """Why this predicate's triples are no facts, in the summary's words; None if they are."""
        if predicate in self.path_of:
            return None
        if predicate in self.exclude:
            return "excluded"
        if predicate in self.named:
            return None
        for patterns, reason in (
            (self.reserved, "of schema or bookkeeping"),
            (self.unwanted_relations, OUTSIDE_PRESET),
            (self.steps, "as steps of a path"),
        ):
            if predicate in patterns:
                return None if predicate in self.include.inside(patterns) else reason
        if self.include and predicate not in self.include:
            return "not included"
        return None if self.only_relations.allows(predicate) else OUTSIDE_PRESET

    def is_read(self, predicate: str) -> bool:
        """Whether triples of this predicate are worth holding in memory."""
        if predicate in self.exclude:
            return False
        return self.why_not_a_relation(predicate) != "not included"

    def reads_values(self, predicate: str) -> bool:
        """Whether its dates and numbers are evidence. --include chooses only among relations."""
        return self.why_not_a_relation(predicate) in (None, "not included", "as steps of a path")

    def reads_texts(self, predicate: str) -> bool:
        """Whether its texts are evidence. A preset's lists of relations do not apply to texts."""
        is_bookkeeping = predicate in self.reserved and predicate not in _TEXTS
        return self.reads_values(predicate) or not (is_bookkeeping or predicate in self.exclude)

    def is_head(self, relation: str) -> bool:
        return self.heads.allows(relation)

    def is_entity(self, iri: str) -> bool:
        unwanted = iri in self.exclude or iri in self.unwanted_entities
        return is_literal(iri) or (not unwanted and self.only_entities.allows(iri))

    def is_class(self, iri: str) -> bool:
        if iri == self.subject_class:
            return True
        return iri not in NO_CLASSES and iri not in self.exclude and self.only_classes.allows(iri)
