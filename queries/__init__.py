"""The SPARQL templates, shipped as `sparqlmine.queries`."""
