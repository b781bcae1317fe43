"""Misspelt IRIs: of datatypes, namespaces, properties and numbered entities.

Each misspelling is one finding, whose remedy mends every triple that has it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from sparqlmine.auditing.checks import DECLARED, Check, Suspect, fault_chance, share
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.statements import Statements
from sparqlmine.results.record import WRONG
from sparqlmine.runtime.arrays import contains, unpack
from sparqlmine.terms.datatypes import DATATYPES, is_valid
from sparqlmine.terms.literals import literal_with
from sparqlmine.terms.names import OWL, PREFIXES, RDF, RDFS, SKOS, XSD
from sparqlmine.vocabularies import common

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


def misspelt_datatypes(data: Statements) -> Iterator[Check]:
    """A datatype that claims to be of XML Schema, which has no such one."""
    values_of = defaultdict(list)
    for value, literal in enumerate(data.literals):
        values_of[literal.datatype.value].append(value)
    for datatype, values in values_of.items():
        is_near = "XMLSchema" in datatype or datatype.startswith(("xsd:", "xs:"))
        if not is_near or datatype in DATATYPES:
            continue
        has_it = data.flags(np.array(values))
        facts = [
            (key >> 32, p, key & 0xFFFFFFFF)
            for p, keys in data.pairs.items()
            for key in keys[has_it[unpack(keys)[1]]].tolist()
        ]
        if facts:
            reason = f"there is no datatype <{datatype}>, which {len(facts):,} values have"
            remedy = _retyping(data, datatype, facts)
            yield Check(None, [Suspect(WRONG, *facts[0], DECLARED, reason, remedy)])


def _retyping(data: Statements, datatype: str, facts: list[tuple[int, str, int]]) -> Remedy:
    """Gives the facts the datatype with the most similar name, among those that suit most."""
    stated = [data.fact(*fact) for fact in facts]
    texts = [data.literals[value].value for _, _, value in facts]
    names = {known.removeprefix(XSD).lower(): known for known in DATATYPES}
    for name in get_close_matches(_split(datatype)[1].lower(), names):
        meant = names[name]
        if sum(is_valid(text, meant) for text in texts) > len(texts) / 2:
            replacements = tuple(
                (fact, fact._replace(object=literal_with(text, f"^^<{meant}>")))
                for fact, text in zip(stated, texts, strict=True)
            )
            words = f"use the datatype {data.graph.names.short(meant)}"
            return Remedy(words, replacements, alike=tuple(stated[1:]))
    return Remedy(alike=tuple(stated[1:]), is_informative=True)


def misspelt_namespaces(data: Statements) -> Iterator[Check]:
    """A namespace of properties that is nearly a well-known one, or that is only its prefix."""
    properties_in = defaultdict(list)
    for p in data.pairs:
        properties_in[_split(p)[0]].append(p)
    for space, properties in properties_in.items():
        if meant := _meant_namespace(space):
            terms = [data.terms[term] for term in data.terms.starting_with(space)]
            iris = (iri for iri in (*properties, *terms) if _split(iri)[0] == space)
            renamings = {iri: meant + iri.removeprefix(space) for iri in iris}
            uses = sum(len(data.pairs[p]) for p in properties)
            reason = f"the namespace <{space}>, in {uses:,} of the facts, looks like a misspelling"
            remedy = Remedy(f"use <{meant}>", renamings=renamings, is_informative=True)
            subject, value = divmod(data.pairs[properties[0]].item(0), 1 << 32)
            suspect = Suspect(WRONG, subject, properties[0], value, DECLARED, reason, remedy)
            yield Check(None, [suspect])


def _meant_namespace(space: str) -> str:
    near = (known for known in _WELL_KNOWN if known != space and is_misspelling(space, known))
    return next(near, PREFIXES.get(space[:-1], ""))


def _split(iri: str) -> tuple[str, str]:
    """An IRI's namespace and its local name."""
    local = re.split("[/#:]", iri)[-1]
    return iri.removesuffix(local), local


def undefined_properties(data: Statements) -> Iterator[Check]:
    """A property that a well-known vocabulary lacks, but nearly has. One use is enough."""
    for p, keys in data.pairs.items():
        if meant := _meant_property(p):
            reason = f"<{p}>, in {len(keys):,} of the facts, is no term of its vocabulary"
            remedy = Remedy(f"use <{meant}>", renamings={p: meant}, is_informative=True)
            subject, value = divmod(keys.item(0), 1 << 32)
            yield Check(None, [Suspect(WRONG, subject, p, value, DECLARED, reason, remedy)])


def _meant_property(iri: str) -> str:
    for space in common.CLOSED_NAMESPACES:
        if iri.startswith(space) and common.is_undefined(iri):
            terms = {term.lower(): term for term in sorted(common.terms_of(space))}
            close = get_close_matches(iri.removeprefix(space).lower(), terms, 1, cutoff=0.8)
            return space + terms[close[0]] if close else ""
        # The namespace may lack its last mark, so that it runs into the name.
        if iri.startswith(space[:-1]) and iri[len(space) - 1 :] in common.terms_of(space):
            return space + iri[len(space) - 1 :]
    return ""


def misspelt_properties(data: Statements) -> Iterator[Check]:
    """A rare property nearly like a common one, which its subjects lack."""
    for p, keys in data.pairs.items():
        space, local = _split(p)
        if len(local) <= 4 or _meant_namespace(space) or _meant_property(p):
            continue
        subjects, objects = unpack(keys)
        for usual, usual_keys in data.pairs.items():
            if len(usual_keys) < 10 * len(keys) or not is_misspelling(p.lower(), usual.lower()):
                continue
            if contains(unpack(usual_keys)[0], subjects).any():
                continue
            facts = [data.fact(s, p, o) for s, o in zip(subjects, objects, strict=True)]
            replacements = tuple((fact, fact._replace(predicate=usual)) for fact in facts)
            remedy = Remedy(f"use <{usual}>", replacements, alike=tuple(facts[1:]))
            reason = f"<{p}>, in {len(keys):,} of the facts, looks like a misspelling"
            chance = fault_chance(len(usual_keys), len(keys), 0.3)
            suspect = Suspect(WRONG, subjects.item(0), p, objects.item(0), chance, reason, remedy)
            yield Check(None, [suspect])
            break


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
        iri = data.terms[entity]
        meant = stem + end.translate(_AS_DIGITS) + iri[found.end(2) :]
        series = len(data.terms.starting_with(stem))
        reason = f"<{iri}> ends in “{end}”, where {share(stems[stem], series)} IRIs "
        reason += "with the same start end in a number"
        chance = fault_chance(series, series - stems[stem])
        remedy = Remedy(f"write <{meant}>", renamings={iri: meant})
        for p, keys in data.pairs.items():
            subjects, objects = unpack(keys)
            if mentions := keys[(subjects == entity) | (objects == entity)].tolist():
                subject, value = divmod(mentions[0], 1 << 32)
                yield Check(None, [Suspect(WRONG, subject, p, value, chance, reason, remedy)])
                break
