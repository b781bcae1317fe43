"""Presets: ready-made scopes for well-known graphs, such as DBpedia and Wikidata."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.sources.database import DatabaseCatalogue
from sparqlmine.sources.files.data_file import open_text
from sparqlmine.sources.triples import Catalogue, Tally
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Patterns, Scope

_LISTS = (
    "family",
    "editions",
    "relations",
    "heads",
    "classes",
    "entities",
    "exclude-relations",
    "exclude-entities",
)
_IRIS = ("link-predicate", "type-predicate", "subclass-predicate", "label-source")
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Preset:
    name: str
    description: str
    lists: Mapping[str, Patterns]
    iris: Mapping[str, str]

    @classmethod
    def parse(cls, name: str, text: str) -> "Preset":
        try:
            values: dict[str, Any] = tomllib.loads(text)
            if unknown := values.keys() - {"description", *_LISTS, *_IRIS}:
                raise ValueError(f"there is no key {min(unknown)!r}")
            if any(isinstance(values[key], list) != (key in _LISTS) for key in values):
                raise ValueError(f"only {', '.join(_LISTS)} take lists, and they must")
            lists = {key: Patterns.parse(_expanded(values.get(key, ())), Names()) for key in _LISTS}
            iris = {key: Names().iri(str(values[key])) for key in _IRIS if key in values}
        except ValueError as error:
            raise SparqlmineError(f"The preset {name}: {error}. Mend the file.") from None
        return cls(name, str(values.get("description", "")), lists, iris)

    def suits(self, scope: Scope, census: Mapping[str, Tally]) -> bool:
        sizes = {
            predicate: tally.between_iris
            for predicate, tally in census.items()
            if scope.is_read(predicate)
            and predicate not in scope.reserved
            and predicate not in self.lists["exclude-relations"]
        }
        family = self.lists["family"] | self.lists["editions"]
        ours = sum(size for predicate, size in sizes.items() if predicate in family)
        has_head = any(size and p in self.lists["heads"] for p, size in sizes.items())
        return has_head and ours >= _NEARLY_ALL * sum(sizes.values())

    def applied_to(
        self, asked: Scope, chosen_roles: frozenset[str], catalogue: Catalogue | None = None
    ) -> Scope:
        """The user's scope with this preset added. What the user included or named stays in.

        With a catalogue, the patterns of editions that the graph lacks are left out.
        """
        lists, wanted = self.lists, asked.include
        roles = {key.replace("-", "_"): iri for key, iri in self.iris.items()}
        scope = replace(
            asked,
            **{role: iri for role, iri in roles.items() if role not in chosen_roles},  # type: ignore[arg-type]
            preset=self.name,
            only_relations=Patterns() if wanted else lists["relations"],
            only_heads=Patterns() if wanted else lists["heads"],
            only_classes=lists["classes"] and lists["classes"] | wanted,
            only_entities=lists["entities"],
            unwanted_relations=lists["exclude-relations"],
            unwanted_entities=lists["exclude-entities"].apart_from(wanted),
            editions=lists["editions"].namespaces,
        )
        if catalogue is None or not scope.editions:
            return scope
        return scope.for_editions(_editions_in(catalogue, scope.editions))


def _editions_in(catalogue: Catalogue, editions: Sequence[str]) -> Sequence[str]:
    if isinstance(catalogue, DatabaseCatalogue):
        return catalogue.namespaces_of_subjects(editions)
    triples = catalogue.part(())
    return [one for one in editions if triples.matching(Patterns(namespaces=(one,))).any()]


def _expanded(texts: Iterable[object]) -> Iterator[str]:
    """`a{b,c}d` stands for `abd` and `acd`, as in a shell. No IRI holds a brace."""
    for text in texts:
        parts = re.split(r"\{([^{}]*)\}", str(text))
        choices = [part.split(",") if place % 2 else [part] for place, part in enumerate(parts)]
        yield from map("".join, product(*choices))


@cache
def shipped_presets() -> dict[str, Preset]:
    found = {f.name.removesuffix(".toml"): f for f in files("sparqlmine.vocabularies").iterdir()}
    names = sorted(name for name, file in found.items() if file.name.endswith(".toml"))
    return {name: Preset.parse(name, found[name].read_text("utf-8")) for name in names}


def presets_for(wanted: str) -> list[Preset]:
    """The presets among which to choose: for `auto` all, for `none` none, else the one named."""
    shipped = shipped_presets()
    if wanted in ("auto", "none", *shipped):
        return [preset for name, preset in shipped.items() if wanted in ("auto", name)]
    if not wanted.endswith(".toml"):
        raise UsageError(
            f"There is no preset {wanted!r}. "
            f"Choose auto, none, {', '.join(shipped)} or a .toml file."
        )
    with open_text(Path(wanted)) as text:
        return [Preset.parse(Path(wanted).stem, text.read())]
