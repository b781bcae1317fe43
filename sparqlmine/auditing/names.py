"""Faults that show in names and texts alone: placeholders, and one name under two IRIs."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from sparqlmine.auditing.checks import Check, Suspect, share
from sparqlmine.auditing.remedies import SAME_AS, Remedy
from sparqlmine.auditing.statements import Statements
from sparqlmine.results.record import DUPLICATE, WRONG
from sparqlmine.runtime.arrays import contains, distinct, flags_at, unpack

_PLACEHOLDER = re.compile(r"(?i:todo|tbd|fixme|n/a|x{3,}|lorem ipsum.*)|null|undefined|NaN|\?+")
_PLACEHOLDER_CHANCE = 0.85
_MOST_PLACEHOLDERS = 0.5
"""A value that more of a property's facts have is a code of the graph's own."""
_SEPARATORS = re.compile(r"[\s,_'\u2019]+|(?<=[^\W\d])(?:\.|-(?=[^\W\d]))")
"""The marks that do not change a name. A sign after it does, as in CD4-, and so does a number's."""
_SAME_NAME_CHANCE = 0.7
_SHORTEST_NAME = 5


def placeholders(data: Statements) -> Iterator[Check]:
    """A value such as TODO. All facts of a property with the same one make one finding."""
    texts = (literal.value.strip() for literal in data.literals)
    values = np.flatnonzero([bool(_PLACEHOLDER.fullmatch(text)) for text in texts])
    for p, pairs in data.pairs.items():
        subjects, objects = unpack(pairs)
        for value in distinct(objects[contains(values, objects)]).tolist():
            first, *others = subjects[objects == value].tolist()
            if len(others) + 1 <= _MOST_PLACEHOLDERS * len(pairs):
                counts = share(len(others) + 1, len(pairs))
                reason = (
                    f"it looks like a placeholder, and stands in {counts} values of {data.name(p)}"
                )
                remedy = Remedy(alike=tuple(data.fact(other, p, value) for other in others))
                yield Check(
                    None, [Suspect(WRONG, first, p, value, _PLACEHOLDER_CHANCE, reason, remedy)]
                )


def same_names(data: Statements) -> Iterator[Check]:
    """Two entities whose names differ only in punctuation, and that no fact joins."""
    pairs = data.joined_pairs
    is_entity = (
        data.is_described | flags_at(np.concatenate(unpack(pairs)), data.size)
    ) & ~data.is_blank
    entities = np.flatnonzero(is_entity)
    iris = list(data.terms.take(entities))
    labels = data.graph.labels(iris)
    by_words: dict[str, dict[str, int]] = defaultdict(dict)
    for entity, iri in zip(entities.tolist(), iris, strict=True):
        name = labels.get(iri) or data.graph.names.label(iri)
        words = " ".join(_SEPARATORS.sub(" ", name).split())
        if len(words) >= _SHORTEST_NAME:
            namespace = iri[: max(iri.rfind("/"), iri.rfind("#"))]
            by_words[f"{namespace} {words}"].setdefault(name, entity)
    for spellings in by_words.values():
        (name, first), *others = spellings.items()
        for other_name, other in others:
            if not contains(pairs, np.array([first << 32 | other])).item():
                reason = f"their names, “{name}” and “{other_name}”, differ only in punctuation"
                yield Check(
                    None, [Suspect(DUPLICATE, first, SAME_AS, other, _SAME_NAME_CHANCE, reason)]
                )
