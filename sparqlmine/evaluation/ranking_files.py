"""Saves rankings for others to check: as JSON lines, or for AnyBURL's evaluation."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from sparqlmine.evaluation.ranking import Query, Ranked
from sparqlmine.terms.names import Names


def _triples(
    ranked: Mapping[Query, Ranked], terms: list[str], names: Names
) -> Iterator[tuple[list[str], list[tuple[float, list[Any]]]]]:
    """Each test triple, with the rank and the candidates for its subject and for its object."""
    written = [names.as_in_table(iri) for iri in terms]

    def side(query: Query) -> tuple[float, list[Any]]:
        rank, entities, scores = ranked[query]
        candidates = [written[entity] for entity in entities.tolist()]
        return rank, list(zip(candidates, scores.tolist(), strict=True))

    for relation, backward, subject, value in ranked:
        if not backward:
            triple = [written[subject], names.as_in_table(relation), written[value]]
            for_subject = side((relation, True, value, subject))
            for_object = side((relation, False, subject, value))
            yield triple, [for_subject, for_object]


def as_json(ranked: Mapping[Query, Ranked], terms: list[str], names: Names) -> Iterator[str]:
    """A line of JSON for each query, with its triple, its rank and its best candidates."""
    for triple, sides in _triples(ranked, terms, names):
        for sought, (rank, candidates) in zip(("subject", "object"), sides, strict=True):
            row = {"triple": triple, "sought": sought, "rank": rank, "candidates": candidates}
            yield json.dumps(row, ensure_ascii=False) + "\n"


def as_anyburl(ranked: Mapping[Query, Ranked], terms: list[str], names: Names) -> Iterator[str]:
    """Three lines for each test triple: itself, its best subjects and its best objects."""
    for triple, sides in _triples(ranked, terms, names):
        yield " ".join(triple) + "\n"
        for title, (_, candidates) in zip(("Heads", "Tails"), sides, strict=True):
            yield f"{title}: " + "".join(f"{name}\t{score}\t" for name, score in candidates) + "\n"
