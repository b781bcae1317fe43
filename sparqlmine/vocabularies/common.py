"""What holds across the common vocabularies: which terms they have, and how those are used."""

from collections.abc import Mapping
from functools import cache

from sparqlmine.sources.triples import Tally
from sparqlmine.terms.names import OWL, PREFIXES, RDFS, SKOS
from sparqlmine.terms.paths import SUBCLASS_OF
from sparqlmine.terms.scope import Scope
from sparqlmine.vocabularies import owl, skos, wikibase

_SCHEMA_ORG = PREFIXES["schema"], "https://schema.org/"
CLOSED_NAMESPACES = {RDFS: "RDFS", OWL: "OWL", SKOS: "SKOS", PREFIXES["dct"]: "DCTERMS"}
"""These have only the terms of their specifications. Each stands beside its name in rdflib."""
MANY_VALUED = frozenset(
    [
        *owl.MANY_VALUED,
        *skos.MANY_VALUED,
        *(PREFIXES["dct"] + name for name in ("contributor", "creator", "source", "subject")),
        *(
            space + name
            for space in _SCHEMA_ORG
            for name in ("sameAs", "alternateName", "keywords", "supersededBy")
        ),
    ]
)
"""A subject may have several values for each, however few subjects do."""
MAY_BE_SHARED = frozenset([*skos.MAPPINGS, skos.NOTATION, owl.CROSS_REFERENCE])
"""Two entities that have the same value are no duplicates for that."""
EDITING_HISTORY = frozenset([*owl.EDITING_HISTORY, PREFIXES["dct"] + "modified"])
"""Nobody can supply these afterwards, so an entity that lacks one has no fault."""
OF_ANY_CLASS = frozenset(
    space + name
    for space in _SCHEMA_ORG
    for name in ("domainIncludes", "rangeIncludes", "supersededBy")
)
"""Any class may be their value, so that its other roles say nothing against a fact."""


@cache
def terms_of(namespace: str) -> frozenset[str]:
    """The local names that one of the closed namespaces has."""
    import rdflib.namespace

    defined = getattr(rdflib.namespace, CLOSED_NAMESPACES[namespace])
    return frozenset(str(term).removeprefix(namespace) for term in dir(defined))


def is_undefined(iri: str) -> bool:
    """Whether the IRI lies in a closed namespace, which lacks it."""
    spaces = (space for space in CLOSED_NAMESPACES if iri.startswith(space))
    return any(iri.removeprefix(space) not in terms_of(space) for space in spaces)


def recognised(census: Mapping[str, Tally], scope: Scope) -> dict[str, str]:
    """The vocabularies that a graph uses, each with what follows from that."""
    found = {}
    consequences = {
        "the class hierarchy is a relation": SUBCLASS_OF in scope.named,
        "restrictions are facts": bool(scope.restrictions),
        "deprecated terms need nothing and are never proposed": owl.DEPRECATED in census,
    }
    if any(consequences.values()):
        found["OWL"] = "; ".join(words for words, holds in consequences.items() if holds)
    if census.keys() & {skos.BROADER, skos.NARROWER, skos.RELATED}:
        found["SKOS"] = "broader and narrower are one hierarchy; the audit checks its conditions"
    if wikibase.DIRECT_CLAIM in census:
        found["Wikibase"] = "no value and unknown value are no gaps; ranks and precisions count"
    if any(predicate.startswith(_SCHEMA_ORG) for predicate in census):
        found["schema.org"] = "its names are labels; its JSON-LD context needs no network"
    return found
