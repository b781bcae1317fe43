"""Mine rules, count them again with SPARQL, and look at them in pandas."""

from pathlib import Path

import sparqlmine

graph = sparqlmine.open_graph(Path(__file__).with_name("cities.ttl"))
rules = sparqlmine.mine(graph, min_head_size=5)
print(rules.to_pandas()[["rule", "support", "pca_confidence"]].to_string())
print("Differences:", sparqlmine.verify(rules, graph).differences)
