"""A generated graph with the size and shape of English DBpedia, or of some percent of it.

The whole has 5 million pages with an abstract, 15 million other names, 190 million links,
22 million facts and 8 million types. Pages come in topics, within which they link to each other.
Degrees and the sizes of classes and relations have heavy tails, and seven links in eight stand for
no fact. Some true facts are withheld. Abstracts mention facts whether they are withheld or not,
and also other linked names, at times in the words of a relation.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from isal import igzip

from shapes.language import Language, Strings, glued, written, zipf
from shapes.planting import (
    CHOICES,
    CONFIDENCES,
    LINK,
    TYPE,
    Answers,
    chance_of_a_fact,
    planted_rules,
)
from sparqlmine.runtime.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    hash_to_unit_interval,
    is_first,
    offsets,
    pack,
    swapped,
    unpack,
)
from sparqlmine.terms.names import DBO

PAGES_PER_PERCENT = 50_000
BATCH = 10_000  # pages that are generated at a time
TOPIC = 200  # pages in a topic

# For each page, on average
OTHER_NAMES = 3
LINKS = 38
FACTS = 4.4
TYPES = 1.6

BROAD_CLASSES = 8
CLASSES = 200
RELATIONS = 600
RELATIONS_OF_A_CLASS = 16

WITHHELD_VALUES = 0.1  # the chance that a page lacks all its values for a relation
WITHHELD_FACTS = 0.03  # the chance that it lacks any one of them
MENTIONED_FACTS = 0.7  # the share of true facts that an abstract states
MENTIONED_LINKS = 0.13  # the share of links whose target it merely names
MISLEADING = 0.05  # the chance that such a name comes with the words of a relation
IDLE_CUES = 2_000  # phrases that stand for no relation

PLANTED = [
    f"{kind}{n}"
    for kind in ("typed", "chained", "first", "second")
    for n in range(len(CONFIDENCES))
]
NAMES = [*(f"relation{n}" for n in range(RELATIONS)), *PLANTED]


class Facts(NamedTuple):
    """Facts as two columns: each relation's place in NAMES, and the packed subject and object."""

    relations: Ints
    pairs: Ints

    @classmethod
    def of(cls, relation: str, pairs: Ints) -> "Facts":
        """One relation's facts on these pairs."""
        return cls(np.full(len(pairs), NAMES.index(relation)), pairs)

    @classmethod
    def joined(cls, *parts: "Facts") -> "Facts":
        """Without repeats, and in the order of their subjects."""
        relations, pairs = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((relations, pairs))
        return cls(relations, pairs).where(
            order[is_first(pairs[order]) | is_first(relations[order])]
        )

    def where(self, kept: Flags | Ints) -> "Facts":
        """The facts at these rows, which are given as a mask or as positions."""
        return Facts(self.relations[kept], self.pairs[kept])


def _terms(names: list[str]) -> Strings:
    return np.array([f"<{DBO}{name}>" for name in names], "S")


