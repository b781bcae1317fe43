"""Scores any given triples, whether a rule concludes them, none does, or the graph states them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains, distinct, draw_seed, joined
from sparqlmine.features.similar import SimilarityFeatures
from sparqlmine.model.folds import Folds, Unit
from sparqlmine.parallel import run_tasks
from sparqlmine.predictions.conclusions import FORMULAS, Conclusions, Scored
from sparqlmine.predictions.matching import IndexMatcher
from sparqlmine.predictions.remarks import NO_REMARK, Explanation, RemarkColumn, have_quotations
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.tasks.predictor import Predictor

_BY_FORMULA = ("noisy-or", "max")

Part = tuple[Conclusions, Floats]
"""Triples of one relation, and their confidences."""


def score_given(
    predictor: Predictor, wanted: Mapping[str, Ints], seed: int, jobs: int
) -> dict[str, Scored]:
    """`wanted` has each relation's sorted pairs. No confidence depends on which others are asked.

    A stated triple would be its own evidence. So it is scored as in training, on the graph without
    the tenth of the facts that it lies in.
    """
    evidence = predictor.features.evidence
    stated = {r: contains(evidence.edges.facts[r], pairs) for r, pairs in wanted.items()}
    parts: dict[str, list[Part]] = defaultdict(list)

    def score(on: Predictor, chosen: Mapping[str, Flags]) -> None:
        relations = [relation for relation, own in chosen.items() if own.any()]
        found = run_tasks(
            lambda r: _unstated(on, r, wanted[r][chosen[r]]), relations, jobs, "Scoring triples"
        )
        for relation, part in zip(relations, found, strict=True):
            parts[relation].append(part)

    score(predictor, {relation: ~own for relation, own in stated.items()})
    if stated := {relation: own for relation, own in stated.items() if own.any()}:
        folds = Folds(evidence.engine, Unit.FACT, draw_seed(seed, "given"))
        fold_of = {r: np.where(own, folds.fold_of(r, wanted[r]), -1) for r, own in stated.items()}
        for fold in distinct(joined([fold_of[r][own] for r, own in stated.items()])).tolist():
            chosen = {r: own == fold for r, own in fold_of.items() if fold in own}
            score(predictor.without(folds.hidden(fold), chosen), chosen)
    return {r: _combined(predictor, r, pairs, parts[r]) for r, pairs in wanted.items()}


def with_explanations(predictor: Predictor, scored: Scored) -> Scored:
    """With a reason also for each triple that no rule concludes and no text suggests."""
    return scored._replace(remarks=partial(_remarks, predictor, scored))


def _unstated(predictor: Predictor, relation: str, pairs: Ints) -> Part:
    task, edges = predictor.task, predictor.features.evidence.edges
    if relation not in edges.facts:  # all of its facts are hidden
        return Conclusions(relation, pairs), np.zeros(len(pairs))
    triples = task.candidates_among(relation, pairs).including(pairs)
    if task.scorer in _BY_FORMULA:
        return triples, FORMULAS[task.scorer](triples).round(6)
    confidence = predictor.scored(triples, None if task.model else triples).confidence
    on_links = pairs[edges.are_open_links(pairs)]
    if not len(on_links) or not (links := predictor.links):
        return triples, confidence
    by_links = links.candidates_among(relation, on_links)
    return _with_rules_of(relation, pairs, [triples, by_links], ()), confidence


def _combined(predictor: Predictor, relation: str, pairs: Ints, parts: list[Part]) -> Scored:
    confidence, features = np.zeros(len(pairs)), predictor.features
    for triples, own in parts:
        confidence[np.searchsorted(pairs, triples.pairs)] = own
    triples = parts[0][0]
    if contains(features.evidence.edges.facts[relation], pairs).any():
        tasks = filter(None, (predictor.task, predictor.links))
        in_whole_graph = (one for task in tasks for one in task.rules.get(relation, ()))
        triples = _with_rules_of(relation, pairs, [own for own, _ in parts], in_whole_graph)
    matcher = IndexMatcher(features.evidence.engine, on_open_links=False)
    scored = Scored(triples, confidence, matcher)
    return scored if predictor.scorer in _BY_FORMULA else scored._replace(remarks=features.remarks)


def _with_rules_of(
    relation: str, pairs: Ints, parts: list[Conclusions], counts: Iterable[MeasuredRule]
) -> Conclusions:
    """The triples with the rules of all parts. `counts` replace those that the rules have."""
    counted = {measured.rule: measured for measured in counts}
    places: dict[MeasuredRule, list[Ints]] = defaultdict(list)
    sizes: dict[MeasuredRule, int] = {}
    for part in parts:
        moved = np.searchsorted(pairs, part.pairs)
        for own, concluded, size in zip(part.rules, part.places, part.sizes, strict=True):
            if len(concluded):
                measured = counted.get(own.rule, own)
                places[measured].append(moved[concluded])
                sizes.setdefault(measured, size)
    firings = ((rule, distinct(joined(own)), sizes[rule]) for rule, own in places.items())
    return Conclusions.ordered(relation, pairs, firings)


def _remarks(
    predictor: Predictor, scored: Scored, relation: str, pairs: Ints
) -> list[RemarkColumn]:
    features = predictor.features
    concluded = scored.triples.pairs[distinct(joined(list(scored.triples.places)))]
    remarks, shares = scored.remarks(relation, pairs), np.zeros(len(pairs))
    for source in features.sources:
        if isinstance(source, SimilarityFeatures) and predictor.task.model:
            shares += source.shares(relation, pairs)
    ends = ("{subject}", "{object}")
    owner, value = ends[:: -1 if features.evidence.edges.relations[relation].functional_end else 1]

    def explanation(row: int) -> Explanation:
        text = "no rule concludes it"
        if shares[row] >= 0.01:
            text += f", but {shares[row]:.0%} of the entities most like {owner} have {value}"
        return Explanation(text)

    has_reason = contains(concluded, pairs) | have_quotations(remarks, len(pairs))
    rows = np.where(has_reason, NO_REMARK, np.arange(len(pairs)))
    return [*remarks, RemarkColumn(rows, explanation)]
