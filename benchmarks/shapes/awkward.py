"""Graphs of the shapes that are most likely to make a command slow."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

EX = "http://example.org/"
TYPE = NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type")
LABEL = NamedNode("http://www.w3.org/2000/01/rdf-schema#label")
SUBCLASS = NamedNode("http://www.w3.org/2000/01/rdf-schema#subClassOf")


def node(name: str) -> NamedNode:
    """An IRI in the examples' namespace."""
    return NamedNode(EX + name)


def written(triples: Iterable[Triple], path: Path) -> Path:
    """Write the triples in the format that the file's name says."""
    serialize(triples, path, RdfFormat.from_extension(path.suffix[1:]), prefixes={"ex": EX})
    return path


def record(number: int, people: int) -> Iterator[Triple]:
    """Ten triples about one person, as a catalogue has them."""
    draw = random.Random(number)
    person = node(f"person{number}")
    town = draw.randrange(people // 50 + 1)
    yield Triple(person, TYPE, node("Person"))
    yield Triple(person, LABEL, Literal(f"Person {number}", language="en"))
    yield Triple(person, node("born"), Literal(1900 + draw.randrange(100)))
    yield Triple(person, node("note"), Literal(f"A note of {draw.randrange(10**6)} words."))
    yield Triple(person, node("birthPlace"), node(f"town{town}"))
    yield Triple(person, node("livesIn"), node(f"town{town + (draw.random() < 0.3)}"))
    yield Triple(person, node("citizenOf"), node(f"country{town % 40}"))
    yield Triple(person, node("worksFor"), node(f"firm{draw.randrange(people // 20 + 1)}"))
    for _ in range(2):
        yield Triple(person, node("knows"), node(f"person{draw.randrange(people)}"))


def records(people: int) -> Iterator[Triple]:
    """A catalogue of so many people."""
    for number in range(people):
        yield from record(number, people)


def many_files(folder: Path, files: int) -> Path:
    """The same catalogue, with a small RDF/XML file for each person."""
    folder.mkdir(exist_ok=True)
    for number in range(files):
        written(record(number, files), folder / f"{number}.rdf")
    return folder


def deep_hierarchy(depth: int) -> Iterator[Triple]:
    """One chain of classes, each with a member. Some of the members have a fact."""
    for level in range(depth):
        yield Triple(node(f"Class{level + 1}"), SUBCLASS, node(f"Class{level}"))
        yield Triple(node(f"thing{level}"), TYPE, node(f"Class{level}"))
        if level % 5 < 2:
            yield Triple(node(f"thing{level}"), node("near"), node(f"thing{level * 7 % depth}"))


def many_relations(relations: int) -> Iterator[Triple]:
    """Relations of about twelve facts each."""
    draw = random.Random(0)
    for relation in range(relations):
        for _ in range(draw.randrange(5, 21)):
            subject, value = (node(f"thing{draw.randrange(2 * relations)}") for _ in range(2))
            yield Triple(subject, node(f"relation{relation}"), value)


def dense(triples: int) -> Iterator[Triple]:
    """Twenty relations among so few entities that each has about a hundred facts."""
    draw = random.Random(0)
    for _ in range(triples):
        subject, value = (node(f"thing{draw.randrange(triples // 50)}") for _ in range(2))
        yield Triple(subject, node(f"relation{draw.randrange(20)}"), value)
