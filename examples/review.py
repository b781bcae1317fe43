"""Review predictions in a browser, and take the accepted facts away."""

from pathlib import Path

import sparqlmine

predictions = sparqlmine.semantify(Path(__file__).with_name("cities.ttl"))
predictions.save("predictions.ttl")
print("The best:", next(predictions.explanations()).sentence)

with sparqlmine.review("predictions.ttl", browser=False) as server:
    input(f"Review them at {server.url}, then press Enter. ")

if Path("predictions.verdicts.ttl").exists():
    print(sparqlmine.export("predictions.ttl", "facts.ttl", accepted=True))
