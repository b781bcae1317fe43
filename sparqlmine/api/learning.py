"""The evidence that the audit reads."""

from sparqlmine.features.evidence import Evidence

evidence_of = Evidence.of_graph
