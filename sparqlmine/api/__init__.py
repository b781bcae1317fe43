"""The functions behind the names that `sparqlmine` exports."""
