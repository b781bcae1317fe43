"""Graphs for tests that are written as lines of Turtle."""

import random
from itertools import product

from sparqlmine.terms.names import PREFIXES

_DECLARED = ("ex", "owl", "rdf", "rdfs", "skos", "schema", "xsd", "wikibase")


def turtle(folder, lines, name="graph.ttl"):
    declared = [f"@prefix {prefix}: <{PREFIXES[prefix]}> ." for prefix in _DECLARED]
    (path := folder / name).write_text("\n".join([*declared, *lines]), "utf-8")
    return path


def words(count, seed=0):
    """Distinct words of no language."""
    syllables = ["".join(two) for two in product("bdfgklmnprstv", "aeiou")]
    numbers = random.Random(seed).sample(range(len(syllables) ** 3), count)
    size = len(syllables)
    return [
        syllables[n % size] + syllables[n // size % size] + syllables[n // size**2] for n in numbers
    ]


def local(term):
    return term.rpartition("/")[2].rpartition("#")[2]


def brief(found):
    """Each record's subject, predicate and object by their local names."""
    return {tuple(map(local, one.triple)) for one in found}


def terms(parent="skos:broader", families=60, children=8):
    """A hierarchy in which a term's name ends in that of its parent. Every tenth parent is left
    out. Returns the lines, and the left-out pairs of local names."""
    names = iter(words(families * (children + 1)))
    kind = (
        "skos:Concept ; skos:prefLabel" if parent.startswith("skos") else "owl:Class ; rdfs:label"
    )
    lines, missing = [f'ex:root a {kind} "everything" .'], set()
    for family in range(families):
        name = next(names)
        lines.append(f'ex:t{family} a {kind} "{name}" ; {parent} ex:root .')
        for child in range(children):
            term = f"t{family}_{child}"
            lines.append(f'ex:{term} a {kind} "{next(names)} {name}" .')
            if (family * children + child) % 10:
                lines.append(f"ex:{term} {parent} ex:t{family} .")
            else:
                missing.add((term, f"t{family}"))
    return lines, missing
