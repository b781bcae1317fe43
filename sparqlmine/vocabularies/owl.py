"""What RDFS and OWL mean by their terms, as far as facts, predictions and findings depend on it."""

from collections.abc import Mapping

import numpy as np

from sparqlmine.runtime.arrays import contains, distinct, unpack
from sparqlmine.sources.triples import Tally, Triples
from sparqlmine.terms.names import OWL, RDF, RDFS
from sparqlmine.terms.paths import FILLERS, ON_PROPERTY, SUBCLASS_OF, Restriction, Step

DEPRECATED = OWL + "deprecated"
BOOKKEEPING_CLASSES = tuple(OWL + name for name in ("Axiom", "Restriction", "Ontology"))
"""Their members describe other triples, and are no terms of the ontology."""
PROPERTY_CLASSES = (
    RDF + "Property",
    *(f"{OWL}{kind}Property" for kind in ("Object", "Datatype", "Annotation", "Transitive")),
)
ANY_INDIVIDUAL = OWL + "Thing", OWL + "NamedIndividual", RDFS + "Resource"
"""As a type, these say nothing."""
_OBO = "http://www.geneontology.org/formats/oboInOwl#"
CROSS_REFERENCE = _OBO + "hasDbXref"
"""Like a mapping in SKOS, different terms may have the same one."""
EDITING_HISTORY = _OBO + "creation_date", _OBO + "created_by"
MANY_VALUED = (
    CROSS_REFERENCE,
    SUBCLASS_OF,
    *(_OBO + name for name in ("consider", "hasAlternativeId", "inSubset")),
    *(f"{_OBO}has{kind}Synonym" for kind in ("Exact", "Broad", "Narrow", "Related")),
)
"""A term may have several of each, however few terms do."""

_LEAST_AXIOMS = 100
_LEAST_AXIOM_SHARE = 0.05
"""Axioms are the data, and not its schema, if they are so many and this share of the edges."""


def is_an_ontology(census: Mapping[str, Tally]) -> bool:
    """Whether the class hierarchy is itself the data, and so a relation like any other."""
    return SUBCLASS_OF in census and _are_the_data(census[SUBCLASS_OF].between_iris, census)


def has_restrictions_as_data(census: Mapping[str, Tally]) -> bool:
    """Whether the graph states its relationships as restrictions, as OBO's ontologies do."""
    return ON_PROPERTY in census and _are_the_data(census[ON_PROPERTY].with_blank_nodes, census)


def _are_the_data(axioms: int, census: Mapping[str, Tally]) -> bool:
    edges = sum(tally.between_iris for tally in census.values())
    return axioms >= max(_LEAST_AXIOMS, _LEAST_AXIOM_SHARE * edges)


def restrictions_in(triples: Triples) -> list[Restriction]:
    """One for each property that restricts classes, and that has no facts of its own.

    A new fact is written with the kind of restriction that is commoner for its property.
    """
    nodes, properties = unpack(triples.of(ON_PROPERTY))
    with_filler = [distinct(unpack(triples.of(filler))[0]) for filler in FILLERS]
    found = []
    for number in distinct(properties[triples.are_iris(properties)]).tolist():
        relation = triples.terms[number]
        uses = [contains(holders, nodes[properties == number]).sum() for holders in with_filler]
        steps = Step(SUBCLASS_OF, False), Step(FILLERS[int(np.argmax(uses))], False)
        restriction = Restriction(relation, steps)
        if not len(triples.between_iris(relation)) and len(triples.along(restriction)):
            found.append(restriction)
    return found
