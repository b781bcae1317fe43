"""Scores any given triples, whether a rule concludes them, none does, or the graph states them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from sparqlmine.features.similar import SimilarityFeatures
from sparqlmine.model.examples import hiding_rounds
from sparqlmine.model.folds import Unit
from sparqlmine.model.model import Model
from sparqlmine.results.conclusions import FORMULAS, Conclusions, Scored
from sparqlmine.results.remarks import NO_REMARK, Explanation, RemarkColumn, have_quotations
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.runtime.arrays import Floats, Ints, contains, distinct, draw_seed, joined, unpack
from sparqlmine.runtime.parallel import run_tasks

_BY_FORMULA = ("noisy-or", "max")
_LEAST_SHARE_TOLD = 0.01
"""A smaller share of similar entities is not worth giving as a reason."""


class _Piece(NamedTuple):
    """Triples of one relation that were scored on the same graph."""

    triples: Conclusions
    confidence: Floats


def score_given(
    model: Model, wanted: Mapping[str, Ints], seed: int, jobs: int
) -> dict[str, Scored]:
    """Score each relation's sorted pairs. No confidence depends on which others are asked.

    A stated triple would be its own evidence. So it is scored as in training, on the graph without
    the tenth of the facts that it lies in.
    """
    evidence = model.features.evidence
    pieces: dict[str, list[_Piece]] = defaultdict(list)

    def score(by: Model, chosen: Mapping[str, Ints]) -> None:
        scored = run_tasks(
            lambda relation: _unstated(by, relation, chosen[relation]),
            list(chosen),
            jobs,
            "Scoring triples",
        )
        for relation, piece in zip(chosen, scored, strict=True):
            pieces[relation].append(piece)

    score(model, _chosen(wanted, evidence.edges.facts, among=False))
    stated = _chosen(wanted, evidence.edges.facts, among=True)
    if stated:
        rounds = hiding_rounds(evidence, Unit.FACT, draw_seed(seed, "given"), also_alone=False)
        for hiding in rounds:
            if hidden := _chosen(stated, hiding.hidden, among=True):
                score(model.without(hiding.hidden, hidden), hidden)
    return {
        relation: _combined(model, relation, pairs, pieces[relation])
        for relation, pairs in wanted.items()
    }


def with_explanations(model: Model, scored: Scored) -> Scored:
    """Add a reason for each triple that no rule concludes and no text suggests."""
    return scored._replace(remarks=partial(_remarks, model, scored))


def _chosen(
    wanted: Mapping[str, Ints], facts: Mapping[str, Ints], *, among: bool
) -> dict[str, Ints]:
    """The wanted pairs that are among the facts, or that are not, for each relation with any."""
    chosen = {
        relation: pairs[contains(facts[relation], pairs) == among]
        for relation, pairs in wanted.items()
    }
    return {relation: pairs for relation, pairs in chosen.items() if len(pairs)}


def _unstated(model: Model, relation: str, pairs: Ints) -> _Piece:
    """The triples with the rules that conclude them, and their confidences."""
    edges = model.features.evidence.edges
    if relation not in edges.facts:  # all of its facts are hidden
        return _Piece(Conclusions(relation, pairs), np.zeros(len(pairs)))
    rivals = model.candidates.rivals_of(relation, pairs)
    triples = rivals.only(contains(pairs, rivals.pairs)).including(pairs)
    if model.scorer in _BY_FORMULA:
        return _Piece(triples, FORMULAS[model.scorer](triples).round(6))
    confidence = model.confidence(triples, rivals)
    on_links = pairs[edges.are_open_links(pairs)]
    if model.links and len(on_links):
        by_links = model.links.candidates.among(relation, on_links)
        triples = _with_rules_of(relation, pairs, [triples, by_links], ())
    return _Piece(triples, confidence)


def _combined(model: Model, relation: str, pairs: Ints, pieces: list[_Piece]) -> Scored:
    confidence = np.zeros(len(pairs))
    for piece in pieces:
        confidence[np.searchsorted(pairs, piece.triples.pairs)] = piece.confidence
    triples = pieces[0].triples
    if contains(model.features.evidence.edges.facts[relation], pairs).any():
        in_whole_graph = (rule for part in model.parts for rule in part.rules.get(relation, ()))
        all_triples = [piece.triples for piece in pieces]
        triples = _with_rules_of(relation, pairs, all_triples, in_whole_graph)
    scored = model.explainable(triples, confidence)
    if model.scorer in _BY_FORMULA:  # they read nothing but the rules
        return Scored(triples, confidence, scored.matcher)
    return scored


def _with_rules_of(
    relation: str, pairs: Ints, parts: list[Conclusions], counts: Iterable[MeasuredRule]
) -> Conclusions:
    """The triples with the rules of all parts. `counts` replace those that the rules have."""
    counted = {measured.rule: measured for measured in counts}
    places: dict[MeasuredRule, list[Ints]] = defaultdict(list)
    sizes: dict[MeasuredRule, int] = {}
    for part in parts:
        moved = np.searchsorted(pairs, part.pairs)
        for in_part, concluded, size in zip(part.rules, part.places, part.sizes, strict=True):
            if len(concluded):
                measured = counted.get(in_part.rule, in_part)
                places[measured].append(moved[concluded])
                sizes.setdefault(measured, size)
    firings = ((rule, distinct(joined(places[rule])), sizes[rule]) for rule in places)
    return Conclusions.ordered(relation, pairs, firings)


def _remarks(model: Model, scored: Scored, relation: str, pairs: Ints) -> list[RemarkColumn]:
    shares = np.zeros(len(pairs))
    for source in model.features.sources:
        if isinstance(source, SimilarityFeatures) and model.main.is_trained:
            shares += source.shares(relation, pairs)
    owner_end = model.features.evidence.edges.relations[relation].functional_end
    ends = ("{subject}", "{object}")

    def explanation(row: int) -> Explanation:
        text = "no rule concludes it"
        if shares[row] >= _LEAST_SHARE_TOLD:
            owner = ends[owner_end]
            value = ends[1 - owner_end]
            text += f", but {shares[row]:.0%} of the entities most like {owner} have {value}"
        return Explanation(text)

    concluded = scored.triples.pairs[distinct(joined(list(scored.triples.places)))]
    has_reason = contains(concluded, pairs)
    if model.is_for_types(relation):
        remarks = model.types.remarks(relation, pairs)
        has_reason |= contains(model.types.classes, unpack(pairs)[1])
    else:
        remarks = scored.remarks(relation, pairs)
        has_reason |= have_quotations(remarks, len(pairs))
    rows = np.where(has_reason, NO_REMARK, np.arange(len(pairs)))
    return [*remarks, RemarkColumn(rows, explanation)]
