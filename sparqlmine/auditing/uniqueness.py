"""At most one value for a subject, and at most one subject for a value."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, starmap
from math import gcd, inf, nan, prod

import numpy as np

from sparqlmine.auditing.checks import (
    DECLARED,
    Check,
    Suspect,
    beyond_chance,
    fault_chance,
    nearly_holds,
    share,
)
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.statements import Statements
from sparqlmine.graph.literals.forms import Form, read_form
from sparqlmine.results.record import DUPLICATE, WRONG
from sparqlmine.rules.constraint import Constraint
from sparqlmine.rules.rule import Atom, X, Z
from sparqlmine.runtime.arrays import Ints, contains, distinct, pack, swapped, unordered, unpack
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.literals import comparable
from sparqlmine.vocabularies import common, skos

_SHOWN = 4
_MOST_COPIES = 5
"""A value that more entities share is a placeholder or a category, and they are no duplicates."""
_CODE = re.compile(r"\S*[0-9]\S*|[A-Z]{2,}|\S+[@:/]\S+")


def _repeats(groups: Ints, values: Ints) -> Iterator[tuple[int, list[int]]]:
    """Each of the sorted groups that has several values, with those values."""
    found, starts, sizes = np.unique(groups, return_index=True, return_counts=True)
    for place in np.flatnonzero(sizes > 1):
        yield int(found[place]), values[starts[place] : starts[place] + sizes[place]].tolist()


def _listed(data: Statements, ids: list[int]) -> str:
    return ", ".join(sorted(map(data.name, ids[:_SHOWN]))) + ", …" * (len(ids) > _SHOWN)


def single_values(data: Statements) -> Iterator[Check]:
    """A property with texts in several languages may have one in each."""
    for p, keys in data.pairs.items():
        if p in common.MANY_VALUED and p not in data.ontology.functional:
            continue
        subjects, objects = unpack(keys)
        head, slots = [(X, p, Z), (Z, "!=", "?v")], pack(subjects, np.zeros_like(subjects))
        if objects.min() < len(data.literals):
            tags = [
                data.literals[value].language or "" if value < len(data.literals) else ""
                for value in objects.tolist()
            ]
            if len(set(tags)) > 1:
                head.append((f"lang({Z})", "=", "lang(?v)"))
                slots = pack(subjects, np.unique(tags, return_inverse=True)[1])
        found, sizes = np.unique(slots, return_counts=True)
        cases, broken = len(distinct(subjects)), len(distinct(found[sizes > 1] >> 32))
        declared = p in data.ontology.functional or p == skos.PREF_LABEL
        if declared or nearly_holds(cases, broken):
            # Several dates or numbers contradict each other more often than several entities do.
            prior = 0.15 if p in data.relations else 0.5
            chance = DECLARED if declared else fault_chance(cases, len(keys) - len(found), prior)
            reason = f"{share(cases - broken, cases)} have just one"
            reason += ", as the vocabulary demands" * declared
            constraint = Constraint.of([(X, p, "?v")], head, negated=True)
            suspects = _extra_values(data, p, slots, chance, reason)
            yield Check.of(constraint, cases, broken, f"At most one {data.name(p)}", suspects)


def _extra_values(
    data: Statements, p: str, slots: Ints, chance: float, counts: str
) -> Iterator[Suspect]:
    """Of a subject's values, the oddest stands for the conflict, and the others are its rivals."""
    order = np.argsort(slots, kind="stable")
    objects = unpack(data.pairs[p])[1]
    repeats = list(_repeats(slots[order], objects[order]))
    oddness = _oddness(data, objects) if repeats else float
    for slot, spellings in repeats:
        subject = slot >> 32
        values = list({comparable(data.terms[value]): value for value in spellings}.values())
        if len(values) == 1:  # such as 1.0 and 1.00, which a store holds as one
            continue
        reason = f"it has {len(values)} values for {data.name(p)} ({_listed(data, values)}); "
        oddest, *others = sorted(values, key=oddness, reverse=True)
        remedy = Remedy(rivals=tuple(data.fact(subject, p, value) for value in others))
        yield Suspect(WRONG, subject, p, oddest, chance, reason + counts, remedy)


