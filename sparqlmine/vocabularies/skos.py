"""What SKOS means by its terms."""

from sparqlmine.terms.names import SKOS

BROADER, NARROWER = SKOS + "broader", SKOS + "narrower"
"""These two state one hierarchy, in opposite directions."""
