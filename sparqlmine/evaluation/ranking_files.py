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
    for relation, backward, subject, value in ranked:
        if not backward:
            sides = ranked[relation, True, value, subject], ranked[relation, False, subject, value]
            yield (
                [written[subject], names.as_in_table(relation), written[value]],
                [
                    (rank, [(written[e], s) for e, s in zip(es.tolist(), ss.tolist(), strict=True)])
                    for rank, es, ss in sides
                ],
            )


def as_json(ranked: Mapping[Query, Ranked], terms: list[str], names: Names) -> Iterator[str]:
    for triple, sides in _triples(ranked, terms, names):
        for sought, (rank, candidates) in zip(("subject", "object"), sides, strict=True):
            row = {"triple": triple, "sought": sought, "rank": rank, "candidates": candidates}
            yield json.dumps(row, ensure_ascii=False) + "\n"


def as_anyburl(ranked: Mapping[Query, Ranked], terms: list[str], names: Names) -> Iterator[str]:
    for triple, sides in _triples(ranked, terms, names):
        yield " ".join(triple) + "\n"
        for title, (_, candidates) in zip(("Heads", "Tails"), sides, strict=True):
            yield f"{title}: " + "".join(f"{name}\t{score}\t" for name, score in candidates) + "\n"
