"""A SPARQL endpoint as a database whose every answer is proved whole."""
