"""What SKOS means by its terms. The numbers are those of its reference's integrity conditions."""

from itertools import combinations

from sparqlmine.terms.names import SKOS


def _terms(names: str) -> tuple[str, ...]:
    return tuple(SKOS + name for name in names.split())


BROADER, NARROWER, RELATED = _terms("broader narrower related")
"""The first two state one hierarchy, in opposite directions."""
PREF_LABEL, NOTATION, EXACT_MATCH = _terms("prefLabel notation exactMatch")
TOP_CONCEPT_OF, HAS_TOP_CONCEPT = _terms("topConceptOf hasTopConcept")

DISJOINT_CLASSES = list(combinations(_terms("Collection Concept ConceptScheme"), 2))
"""S9 and S37."""
DISJOINT_LABELS = list(combinations(_terms("altLabel hiddenLabel prefLabel"), 2))
"""S13."""
NOT_WITH_AN_EXACT_MATCH = _terms("broadMatch narrowMatch relatedMatch")
"""S46. It holds in either direction, since an exact match is symmetric."""

MAPPINGS = (EXACT_MATCH, *NOT_WITH_AN_EXACT_MATCH, *_terms("closeMatch mappingRelation"))
"""Different concepts may be mapped to the same one, so that is no sign of a duplicate."""
MANY_VALUED = (
    *MAPPINGS,
    *_terms("altLabel hiddenLabel notation related narrower inScheme member example note"),
    *_terms("definition scopeNote changeNote editorialNote historyNote"),
)
"""A concept may have several of each, however few concepts do."""
