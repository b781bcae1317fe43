"""What an ontology and aliases say about rules and predictions."""
