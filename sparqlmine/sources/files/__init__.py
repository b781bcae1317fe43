"""RDF files and tables of triples."""