class Encyclopedia:
    """Pages have the lowest ids. Each planted rule has one in a hundred of them as its subjects."""

    def __init__(self, pages: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.pages = pages
        self.seed = seed
        self.language = Language(pages)
        self.random = random
        self.classes = zipf(random, CLASSES, pages, 0.9)
        self.members = np.sort(pack(self.classes, np.arange(pages)))
        self.first_member = offsets(self.classes, CLASSES)
        # A relation and the next are twins, with one range. A broad class has its own relations.
        self.ranges = zipf(random, CLASSES, RELATIONS // 2, 0.9).repeat(2)
        self.is_local = (random.random(RELATIONS // 2) < 0.5).repeat(2)
        self.twin_chance = random.random(RELATIONS) ** 3
        share = RELATIONS // BROAD_CLASSES
        within_broad_class = zipf(random, share, (CLASSES, RELATIONS_OF_A_CLASS), 0.7)
        self.relations_of = (
            within_broad_class + share * (np.arange(CLASSES) % BROAD_CLASSES)[:, None]
        )

    def batch(self, first: int) -> Iterator[tuple[str, bytes]]:
        """The lines about some pages, with the name of their file."""
        random = self.random
        pages = np.arange(first, first + BATCH)
        lengths = random.lognormal(0, 0.9, BATCH)
        planted, candidates, premises = self._planted(pages)
        ordinary = self._ordinary_facts(pages, lengths)
        withheld = self._is_withheld(planted)
        yield "withheld", self._fact_lines(planted.where(withheld))
        stated = Facts.joined(planted.where(~withheld), premises)
        # More ordinary facts were drawn than there is room for. The rest are not true.
        ordinary = ordinary.where(random.permutation(len(ordinary.pairs)))
        is_stated = ~self._is_withheld(ordinary)
        fits = np.cumsum(is_stated) <= round(FACTS * BATCH) - len(stated.pairs)
        yield "facts", self._fact_lines(Facts.joined(stated, ordinary.where(fits & is_stated)))
        ordinary = ordinary.where(fits)
        yield "types", self._type_lines(pages)
        linked = ordinary.pairs[random.random(len(ordinary.pairs)) < 0.85]
        links = self._links(pages, lengths, np.concatenate([linked, candidates.pairs]))
        sources, targets = unpack(links)
        iris = self.language.iris(pages)[sources - first], self.language.iris(targets.astype(int))
        yield "links", written(glued(iris[0], f" <{LINK}> ".encode(), iris[1], b" .\n"))
        yield (
            "abstracts",
            self._abstracts(pages, Facts.joined(planted, ordinary), candidates, links),
        )

    def _planted(self, pages: Ints) -> tuple[Facts, Facts, Facts]:
        """The true facts of the planted rules, all pairs of their bodies, and the premises.

        The last two digits of a page's id give its part in a rule.
        """
        true, candidates, premises = [], [], []
        for n, confidence in enumerate(CONFIDENCES):
            typed, chained, middles = (pages[pages % 100 == 10 * part + n + 1] for part in range(3))
            steps = self.random.permutation(middles)
            premises += [
                Facts.of(f"first{n}", pack(chained, steps)),
                Facts.of(f"second{n}", self._choices(middles, middles, 41 + n)),
            ]
            for head, pairs in (
                (f"typed{n}", self._choices(typed, typed, 31 + n)),
                (f"chained{n}", self._choices(chained, steps, 41 + n)),
            ):
                concluded = Facts.of(head, pairs)
                is_true = self.random.random(len(pairs)) < chance_of_a_fact(confidence)
                candidates.append(concluded)
                true.append(concluded.where(is_true))
        return Facts.joined(*true), Facts.joined(*candidates), Facts.joined(*premises)

    def _choices(self, subjects: Ints, keys: Ints, part: int) -> Ints:
        """Pairs each subject with a few of the pages that have this part. Its key decides which."""
        values = np.arange(part, self.pages, 300)
        start = (hash_to_unit_interval(keys, self.seed) ** 2 * len(values)).astype(int)
        places = start[:, None] + np.arange(CHOICES) * (1 + keys // 100 % 23)[:, None]
        return pack(subjects.repeat(CHOICES), values[places.ravel() % len(values)])

    def _ordinary_facts(self, pages: Ints, lengths: Floats) -> Facts:
        """A value is a member of the range that is near the subject, or else a popular one."""
        random = self.random
        weights = np.sqrt(lengths)
        subjects = pages.repeat(random.poisson(1.25 * FACTS * weights / weights.mean()))
        size = len(subjects)
        relations = self.relations_of[
            self.classes[subjects], zipf(random, RELATIONS_OF_A_CLASS, size, 0.9)
        ]
        ranges = self.ranges[relations]
        start = self.first_member[ranges]
        members = np.diff(self.first_member)[ranges]
        near = (
            np.searchsorted(self.members, pack(ranges, subjects))
            - start
            + random.integers(-5, 5, size)
        )
        popular = zipf(random, members, size, 1.1) * 7_000_003
        places = np.where(self.is_local[relations], near, popular) % members
        values = unpack(self.members[start + places])[1]
        facts = Facts(relations, pack(subjects, values)).where(subjects != values)
        twins = facts.where(random.random(len(facts.pairs)) < self.twin_chance[facts.relations])
        return Facts.joined(facts, Facts(twins.relations ^ 1, twins.pairs))

    def _is_withheld(self, facts: Facts) -> Flags:
        slots = pack(facts.relations, unpack(facts.pairs)[0])
        lacks_all = hash_to_unit_interval(slots, self.seed) < WITHHELD_VALUES
        return lacks_all | (self.random.random(len(slots)) < WITHHELD_FACTS)

    def _links(self, pages: Ints, lengths: Floats, needed: Ints) -> Ints:
        """Adds links that mean nothing: within the topic, to the popular, and to other names."""
        random = self.random
        others = self.pages + np.arange(OTHER_NAMES * pages[0], OTHER_NAMES * (pages[-1] + 1))
        weights = lengths / lengths.sum()
        needed = distinct(
            np.append(needed, pack(random.choice(pages, len(others), p=weights), others))
        )
        near, far, rare = (
            pages.repeat(random.poisson(share * LINKS * BATCH * weights))
            for share in (0.3, 0.55, 0.1)
        )
        local = pack(near, near - near % TOPIC + zipf(random, TOPIC, len(near), 0.6))
        parts = (
            local,
            swapped(local[random.random(len(local)) < 0.25]),
            pack(far, zipf(random, self.pages, len(far), 0.85) * 7_000_003 % self.pages),
            pack(rare, self.pages + zipf(random, OTHER_NAMES * self.pages, len(rare), 0.5)),
        )
        idle = distinct(np.concatenate(parts))
        sources, targets = unpack(idle)
        fits_a_rule = (sources % 100 + 30 == targets % 300) & (sources % 100 <= len(CONFIDENCES))
        idle = idle[~contains(needed, idle) & (sources != targets) & ~fits_a_rule]
        return np.sort(np.append(needed, random.permutation(idle)[: LINKS * BATCH - len(needed)]))

    def _abstracts(self, pages: Ints, true: Facts, candidates: Facts, links: Ints) -> bytes:
        random = self.random
        false = candidates.where(~contains(true.pairs, candidates.pairs))
        # Every page has an abstract, and half of the false candidates are in one.
        idle = np.concatenate(
            [
                pack(pages, random.integers(self.pages, size=BATCH)),
                links[random.random(len(links)) < MENTIONED_LINKS],
                false.pairs[random.random(len(false.pairs)) < 0.5],
            ]
        )
        cues = len(NAMES) + zipf(random, IDLE_CUES, len(idle), 0.9)
        misleading = random.random(len(idle)) < MISLEADING
        cues[misleading] = self.relations_of[self.classes[idle[misleading] >> 32], 0]
        said = Facts.joined(
            true.where(random.random(len(true.pairs)) < MENTIONED_FACTS),
            false.where(random.random(len(false.pairs)) < MISLEADING),
            Facts(cues, idle),
        )
        owners, named = (end.astype(int) for end in unpack(said.pairs))
        return self.language.abstracts(random, owners, said.relations, named)

    def _type_lines(self, pages: Ints) -> bytes:
        members, names = [], []
        for n in range(len(CONFIDENCES)):
            for name, is_member in (
                ("Source", pages % 100 == 1 + n),
                ("Target", pages % 300 == 31 + n),
            ):
                members.append(pages[is_member])
                names.append(_terms([f"{name}{n}"]).repeat(is_member.sum()))
        typed = self.random.permutation(pages)[: round(0.9 * BATCH)]
        broad = typed[: round(TYPES * BATCH) - len(typed) - sum(map(len, members))]
        names += [
            _terms([f"Class{n}" for n in range(CLASSES)])[self.classes[typed]],
            _terms([f"Broad{n % BROAD_CLASSES}" for n in range(CLASSES)])[self.classes[broad]],
        ]
        subjects = np.concatenate([*members, typed, broad])
        lines = glued(
            self.language.iris(subjects), f" <{TYPE}> ".encode(), np.concatenate(names), b" .\n"
        )
        return written(lines[np.argsort(subjects, kind="stable")])

    def _fact_lines(self, facts: Facts) -> bytes:
        subjects, values = (self.language.iris(end.astype(int)) for end in unpack(facts.pairs))
        return written(glued(subjects, b" ", _terms(NAMES)[facts.relations], b" ", values, b" .\n"))


def grow(folder: Path, percent: int, seed: int) -> Answers:
    """Write this percentage of the whole graph into a folder, and return the planted answers."""
    source = Encyclopedia(percent * PAGES_PER_PERCENT, seed)
    withheld = []
    triples = 0
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(igzip.open(folder / f"{name}.nt.gz", "wb", 1))
            for name in ("facts", "types", "links", "abstracts")
        }
        for first in range(0, source.pages, BATCH):
            for name, lines in source.batch(first):
                if name == "withheld":
                    withheld += lines.decode().splitlines()
                else:
                    files[name].write(lines)
                    triples += 0 if name == "abstracts" else lines.count(b"\n")
    # A fact that is withheld from among a subject's others counts against its rule.
    rules = {
        rule: confidence * (1 - WITHHELD_FACTS) for rule, confidence in planted_rules().items()
    }
    return Answers(triples, rules, withheld)
