"""A generated register of staff, offices and towns, whose only variation is random."""

import random

PREFIXES = """@prefix ex: <http://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""


def register(people=300, seed=1):
    """Each entity's properties and their values, as Turtle terms."""
    draw, graph, towns = random.Random(seed), {}, people // 5
    for town in range(towns):
        region = town // 5
        graph[f"ex:town{town}"] = {
            "a": ["ex:Town"],
            "ex:region": [f"ex:region{region}"],
            "ex:latitude": [f"{30 + 37 * region % 41 + draw.gauss(0, 0.3):.2f}"],
            "ex:population": [str(int(1000 * draw.paretovariate(1)))],
        }
    for person in range(people):
        born, town = draw.randint(1940, 2000), draw.randrange(towns)
        friends = draw.sample(range(people), draw.randint(0, 5))
        graph[f"ex:person{person}"] = {
            "a": ["ex:Person"],
            "rdfs:label": [f'"{"".join(draw.choices("aeioulmnrst", k=draw.randint(4, 9)))}"'],
            "ex:badge": [f'"B-{person:05}"'],
            "ex:born": [f'"{born}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"^^xsd:date'],
            "ex:hired": [f'"{born + draw.randint(18, 25)}"^^xsd:gYear'],
            "ex:height": [f"{draw.gauss(172, 9):.1f}"],
            "ex:status": [draw.choice(['"permanent"', '"temporary"', '"retired"'])],
            "ex:town": [f"ex:town{town}"],
            "ex:postcode": [f'"P{town:03}"'],
            "ex:boss": [f"ex:person{draw.randrange(person)}"] if person > people / 3 else [],
            "ex:knows": [f"ex:person{other}" for other in friends if other != person],
            "ex:nickname": [f'"n{draw.randrange(10**6)}"'] * (draw.random() < 0.4),
            "ex:contract": [f"[ a ex:Contract ; ex:from {born + 20} ; ex:until {born + 25} ]"],
        }
    return graph


def as_turtle(graph):
    lines = (
        f"{subject} {predicate} {value} .\n"
        for subject, properties in graph.items()
        for predicate, values in properties.items()
        for value in values
    )
    return PREFIXES + "".join(lines)


def written(path, graph, more=""):
    path.write_text(as_turtle(graph) + more, encoding="utf-8")
    return path


FAULTS = [
    # The entity, the property, its new values, and the finding's kind and words.
    ("person200", "ex:boss", ["ex:person200"], "wrong", "its own 'boss'"),
    ("person10", "ex:town", ["ex:town1", "ex:town2"], "wrong", "2 values for 'town'"),
    ("person11", "ex:badge", ['"B-00012"'], "duplicate", "both have the 'badge' “B-00012”"),
    ("person13", "ex:badge", ['"B 13"'], "wrong", "have the format of"),
    ("person14", "ex:born", ['"1970-02-30"^^xsd:date'], "wrong", "no valid xsd:date"),
    ("person15", "ex:hired", ['"1939"^^xsd:gYear'], "wrong", "is after the 'hired'"),
    ("person16", "ex:height", ["1720.0"], "wrong", "are at most"),
    ("person17", "ex:height", ['"tall"'], "wrong", "it is a plain string"),
    ("person18", "ex:status", ['"permanant"'], "wrong", "have this spelling"),
    ("person19", "ex:status", [], "missing", "no 'status'; 299 of 300"),
    ("person20", "ex:knows", ["ex:town3"], "wrong", "town3 is of class Town"),
    ("person21", "ex:knows", ["ex:persn5"], "wrong", "says nothing about persn5"),
    ("person22", "ex:postcode", ['"P059"'], "wrong", "the first settles the second"),
    ("person23", "ex:height", [], "missing", "no 'height'"),
    ("person23", "ex:heigth", ["180.0"], "wrong", "looks like a misspelling"),
    ("person24", "ex:seen", ['"2020-01-01T00:00:00"^^xsd:dateTimes'], "wrong", "no datatype"),
    ("town7", "ex:latitude", ["44.5"], "wrong", "'latitude' of town7 is 44.5"),
    ("person210", "ex:boss", ["ex:person211"], "wrong", "each is the other's 'boss'"),
]


def with_faults():
    graph = register()
    for entity, predicate, values, _, _ in FAULTS:
        graph[f"ex:{entity}"][predicate] = values
    graph["ex:person211"]["ex:boss"] = ["ex:person210"]
    graph["ex:person25"]["ex:contract"] = ["[ a ex:Contract ; ex:from 1999 ; ex:until 1989 ]"]
    return graph
