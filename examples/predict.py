"""Propose missing facts in a graph that needs no links."""

from pathlib import Path

import sparqlmine

predictions = sparqlmine.predict(Path(__file__).with_name("cities.ttl"), min_confidence=0.3)
for prediction in predictions:
    print(prediction)
