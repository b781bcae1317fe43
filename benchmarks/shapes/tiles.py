"""Grows dbpedia-pool to the shape of the paper's graph, with rules planted at known confidences.

The graph is made of tiles, ten for 18 million triples. Each is a seeded part of the pool under new
names, so it has the pool's degrees and relations. All tiles share the hubs, which therefore grow.
"""

import gzip
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import sparqlmine
from shapes.planting import (
    CHOICES,
    CONFIDENCES,
    HUB,
    LINK,
    TYPE,
    Answers,
    chance_of_a_fact,
    planted_rules,
)
from sparqlmine.runtime.arrays import contains, distinct, matching, pack, swapped, unpack
from sparqlmine.terms.names import DBO, OWL, PREFIXES

# Of one tile
ENTITIES = 170_000
FACTS = 420_000
TYPES = 800_000
LINKS = 600_000

PLANTED_SUBJECTS = 250
FILES = ("facts", "types", "links")

Row = tuple[str, str, str, str]  # the file and a triple


def planted(tile: int, random: np.random.Generator) -> Iterator[Row]:
    """Each subject has a few candidates, and one more link that fits no rule."""
    for n, confidence in enumerate(CONFIDENCES):
        chance = chance_of_a_fact(confidence)
        for head in (f"typed{n}", f"chained{n}"):
            stem = f"{PREFIXES['dbr']}Planted_{head}_{tile}_"
            for number in range(PLANTED_SUBJECTS):
                subject, middle = f"{stem}{number}", f"{stem}middle_{number}"
                yield "links", subject, LINK, f"{stem}decoy_{number % 20}"
                if head.startswith("typed"):
                    yield "types", subject, TYPE, f"{DBO}Source{n}"
                else:
                    yield "facts", subject, f"{DBO}first{n}", middle
                for choice in random.choice(200, CHOICES, replace=False):
                    value = f"{stem}value_{choice}"
                    yield "links", subject, LINK, value
                    if head.startswith("typed"):
                        yield "types", value, TYPE, f"{DBO}Target{n}"
                    else:
                        yield "facts", middle, f"{DBO}second{n}", value
                    if random.random() < chance:
                        yield "facts", subject, DBO + head, value


class Pool:
    """The facts and types of dbpedia-pool, from which tiles are drawn."""

    def __init__(self, folder: Path, random: np.random.Generator) -> None:
        edges = sparqlmine.open_graph(sorted(folder.glob("*.nt.gz"))).edges
        self.terms = edges.terms
        self.relations = list(edges.facts)
        self.random = random
        self.xs, self.ys = unpack(np.concatenate(list(edges.facts.values())))
        self.relation = np.repeat(range(len(edges.facts)), list(map(len, edges.facts.values())))
        self.is_hub = np.bincount(self.ys, minlength=len(self.terms)) >= HUB
        self.classes = defaultdict(list)
        for name, members in edges.members.items():
            for member in members.tolist():
                self.classes[member].append(name)
        # An entity with no type takes those of another that has the same place in some fact.
        role = np.zeros(len(self.terms), int)
        role[self.ys] = 2 * self.relation + 1
        role[self.xs] = 2 * self.relation
        typed = defaultdict(list)
        for entity in self.classes:
            typed[role[entity]].append(entity)
        for entity in range(len(self.terms)):
            models = typed[role[entity]]
            if entity not in self.classes and models:
                self.classes[entity] = self.classes[models[random.integers(len(models))]]

    def tile(self, number: int) -> Iterator[Row]:
        """The triples of one tile: the planted ones, and a renamed random part of the pool."""
        random = self.random
        size = len(self.terms)
        planted_rows = list(dict.fromkeys(planted(number, random)))
        yield from planted_rows
        facts, types, links = (
            wanted - sum(row[0] == file for row in planted_rows)
            for file, wanted in zip(FILES, (FACTS, TYPES, LINKS), strict=True)
        )
        kept = self.is_hub | (
            random.random(size) * size < ENTITIES - len({row[1] for row in planted_rows})
        )
        rows = np.flatnonzero(kept[self.xs] & kept[self.ys])
        # What joins two hubs is the same in every tile, so only the first has it.
        rows = rows[(number == 0) | ~(self.is_hub[self.xs[rows]] & self.is_hub[self.ys[rows]])]
        rows = np.sort(random.permutation(rows)[:facts])
        name = [
            iri if hub else f"{iri}_{number}"
            for iri, hub in zip(self.terms, self.is_hub, strict=True)
        ]
        for x, r, y in zip(self.xs[rows], self.relation[rows], self.ys[rows], strict=True):
            yield "facts", name[x], self.relations[r], name[y]
        entities = np.flatnonzero(kept & ((number == 0) | ~self.is_hub)).tolist()
        typing = [(entity, kind) for entity in entities for kind in self.classes[entity]]
        for broad in (OWL + "Thing", "http://schema.org/Thing"):
            typing += [(entity, broad) for entity in entities]
        yield from (("types", name[entity], TYPE, kind) for entity, kind in sorted(typing[:types]))
        for x, y in zip(*unpack(self.links(rows, links)), strict=True):
            yield "links", name[x], LINK, name[y]

    def links(self, rows: np.ndarray, wanted: int) -> np.ndarray:
        """Most facts have a link, and some one back. Others go two facts far, or to the popular."""
        random = self.random
        pairs = distinct(pack(self.xs[rows], self.ys[rows]))
        xs, ys = unpack(pairs)
        back = (random.random(len(pairs)) < 0.3) & ~self.is_hub[ys]
        links = distinct(np.append(pairs[random.random(len(pairs)) < 0.7], swapped(pairs[back])))
        first, second = matching(xs, ys)
        near = random.permutation(pack(xs[first], ys[second]))[: wanted // 4]
        others = distinct(np.append(near, pack(*(random.choice(e, wanted // 3) for e in (xs, ys)))))
        sources, targets = unpack(others)
        others = others[~contains(links, others) & (sources != targets) & ~self.is_hub[sources]]
        return np.sort(np.append(links, random.permutation(others)[: wanted - len(links)]))


def grow(pool: Path, folder: Path, tiles: int, seed: int) -> Answers:
    """Write so many tiles into a folder, and return the planted answers."""
    paths = [folder / f"{name}.nt.gz" for name in FILES]
    source = Pool(pool, np.random.default_rng(seed))
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(gzip.open(path, "wb", 1))
            for name, path in zip(FILES, paths, strict=True)
        }
        for tile in range(tiles):
            lines = defaultdict(list)
            for file, subject, predicate, value in source.tile(tile):
                lines[file].append(f"<{subject}> <{predicate}> <{value}> .\n")
            for file, file_lines in lines.items():
                files[file].write("".join(file_lines).encode())
    return Answers(tiles * (FACTS + TYPES + LINKS), planted_rules(), [])
