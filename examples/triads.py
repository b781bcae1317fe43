"""Find which second-degree neighbours should be connected, and by which relation."""

from pathlib import Path

import sparqlmine

connections = sparqlmine.triads(Path(__file__).with_name("cities.ttl"))
connections.save_pairs("pairs.csv")
for prediction in connections:
    print(f"{prediction.confidence:.2f}  {prediction.sentence}")
