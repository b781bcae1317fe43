"""Which properties give labels, and which of an IRI's labels is the best."""

import re
from functools import lru_cache
from typing import NamedTuple

from sparqlmine.terms.names import PREFIXES, RDFS, SKOS

LABEL_PREDICATES = (
    RDFS + "label",
    SKOS + "prefLabel",
    "http://schema.org/name",
    "https://schema.org/name",
    PREFIXES["foaf"] + "name",
    PREFIXES["dct"] + "title",
    "http://purl.org/dc/elements/1.1/title",
)
"""The label properties of the common vocabularies, best first."""

_LOCAL_NAMES = ("preflabel", "name", "label", "title")
# In these vocabularies, a title is "Dr" or "King", and a label is a record company.
_OTHER_MEANINGS = re.compile(r"dbpedia\.org/|xmlns\.com/foaf/|www\.w3\.org/2006/vcard/")


@lru_cache(1 << 16)
def label_rank(predicate: str, named: tuple[str, ...] = ()) -> int | None:
    """The predicate's place among the label properties, or None if it is not one.

    Those that the user `named` come first, then the common ones, and then any property of the
    graph's own vocabulary whose local name is one such as `name` or `title`.
    """
    listed = (*named, *LABEL_PREDICATES)
    if predicate in listed:
        return listed.index(predicate)
    local = re.split("[/#:]", predicate)[-1].lower()
    if local in _LOCAL_NAMES and not _OTHER_MEANINGS.search(predicate):
        return len(listed) + _LOCAL_NAMES.index(local)
    return None


def is_label(predicate: str, named: tuple[str, ...] = ()) -> bool:
    return label_rank(predicate, named) is not None


class LabelKind(NamedTuple):
    """The least kind is the best. Between labels of one kind, the text itself decides.

    A property that the user named wins over all others. After that the language decides: the
    wanted one, a regional form of it, no language or `mul`, English, then any other in
    alphabetical order. Then the property's rank.
    """

    fit: int
    language: str
    rank: int

    @classmethod
    def of(cls, predicate: str, language: str, wanted: str, named: tuple[str, ...]) -> "LabelKind":
        language, wanted = language.lower(), wanted.lower()
        main = language.partition("-")[0]
        preferences = (
            language == wanted,
            main == wanted.partition("-")[0],
            language in ("", "mul"),
            main == "en",
            True,
        )
        fit = preferences.index(True) + len(preferences) * (predicate not in named)
        return cls(fit, language, label_rank(predicate, named) or 0)
