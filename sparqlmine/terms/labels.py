"""Chooses one label for each IRI."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from sparqlmine.terms.names import RDFS, SKOS
from sparqlmine.terms.scope import Patterns

LABEL_PREDICATES = (
    RDFS + "label",
    SKOS + "prefLabel",
    "http://schema.org/name",
    "https://schema.org/name",
)


class LabelChoice:
    """Keeps the best label offered for each IRI, whatever the order of the offers.

    The language decides first: the wanted one, a regional form of it, no language or `mul`,
    English, then any other in alphabetical order. Then the predicate, then the text itself.
    """

    def __init__(self, language: str) -> None:
        self._language = language.lower()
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
        offered = (preferences.index(True), language, LABEL_PREDICATES.index(predicate), text)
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
