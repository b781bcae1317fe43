"""The vocabulary and its shapes, shipped as `sparqlmine.ontology`."""
