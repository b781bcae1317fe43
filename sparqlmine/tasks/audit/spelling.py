"""Misspelt IRIs: of properties, of their namespaces, and of numbered entities."""

import re
from collections import Counter
from collections.abc import Iterator

from sparqlmine.arrays import contains, unpack
from sparqlmine.predictions.record import WRONG
from sparqlmine.tasks.audit.checks import DECLARED, Check, Suspect, fault_chance, share
from sparqlmine.tasks.audit.statements import Statements
from sparqlmine.terms.names import OWL, PREFIXES, RDF, RDFS, SKOS

_WELL_KNOWN = (RDF, RDFS, OWL, SKOS, PREFIXES["foaf"], PREFIXES["dct"])
_NUMBERED = re.compile(r"(.*[^A-Za-z0-9])([0-9oOlI]+)/?")
_FEWEST_NUMBERED = 5
_AS_DIGITS = str.maketrans("oOlI", "0011")


def is_misspelling(text: str, usual: str) -> bool:
    """Whether they differ in one letter or in the order of two neighbours, and in no digit."""
    if abs(len(text) - len(usual)) > 1:
        return False
    for _ in range(2):  # drops the common start, and then the common end
        pairs = enumerate(zip(text, usual, strict=False))
        same = next((at for at, (a, b) in pairs if a != b), min(len(text), len(usual)))
        text, usual = text[same:][::-1], usual[same:][::-1]
    is_small = max(len(text), len(usual)) <= 1 or (len(text) == 2 and text == usual[::-1])
    return is_small and not re.search("[0-9]", text + usual)


def misspelt_properties(data: Statements) -> Iterator[Check]:
    """A namespace that is nearly a well-known one, or a rare property nearly like a common one."""
    for p, keys in data.pairs.items():
        local, subjects = re.split("[/#:]", p)[-1], unpack(keys)[0]
        space, chance = p.removesuffix(local), DECLARED
        near = [one + local for one in _WELL_KNOWN if one != space and is_misspelling(space, one)]
        near += [PREFIXES[space[:-1]] + local] if space[:-1] in PREFIXES else []
        if not near and len(local) > 4:
            common = (q for q, own in data.pairs.items() if len(own) >= 10 * len(keys))
            near = [q for q in common if is_misspelling(p.lower(), q.lower())]
            # Those who use the misspelt property lack the right one.
            near = [q for q in near if not contains(unpack(data.pairs[q])[0], subjects).any()]
            chance = fault_chance(len(data.pairs[near[0]]), len(keys), 0.3) if near else 0
        if near:
            subject, value = divmod(int(keys[0]), 1 << 32)
            reason = f"<{p}>, in {len(keys):,} of the facts, looks like a misspelling"
            yield Check(
                None, [Suspect(WRONG, subject, p, value, chance, reason, f"use <{near[0]}>")]
            )


def misspelt_identifiers(data: Statements) -> Iterator[Check]:
    """Among IRIs that differ only in a number, one with a letter that looks like a digit."""
    parts = {
        at: found for at, term in enumerate(data.terms) if (found := _NUMBERED.fullmatch(term))
    }
    stems = Counter(found[1] for found in parts.values() if found[2].isdigit())
    for entity, found in parts.items():
        stem, end = found.groups()
        if end.isdigit() or stems[stem] < _FEWEST_NUMBERED or entity < len(data.literals):
            continue
        series = len(data.terms.starting_with(stem))
        reason = f"<{data.terms[entity]}> ends in “{end}”, where {share(stems[stem], series)} IRIs "
        reason += "with the same start end in a number"
        meant, chance = (
            f"write <{stem}{end.translate(_AS_DIGITS)}>",
            fault_chance(series, series - stems[stem]),
        )
        for p, keys in data.pairs.items():
            subjects, objects = unpack(keys)
            for key in keys[(subjects == entity) | (objects == entity)][:1].tolist():
                subject, value = divmod(key, 1 << 32)
                yield Check(None, [Suspect(WRONG, subject, p, value, chance, reason, meant)])
