"""Graphs for tests, as sets of triples of IRIs."""

import random
from pathlib import Path

from hypothesis import strategies as st
from pyoxigraph import NamedNode, Quad, Store

from sparqlmine.terms.literals import parse_literal

ROOT = Path(__file__).parents[2]
CITIES = ROOT / "examples/cities.ttl"
EX = "http://example.org/"
LINK = "http://dbpedia.org/ontology/wikiPageWikiLink"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"


def triples(text):
    """Triples from lines of three local names; `link`, `a` and `sub` are the special predicates."""
    special = {"link": LINK, "a": TYPE, "sub": SUBCLASS}
    rows = (line.split() for line in text.replace(";", "\n").splitlines() if line.strip())
    return {(EX + s, special.get(p, EX + p), EX + o) for s, p, o in rows}


def n_triples(graph):
    return "".join(f"<{s}> <{p}> <{o}> .\n" for s, p, o in sorted(graph))


def write(path, graph):
    path.write_text(n_triples(graph), encoding="utf-8")
    return path


def store_of(graph):
    store = Store()
    store.extend(
        Quad(NamedNode(s), NamedNode(p), parse_literal(o) if o[0] == '"' else NamedNode(o))
        for s, p, o in graph
    )
    return store


@st.composite
def random_graphs(draw):
    """Few entities, so that self-loops are common, and one hub that most of them touch."""
    rng = random.Random(draw(st.integers(0, 10**6)))
    size = draw(st.integers(2, 9))
    entities = [f"e{n}" for n in range(size)]
    likely = entities + ["e0"] * (size // 2)
    lines = ["e0 p e1", "e0 link e1"]
    for predicate, most in (("p", 14), ("q", 10), ("r", 5), ("link", 30)):
        for _ in range(draw(st.integers(0, most))):
            lines.append(f"{rng.choice(likely)} {predicate} {rng.choice(likely)}")
    lines += [f"{e} a {c}" for e in entities for c in "ABC" if rng.random() < 0.5]
    lines += draw(st.lists(st.sampled_from(["A sub B", "B sub D", "D sub A"]), unique=True))
    return triples("\n".join(lines))


def studio(films=500, seed=1):
    """Films that link to their composer, director and actors, and to people who only get a mention.

    The makers mostly link back. Nothing is missing.
    """
    rng = random.Random(seed)
    people = {
        role: [f"{role}{n}" for n in range(films // 8)]
        for role in ("composer", "director", "actor")
    }
    everyone = [person for group in people.values() for person in group]
    lines = [f"{person} a Person" for person in everyone]
    for n in range(films):
        film = f"film{n}"
        lines.append(f"{film} a Film")
        for role, count in (("composer", 1), ("director", 1), ("actor", 3)):
            for person in rng.sample(people[role], count):
                lines += [f"{film} {role} {person}", f"{film} link {person}"]
                if rng.random() < 0.9:
                    lines.append(f"{person} link {film}")
        lines += [f"{film} link {person}" for person in rng.sample(everyone, 3)]
    return triples("\n".join(lines))


def towns(people=1500, seed=1):
    """People who mostly hold the nationality of the country that they were born in. No links."""
    rng = random.Random(seed)
    lines = [f"town{n} in country{n % 12}" for n in range(120)]
    for n in range(people):
        town = rng.randrange(120)
        country = town % 12 if rng.random() < 0.95 else rng.randrange(12)
        lines += [f"person{n} born town{town}", f"person{n} nationality country{country}"]
    return triples("\n".join(lines))


def hide(graph, relations, share=0.1, seed=2):
    """The graph without some facts of these relations, and those facts."""
    rng, wanted = random.Random(seed), {EX + relation for relation in relations}
    hidden = {triple for triple in sorted(graph) if triple[1] in wanted and rng.random() < share}
    return graph - hidden, hidden
