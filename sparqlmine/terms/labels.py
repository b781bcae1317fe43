"""Chooses one label for each IRI."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from sparqlmine.terms.names import PREFIXES, RDFS, SKOS
from sparqlmine.terms.scope import Patterns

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


class LabelChoice:
    """Keeps the best label offered for each IRI, whatever the order of the offers.

    A property that the user named wins over all others. After that the language decides: the
    wanted one, a regional form of it, no language or `mul`, English, then any other in
    alphabetical order. Then the property's rank, then the text itself.
    """

    def __init__(self, language: str, named: Sequence[str] = ()) -> None:
        self._language, self._named = language.lower(), tuple(named)
        self.languages: Counter[str] = Counter()
        """How many labels were offered in each language."""
        self._best: dict[str, tuple[int, str, int, str]] = {}

    def offer(self, iri: str, predicate: str, text: str, language: str) -> None:
        if not text.strip():
            return
        language = language.lower()
        self.languages[language] += 1
        main = language.partition("-")[0]
        preferences = (
            language == self._language,
            main == self._language.partition("-")[0],
            language in ("", "mul"),
            main == "en",
            True,
        )
        fit = preferences.index(True) + len(preferences) * (predicate not in self._named)
        offered = (fit, language, label_rank(predicate, self._named) or 0, text)
        self._best[iri] = min(offered, self._best.get(iri, offered))

    def saved(self) -> dict[str, Any]:
        return {"languages": self.languages, "best": self._best}

    @classmethod
    def restored(cls, language: str, saved: dict[str, Any]) -> "LabelChoice":
        choice = cls(language)
        choice.languages.update(saved["languages"])
        choice._best = {iri: tuple(best) for iri, best in saved["best"].items()}
        return choice

    def forget(self, iris: Patterns) -> None:
        for iri in [iri for iri in self._best if iri in iris] if iris else ():
            del self._best[iri]

    def of(self, iris: Iterable[str]) -> dict[str, str]:
        return {iri: self._best[iri][-1] for iri in iris if iri in self._best}

    def namesakes(self, iris: Iterable[str]) -> set[str]:
        """Those of the IRIs whose label, in its language, is also that of another."""
        own = {iri: self._best[iri][1::2] for iri in iris if iri in self._best}
        wanted = set(own.values())
        uses = Counter(label for best in self._best.values() if (label := best[1::2]) in wanted)
        return {iri for iri, label in own.items() if uses[label] > 1}
