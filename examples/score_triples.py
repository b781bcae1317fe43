"""From a DataFrame of facts to scored triples and answered questions, with one training."""

import random

import pandas as pd

import sparqlmine

# Each person was born in a town, and has the nationality of the town's country.
random.seed(0)
born = {f"person{n}": random.randrange(40) for n in range(400)}
rows = [(f"town{n}", "country", f"country{n % 5}") for n in range(40)]
for person, town in born.items():
    rows += [(person, "born_in", f"town{town}"), (person, "nationality", f"country{town % 5}")]
facts = pd.DataFrame(rows, columns=["head", "relation", "tail"])
missing = facts[facts.relation == "nationality"].sample(40, random_state=0)

# An opened graph keeps its model, so only the first call trains one.
graph = sparqlmine.open_graph(facts.drop(missing.index))

candidates = pd.concat([missing[:3], missing[:3].assign(tail="town7")], ignore_index=True)
scored = sparqlmine.predict(graph, candidates=candidates).to_pandas()
print(scored[["row", "subject", "object", "confidence", "reason"]].to_string(index=False))

answers = sparqlmine.predict(graph, candidates=missing[3:6].assign(tail="?"), top=1)
for answer in answers:
    print(f"Row {answer.row}: {answer}")

answers.save_model("model.json")  # for `model="model.json"` in another process
