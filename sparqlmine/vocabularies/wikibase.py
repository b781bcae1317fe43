"""What a Wikibase means by its RDF, on Wikidata's host or on any other."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from sparqlmine.runtime.arrays import chained, unpack
from sparqlmine.sources.triples import Catalogue
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.names import PREFIXES, RDF
from sparqlmine.terms.scope import Patterns
from sparqlmine.vocabularies.presets import Preset, shipped_presets

_ONTOLOGY = PREFIXES["wikibase"]
DIRECT_CLAIM = _ONTOLOGY + "directClaim"
TIME_VALUE, TIME_PRECISION = _ONTOLOGY + "timeValue", _ONTOLOGY + "timePrecision"
ITEM = re.compile(r".*/entity/(Q[0-9]+)")
DIRECT_PROPERTY = re.compile(r"(.*)/prop/direct/(P[0-9]+)")
_RANK, _DEPRECATED = _ONTOLOGY + "rank", _ONTOLOGY + "DeprecatedRank"
_UNKNOWN_VALUE = "/.well-known/genid/"
_ROLES = {"instance of": "type-predicate", "subclass of": "subclass-predicate"}
"""Each Wikibase numbers its properties itself, so these two are known by their labels."""
DIGITS_BY_PRECISION = {8: 3, 9: 4, 10: 7}
"""How much of a date's text holds for a decade, a year and a month. Of a century, none does."""
FULL_PRECISION = 11


def preset_for(catalogue: Catalogue) -> Preset | None:
    """The preset for a Wikibase on another host than Wikidata's, if the graph is one."""
    if DIRECT_CLAIM not in catalogue.census():
        return None
    claims = dict(catalogue.part([DIRECT_CLAIM]).pairs(DIRECT_CLAIM))
    hosts = Counter(found[1] for found in map(DIRECT_PROPERTY.fullmatch, claims.values()) if found)
    if (
        not hosts
        or f"{(host := max(sorted(hosts), key=hosts.__getitem__))}/entity/" == PREFIXES["wd"]
    ):
        return None
    facts, items = (Patterns(namespaces=(host + end,)) for end in ("/prop/direct/", "/entity/Q"))
    labels = sorted(catalogue.labels(claims).items())
    roles = {_ROLES[text.lower()]: claims[iri] for iri, text in labels if text.lower() in _ROLES}
    wikidata = shipped_presets()["wikidata"]
    return replace(
        wikidata,
        name="wikibase",
        description=f"the direct facts between the items of {host}; no statement nodes",
        lists={
            **wikidata.lists,
            "relations": facts,
            "heads": facts,
            "entities": items,
            "classes": items,
        },
        iris={"label-source": DIRECT_CLAIM, **roles},
    )


def _sibling(relation: str, kind: str) -> str:
    """The IRI of the same property in another of its forms, such as `statement/`."""
    return relation.replace("/prop/direct/", f"/prop/{kind}")


class Claims:
    """What the statements of one direct property say beyond its facts."""

    def __init__(self, catalogue: Catalogue, relation: str) -> None:
        self._catalogue = catalogue
        self._relation = relation
        self._is_direct = bool(DIRECT_PROPERTY.fullmatch(relation))

    def without_value(self) -> set[str]:
        """The items that are stated to have no value."""
        if not self._is_direct or RDF + "type" not in self._catalogue.census():
            return set()
        return set(self._catalogue.instances(_sibling(self._relation, "novalue/")))

    def with_unknown_value(self) -> set[str]:
        """The items that are stated to have a value that nobody knows."""
        if not self._is_direct:
            return set()
        triples = self._catalogue.part([self._relation])
        pairs = triples.of(self._relation)
        host = self._relation.partition("/prop/direct/")[0]
        is_unknown = triples.matching(Patterns(namespaces=(BLANK, host + _UNKNOWN_VALUE)))
        return {subject for subject, _ in triples.named(pairs[is_unknown[unpack(pairs)[1]]])}

    def deprecated(self) -> set[tuple[str, str]]:
        """The subjects and values of the statements that are known to be false."""
        if not self._is_direct or _RANK not in self._catalogue.census():
            return set()
        claim, value = (_sibling(self._relation, kind) for kind in ("", "statement/"))
        triples = self._catalogue.part([claim, value, _RANK])
        statements, ranks = unpack(triples.of(_RANK))
        deprecated = set(statements[ranks == triples.terms.find(_DEPRECATED)].tolist())
        claims = triples.of(claim)
        chosen = (
            claims[[one in deprecated for one in unpack(claims)[1].tolist()]]
            if deprecated
            else claims[:0]
        )
        return set(triples.named(chained(chosen, triples.of(value))))

    def value_nodes(self) -> Iterable[tuple[str, str]]:
        """Each item beside a node that holds one of its values in full, with a date's precision."""
        claim, value = (_sibling(self._relation, kind) for kind in ("", "statement/value/"))
        if not self._is_direct or value not in self._catalogue.census():
            return ()
        triples = self._catalogue.part([claim, value])
        return triples.named(chained(triples.of(claim), triples.of(value)))