def _oddness(data: Statements, objects: Ints) -> Callable[[int], float]:
    """How odd a value is among a property's: how far from their median, or else how rare."""

    def number(value: int) -> float:
        if value >= len(data.literals):
            return nan
        literal = data.literals[value]
        form, amount = read_form(literal.value, literal.datatype.value)
        return amount if form <= Form.NUMBER else nan

    sample = np.array([number(value) for value in objects[:: len(objects) // 1000 + 1].tolist()])
    if np.isfinite(sample).mean() > 0.9:
        median = float(np.nanmedian(sample))
        return lambda value: float(np.nan_to_num(abs(number(value) - median), nan=inf))
    uses = np.bincount(objects)
    return lambda value: -uses.item(value)


def identifying_values(data: Statements) -> Iterator[Check]:
    for p, keys in data.pairs.items():
        objects, subjects = unpack(np.sort(swapped(keys)))
        values, sizes = np.unique(objects, return_counts=True)
        cases = len(distinct(subjects))
        broken = len(distinct(subjects[np.repeat(sizes > 1, sizes)]))
        declared = p in data.ontology.inverse_functional
        if not declared and (p in common.MAY_BE_SHARED or not nearly_holds(cases, broken // 2)):
            continue
        is_entity = _are_entities(data, values, subjects)
        chance = fault_chance(len(values), (sizes > 1).sum(), 0.15 if is_entity else 0.6)
        as_code = 1.0 if declared or is_entity else _code_likeness(data, p, values, sizes)
        counts = f"{share((sizes == 1).sum(), len(values))} values belong to just one"
        key = _Key(data, p, DECLARED if declared else chance, as_code, counts)
        explain = key.shared_entity if is_entity else key.duplicates
        suspects = chain.from_iterable(starmap(explain, _repeats(objects, subjects)))
        constraint = Constraint.of([(X, p, "?v")], [(Z, p, "?v"), (Z, "!=", X)], negated=True)
        yield Check.of(constraint, cases, broken, f"No two share their {data.name(p)}", suspects)


def _are_entities(data: Statements, values: Ints, subjects: Ints) -> bool:
    """False for literals, and for IRIs that only identify their subjects in another data set."""

    def host(ids: Ints) -> str:
        return data.terms[int(ids[len(ids) // 2])].partition("//")[2].partition("/")[0]

    if values[0] < len(data.literals):
        return False
    return bool(data.is_described[values].mean() > 0.5) or host(values) == host(subjects)


def _code_likeness(data: Statements, p: str, values: Ints, sizes: Ints) -> float:
    """Near 1 for identifiers, and 0 for names and measures, which unrelated entities can share."""
    if values[0] >= len(data.literals):
        return 1.0
    literals = [data.literals[value] for value in values[values < len(data.literals)].tolist()]
    texts = [literal.value for literal in literals]
    if is_label(p) or np.mean([bool(_CODE.fullmatch(text)) for text in texts]) < 0.9:
        return 0.0
    forms = [read_form(literal.value, literal.datatype.value) for literal in literals]
    if sum(form < Form.NUMBER or n % 1 > 0 for form, n in forms) > len(forms) / 10:
        return 0.0
    if numbers := [n for form, n in forms if form == Form.NUMBER]:
        # Numbers that identify are serial, or all of one length. Close ones show a crowded range.
        gaps = np.diff(np.unique(numbers))
        is_serial = gaps.sum() < 3 * len(numbers)
        if not is_serial and np.bincount(list(map(len, texts))).max() < 0.95 * len(texts):
            return 0.0
        expected = float(np.sum(gaps <= gcd(*map(int, gaps)))) / 2
    else:
        width = min(int(np.median(list(map(len, texts)))), 40)
        space = prod(len({text[at : at + 1] for text in texts}) for at in range(width))
        expected = len(texts) ** 2 / 2 / space
    return beyond_chance(int((sizes > 1).sum()), expected)


@dataclass(frozen=True)
class _Key:
    """A property whose values nearly always belong to one subject. It judges those that do not."""

    data: Statements
    predicate: str
    chance: float
    """That a shared value is a fault, if the values are identifiers."""
    code_likeness: float
    counts: str
    """In words, how well the constraint holds."""

    def shared_entity(self, value: int, owners: list[int]) -> Iterator[Suspect]:
        data, p = self.data, self.predicate
        reason = f"{data.name(value)} is the value of {data.name(p)} for {len(owners):,} "
        reason += f"({_listed(data, owners)}); {self.counts}"
        remedy = Remedy(rivals=self._facts(owners[:-1], value))
        yield Suspect(WRONG, owners[-1], p, value, self.chance, reason, remedy)

    def duplicates(self, value: int, owners: list[int]) -> Iterator[Suspect]:
        """Two that share a name are duplicates only if their other values agree too."""
        data, p, (first, *others) = self.data, self.predicate, owners
        shared = f"the {data.name(p)} {data.name(value)}"
        if len(owners) > _MOST_COPIES:
            reason = f"{len(owners):,} entities have {shared}; {self.counts}"
            chance = self.chance * self.code_likeness / 2
            remedy = Remedy(alike=self._facts(others, value))
            yield Suspect(WRONG, first, p, value, chance, reason, remedy)
            return
        for other in others:
            if self._are_joined(first, other):
                continue
            both = [
                not set(mine).isdisjoint(data.values(other, q))
                for q in data.pairs
                if q != p and (mine := data.values(first, q)) and data.values(other, q)
            ]
            alike = (sum(both) / (len(both) + 1)) ** 2
            reason = f"both have {shared}"
            if both:
                reason += f", and agree on {share(sum(both), len(both))} other properties"
            chance = self.chance * max(self.code_likeness, alike)
            remedy = Remedy(rivals=self._facts([first, other], value))
            yield Suspect(DUPLICATE, first, p, other, chance, f"{reason}; {self.counts}", remedy)

    def _facts(self, owners: list[int], value: int) -> tuple[Atom, ...]:
        return tuple(self.data.fact(owner, self.predicate, value) for owner in owners)

    def _are_joined(self, first: int, second: int) -> bool:
        """Then the graph already says how they differ, or that they are the same."""
        pair = unordered(np.array([first << 32 | second]))
        return bool(contains(self.data.joined_pairs, pair).item())
