"""The main job from Python, on the illustrative graph beside this file."""

from pathlib import Path

import sparqlmine

graph = sparqlmine.open_graph(Path(__file__).with_name("cities.ttl"))

rules = sparqlmine.mine(graph, min_head_size=5, min_support=5)
for rule in rules:
    print(f"{rule.pca_confidence:.2f}  {rules.text(rule)}")

predictions = sparqlmine.semantify(graph)
for prediction in predictions:
    print(prediction)

print(len(predictions.to_rdflib()), "triples describe", len(predictions), "predictions")
