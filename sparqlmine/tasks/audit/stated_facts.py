"""The chance that each stated fact is wrong, judged as if the graph did not state it.

Two things speak. One is the other roles of the fact's value. The other is a model over the shared
features, which learns to tell hidden facts from corrupted copies of them.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sparqlmine.arrays import Floats, Ints, contains, distinct, joined, offsets, pack, unpack
from sparqlmine.features.evidence import Columns, Evidence
from sparqlmine.features.sources import WITHOUT_RULES, Features
from sparqlmine.mining.workers import Workers
from sparqlmine.model.calibration import HIGHEST
from sparqlmine.model.examples import rows_of, stacked
from sparqlmine.model.folds import FOLDS, Folds, Unit
from sparqlmine.model.training import LEAST_EXAMPLES
from sparqlmine.model.trees import Boosting, Trees
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.tasks.audit.value_roles import Suspect, ValueRoles

_ROUNDS = 5
_MOST_TRAINING_FACTS = 40_000
_BOOSTING = Boosting(100, 0.15, num_leaves=16, max_depth=4, min_data_in_leaf=50, lambda_l2=10)
_ROLE_WEIGHT, _MODEL_WEIGHT = 0.8, 0.6
"""The two log likelihood ratios rest partly on the same counts, so neither counts in full."""


class _Described(NamedTuple):
    """One relation's hidden facts of one round, followed by corrupted facts if any were made."""

    relation: str
    pairs: Ints
    facts: int
    columns: Columns


def suspect_facts(
    evidence: Evidence, seed: int, workers: Workers, least: float = 0.05
) -> list[Suspect]:
    """The facts whose chance of being wrong is at least `least`. A tiny graph has none."""
    if sum(map(len, evidence.edges.facts.values())) < LEAST_EXAMPLES:
        return []
    by_model = _by_model(evidence, seed, workers)
    roles = workers.shared(ValueRoles, evidence)

    def suspects(relation: str) -> list[Suspect]:
        pairs = evidence.edges.facts[relation]
        by_role, prior = roles.log_odds(relation)
        chance = expit(prior + _ROLE_WEIGHT * by_role + _MODEL_WEIGHT * by_model[relation])
        return [
            roles.explained(relation, pairs.item(row), round(min(chance.item(row), HIGHEST), 6))
            for row in np.flatnonzero(chance >= least).tolist()
        ]

    sizes = [len(own) for own in by_model.values()]
    found = workers.run(suspects, list(by_model), "Weighing the roles of values", sizes)
    return [one for own in found for one in own]


def _by_model(evidence: Evidence, seed: int, workers: Workers) -> dict[str, Floats]:
    """For each relation's facts, the log of how much more they look like corrupted facts."""
    facts, folds = evidence.edges.facts, Folds(evidence.engine, Unit.FACT, seed)
    by_fold = [folds.hidden(fold) for fold in range(FOLDS)]
    result: dict[str, Floats] = {
        relation: np.zeros(len(facts[relation])) for relation in by_fold[0]
    }
    waiting: list[_Described] = []
    trees: Trees | None = None
    corrupted_per_fact: dict[str, float] = {}
    for number in range(_ROUNDS):
        hidden = {r: np.sort(joined([own[r] for own in by_fold[number::_ROUNDS]])) for r in result}
        random = np.random.default_rng([seed, number])
        corrupted = {} if trees else _corrupted(evidence, hidden, random)
        waiting += _describe(evidence, hidden, corrupted, workers)
        if trees is None:
            if number < _ROUNDS - 1 and sum(own.facts for own in waiting) < _MOST_TRAINING_FACTS:
                continue
            trees, corrupted_per_fact = _fit(waiting, seed)
        for relation, pairs, count, columns in waiting:
            odds = trees.odds(rows_of(columns, np.arange(count)))
            rows = np.searchsorted(facts[relation], pairs[:count])
            result[relation][rows] = np.log(odds / corrupted_per_fact.get(relation, 1))
        waiting = []
    return result


def _corrupted(
    evidence: Evidence, hidden: dict[str, Ints], random: np.random.Generator
) -> dict[str, Ints]:
    """Errors as extractors and people make them: a fact under another relation of its subject, with
    another value of its subject, or with an unrelated entity at one end."""
    facts, relations = evidence.edges.facts, list(hidden)

    def listed(by_relation: dict[str, Ints]) -> tuple[Ints, Ints]:
        numbers = np.repeat(np.arange(len(relations)), [len(by_relation[r]) for r in relations])
        pairs = joined([by_relation[r] for r in relations])
        order = np.argsort(pairs, kind="stable")
        return pairs[order], numbers[order]

    (every, every_relation), (pairs, relation) = listed(facts), listed(hidden)
    drawn = random.random(len(pairs)) * len(pairs) < _MOST_TRAINING_FACTS
    pairs, relation = pairs[drawn], relation[drawn]
    (xs, ys), starts = unpack(pairs), offsets(every >> 32, evidence.size)
    same_subject = random.integers(starts[xs], starts[xs + 1], (2, len(xs)))
    any_x, any_y = unpack(random.choice(every, len(xs)))
    unrelated = np.where(random.random(len(xs)) < 0.5, pack(xs, any_y), pack(any_x, ys))
    pairs = np.concatenate([pairs, every[same_subject[0]], unrelated])
    relation = np.concatenate([every_relation[same_subject[1]], relation, relation])
    # Without repeats, or the costly pair of two hubs would be described thousands of times.
    by_relation = {
        name: distinct(pairs[relation == number]) for number, name in enumerate(relations)
    }
    return {name: own[~contains(facts[name], own)] for name, own in by_relation.items()}


def _describe(
    whole: Evidence, hidden: dict[str, Ints], corrupted: dict[str, Ints], workers: Workers
) -> list[_Described]:
    visible = workers.shared(whole.without, hidden)
    features = workers.shared(Features, visible, WITHOUT_RULES)

    def describe(place: int) -> _Described:
        relation = relations[place]
        pairs = np.concatenate([hidden[relation], corrupted.get(relation, hidden[relation][:0])])
        end = whole.edges.relations[relation].functional_end
        columns = features.columns(Conclusions(relation, pairs), end)
        columns["relation"] = np.full(len(pairs), place)
        return _Described(relation, pairs, len(hidden[relation]), rows_of(columns, slice(None)))

    relations = sorted(hidden, key=lambda relation: -len(whole.edges.facts[relation]))
    places = [n for n, r in enumerate(relations) if r in visible.edges.facts and len(hidden[r])]
    sizes = [len(hidden[relations[place]]) for place in places]
    return workers.run(describe, places, "Describing stated facts", sizes)


def _fit(described: list[_Described], seed: int) -> tuple[Trees, dict[str, float]]:
    """The trees, and how many corrupted facts they saw for each real one of a relation."""
    labels = np.concatenate([np.arange(len(own.pairs)) >= own.facts for own in described])
    counts = {own.relation: np.ones(2) for own in described}
    for own in described:
        counts[own.relation] += len(own.pairs) - own.facts, own.facts
    columns, every = stacked([dict(own.columns) for own in described]), np.ones(len(labels), bool)
    trees = Trees.fit(columns, labels, np.ones(len(labels)), every, _BOOSTING, seed)
    return trees, {relation: float(wrong / real) for relation, (wrong, real) in counts.items()}
