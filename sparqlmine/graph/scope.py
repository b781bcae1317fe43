"""Which relations, classes and entities take part. Every command and both engines ask here."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sparqlmine.graph.names import DBO, OWL, PROV, RDF, RDFS, SM, Names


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
        return Patterns(
            self.iris | other.iris, tuple(sorted({*self.namespaces, *other.namespaces}))
        )

    def written(self) -> list[str]:
        return sorted([*self.iris, *(f"{space}*" for space in self.namespaces)])

    def inside(self, other: "Patterns") -> "Patterns":
        """Those of these patterns that match nothing outside `other`."""
        return Patterns(
            frozenset(iri for iri in self.iris if iri in other),
            tuple(space for space in self.namespaces if space.startswith(other.namespaces)),
        )


BOOKKEEPING = Patterns(namespaces=(RDF, RDFS, OWL, PROV, SM, DBO + "wikiPage"))
# These say nothing about an entity, or describe a schema or our own output.
NO_CLASSES = Patterns(namespaces=(RDF, RDFS, OWL, SM))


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
    paper_links: bool = False
    """Keep only the links whose two ends each occur in some fact."""

    @cached_property
    def reserved(self) -> Patterns:
        roles = {self.link_predicate, self.type_predicate, self.subclass_predicate}
        return BOOKKEEPING | Patterns(frozenset(roles))

    def why_not_a_relation(self, predicate: str) -> str | None:
        """Why this predicate's triples are no facts, in the summary's words; None if they are."""
        if predicate in self.exclude:
            return "excluded"
        if predicate in self.named:
            return None
        if predicate in self.reserved:
            asked = predicate in self.include.inside(self.reserved)
            return None if asked else "of schema or bookkeeping"
        if self.include and predicate not in self.include:
            return "not included"
        return None

    def is_read(self, predicate: str) -> bool:
        """Whether triples of this predicate are worth holding in memory."""
        return self.why_not_a_relation(predicate) not in ("excluded", "not included")

    def is_class(self, iri: str) -> bool:
        return iri not in NO_CLASSES and iri not in self.exclude
