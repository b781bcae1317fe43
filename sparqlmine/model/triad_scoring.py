"""Gives the candidates of triads their confidence, from the model or from Apriori's rules."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sparqlmine.candidates.triads.finder import Finder, Named
from sparqlmine.candidates.triads.relation_rules import RelationRules
from sparqlmine.candidates.triads.triad_graph import items_of, relation_of
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.counting.protocol import aimed, measured
from sparqlmine.model.calibration import NON_CANDIDATE_FACTOR
from sparqlmine.model.model import Model
from sparqlmine.results.conclusions import Conclusions, Scored
from sparqlmine.results.matching import IndexMatcher
from sparqlmine.results.remarks import RemarkColumn
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.runtime.arrays import Floats, Ints, contains, distinct, joined
from sparqlmine.runtime.parallel import run_tasks


def by_model(finder: Finder, model: Model, min_confidence: float) -> list[Scored]:
    """For each relation, the open triads that it may close, with the confidence of `predict`."""
    evidence = model.features.evidence
    is_trained = model.main.is_trained
    # A triple that the model's own rules do not propose can be likely only if it lies on a link.
    # So above a low threshold the others need not be listed, which changes no result.
    lists_all = min_confidence <= NON_CANDIDATE_FACTOR or not is_trained
    listed = finder.candidates(None if lists_all else evidence.edges.links)

    def with_paths(triples: Conclusions) -> Conclusions:
        pairs, patterns = finder.paths_closed_by(triples.relation, triples.pairs)
        triples = triples.only(contains(distinct(pairs), triples.pairs))
        return _citing_paths(triples, pairs, patterns, finder, evidence.engine)

    def score(relation: str) -> Scored:
        proposed = model.candidates.all(relation)
        triples = proposed.including(listed[relation])
        if not is_trained:  # then its paths' rules score a triple that `predict` does not propose
            triples = with_paths(triples)
        scored = model.explainable(triples, model.confidence(triples, rivals=proposed))
        scored = _only(scored, triples.pairs[scored.confidence >= min_confidence])
        if not is_trained:
            return scored
        cited = with_paths(scored.triples)
        return scored._replace(triples=cited, confidence=_confidence_of(scored, cited.pairs))

    relations = sorted(finder.plan.relations.intersection(listed))
    return run_tasks(score, relations, finder.plan.jobs, "Judging open triads")


def by_apriori(finder: Finder, engine: IndexEngine, min_confidence: float) -> list[Scored]:
    """For each relation, the open triads that Apriori's rules give it, with their confidence.

    A triple's first reason is its rule, and its second a path that the rule matches.
    """
    rules = finder.relation_rules
    matcher = IndexMatcher(engine, on_open_links=False)
    found = []
    for relation, named in finder.named_by_apriori(min_confidence).items():
        triples = Conclusions(relation, named.pairs)
        triples = _citing_paths(triples, named.pairs, named.patterns, finder, engine)
        confidence = rules.confidence[named.rules].round(6)
        found.append(Scored(triples, confidence, matcher, partial(_rule_reasons, rules, named)))
    return found


def on_chosen_pairs(finder: Finder, found: Sequence[Scored]) -> tuple[list[Scored], int]:
    """The triples whose pairs step one chooses, and the number of pairs that it passes over.

    The two steps do not depend on each other. Step one is applied last, so that it has to score
    only the pairs that have a confident triple.
    """
    pairs = distinct(joined([scored.triples.pairs for scored in found]).astype(np.int64))
    chosen = finder.chosen(pairs)
    kept = [_only(scored, chosen) for scored in found]
    return [scored for scored in kept if len(scored.confidence)], len(pairs) - len(chosen)


def _only(scored: Scored, pairs: Ints) -> Scored:
    kept = contains(pairs, scored.triples.pairs)
    return scored._replace(triples=scored.triples.only(kept), confidence=scored.confidence[kept])


def _confidence_of(scored: Scored, pairs: Ints) -> Floats:
    return scored.confidence[np.searchsorted(scored.triples.pairs, pairs)]


def _citing_paths(
    triples: Conclusions, pairs: Ints, patterns: Ints, finder: Finder, engine: IndexEngine
) -> Conclusions:
    """The triples with a rule for each pattern, which concludes the pairs that stand beside it.

    Such a rule shows the middle entity in a reason. One that is never right is left out.
    """
    index = finder.graph.index
    head = aimed(Rule.empty(triples.relation), engine.scope)
    order = np.argsort(patterns, kind="stable")
    used, starts = np.unique(patterns[order], return_index=True)
    places = np.split(np.searchsorted(triples.pairs, pairs[order]), starts)[1:]
    from_a, to_c = items_of(used, index.arrows)
    rules = [
        head.extended(Atom(X, index.relations[first], Z), Atom(Z, index.relations[second], Y))
        for first, second in zip(relation_of(from_a), relation_of(to_c), strict=True)
    ]
    firings = zip(measured(engine, rules), places, strict=True)
    return triples.citing((rule, concluded) for rule, concluded in firings if rule.support)


def _rule_reasons(
    rules: RelationRules, named: Named, relation: str, pairs: Ints
) -> list[RemarkColumn]:
    numbers = named.rules[np.searchsorted(named.pairs, pairs)]
    explanations = {number: rules.explanation(number) for number in distinct(numbers).tolist()}
    mentioned = {name for sentence in explanations.values() for name in sentence.properties}
    return [RemarkColumn(numbers, explanations.__getitem__, tuple(sorted(mentioned)))]
