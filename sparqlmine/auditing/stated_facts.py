"""The chance that each stated fact is wrong, judged as if the graph did not state it.

Two things speak. One is the other roles of the fact's value. The other is a model over the shared
features, which learns to tell hidden facts from corrupted copies of them.
"""

from functools import partial

import numpy as np
from scipy.special import expit

from sparqlmine.auditing.value_roles import Suspect, explained
from sparqlmine.features.evidence import Evidence, rows_of
from sparqlmine.features.sources import WITHOUT_RULES, Features
from sparqlmine.features.stray_roles import StrayRoles
from sparqlmine.model.calibration import HIGHEST
from sparqlmine.model.examples import (
    LEAST_EXAMPLES,
    Examples,
    Round,
    gather,
    hiding_rounds,
    largest_relations,
)
from sparqlmine.model.folds import Unit
from sparqlmine.model.trees import Boosting, Trees
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    joined,
    offsets,
    pack,
    unpack,
)
from sparqlmine.runtime.workers import Workers

_ROUNDS = 5
_MOST_TRAINING_FACTS = 40_000
_BOOSTING = Boosting(100, 0.15, num_leaves=16, max_depth=4, min_data_in_leaf=50, lambda_l2=10)
_ROLE_WEIGHT = 0.8
_MODEL_WEIGHT = 0.6
"""The two log likelihood ratios rest partly on the same counts, so neither counts in full."""


def suspect_facts(
    evidence: Evidence, seed: int, workers: Workers, least: float = 0.05
) -> list[Suspect]:
    """The facts whose chance of being wrong is at least `least`. A tiny graph has none."""
    edges = evidence.edges
    if sum(len(edges.facts[r]) for r in edges.facts if edges.heads.allows(r)) < LEAST_EXAMPLES:
        return []
    by_model = _by_model(evidence, seed, workers)
    roles = workers.shared(StrayRoles, evidence)

    def suspects(relation: str) -> list[Suspect]:
        pairs = evidence.edges.facts[relation]
        by_role, prior = roles.log_odds(relation)
        chance = expit(prior + _ROLE_WEIGHT * by_role + _MODEL_WEIGHT * by_model[relation])
        return [
            explained(roles, relation, pairs.item(row), round(min(chance.item(row), HIGHEST), 6))
            for row in np.flatnonzero(chance >= least).tolist()
        ]

    sizes = list(map(len, by_model.values()))
    found = workers.run(suspects, list(by_model), "Weighing the roles of values", sizes)
    return [suspect for of_relation in found for suspect in of_relation]


def _by_model(evidence: Evidence, seed: int, workers: Workers) -> dict[str, Floats]:
    """For each relation's facts, the log of how much more they look like corrupted facts.

    The first rounds train the trees. Every round, those too, then has its hidden facts judged.
    """
    facts = evidence.edges.facts
    log_ratios: dict[str, Floats] = {}

    def describe(hiding: Round, *, corrupts: bool) -> list[Examples]:
        for relation in hiding.hidden:
            log_ratios.setdefault(relation, np.zeros(len(facts[relation])))
        corrupted = _corrupted(hiding, seed) if corrupts else {}
        return _described(hiding, corrupted, workers)

    rounds = hiding_rounds(evidence, Unit.FACT, seed, count=_ROUNDS, also_alone=False)
    parts, _ = gather(rounds, partial(describe, corrupts=True), _MOST_TRAINING_FACTS)
    training = Examples.joined(parts)
    is_corrupted = ~training.is_hidden
    every_row = np.ones(len(is_corrupted), bool)
    weights = np.ones(len(is_corrupted))
    trees = Trees.fit(training.columns, is_corrupted, weights, every_row, _BOOSTING, seed)
    relations = largest_relations(log_ratios, evidence)
    places = training.columns["relation"].astype(int)
    corrupted_rows = np.bincount(places[is_corrupted], minlength=len(relations))
    real_rows = np.bincount(places[training.is_hidden], minlength=len(relations))
    prior_odds = (corrupted_rows + 1) / (real_rows + 1)

    def judge(examples: Examples) -> None:
        rows = np.flatnonzero(examples.is_hidden)
        odds = trees.odds(examples.columns, rows)
        pairs = examples.notes["pair"][rows]
        places = examples.columns["relation"][rows].astype(int)
        for place in distinct(places).tolist():
            chosen = places == place
            relation = relations[place]
            fact_places = np.searchsorted(facts[relation], pairs[chosen])
            log_ratios[relation][fact_places] = np.log(odds[chosen] / prior_odds[place])

    judge(training)
    del training
    for hiding in rounds:
        for examples in describe(hiding, corrupts=False):
            judge(examples)
    return log_ratios


def _corrupted(hiding: Round, seed: int) -> dict[str, Ints]:
    """Errors as extractors and people make them: a fact under another relation of its subject, with
    another value of its subject, or with an unrelated entity at one end."""
    random = np.random.default_rng([seed, hiding.number])
    facts = hiding.whole.edges.facts
    relations = list(hiding.hidden)

    def listed(by_relation: dict[str, Ints]) -> tuple[Ints, Ints]:
        """The pairs of all relations, sorted, and the number of each one's relation."""
        numbers = np.repeat(np.arange(len(relations)), [len(by_relation[r]) for r in relations])
        pairs = joined([by_relation[r] for r in relations])
        order = np.argsort(pairs, kind="stable")
        return pairs[order], numbers[order]

    all_pairs, all_numbers = listed(facts)
    pairs, numbers = listed(hiding.hidden)
    drawn = random.random(len(pairs)) * len(pairs) < _MOST_TRAINING_FACTS
    pairs = pairs[drawn]
    numbers = numbers[drawn]
    xs, ys = unpack(pairs)
    starts = offsets(all_pairs >> 32, hiding.whole.size)
    for_value, for_relation = random.integers(starts[xs], starts[xs + 1], (2, len(xs)))
    any_x, any_y = unpack(random.choice(all_pairs, len(xs)))
    unrelated = np.where(random.random(len(xs)) < 0.5, pack(xs, any_y), pack(any_x, ys))
    pairs = np.concatenate([pairs, all_pairs[for_value], unrelated])
    numbers = np.concatenate([all_numbers[for_relation], numbers, numbers])
    corrupted = {}
    for number, relation in enumerate(relations):
        # Without repeats, or the costly pair of two hubs would be described thousands of times.
        made = distinct(pairs[numbers == number])
        corrupted[relation] = made[~contains(facts[relation], made)]
    return corrupted


def _described(hiding: Round, corrupted: dict[str, Ints], workers: Workers) -> list[Examples]:
    """For each relation, its hidden facts and then its corrupted ones."""
    hidden = hiding.hidden
    visible = hiding.visible(workers)
    features = workers.shared(Features, visible, WITHOUT_RULES)
    relations = largest_relations(hidden, hiding.whole)

    def examples_of(place: int) -> Examples:
        relation = relations[place]
        pairs = np.concatenate([hidden[relation], corrupted.get(relation, hidden[relation][:0])])
        end = hiding.whole.edges.relations[relation].functional_end
        columns = features.columns(Conclusions(relation, pairs), end)
        columns["relation"] = np.full(len(pairs), place)
        is_hidden = np.arange(len(pairs)) < len(hidden[relation])
        return Examples(rows_of(columns, slice(None)), is_hidden, {"pair": pairs})

    places = [n for n, r in enumerate(relations) if r in visible.edges.facts and len(hidden[r])]
    sizes = [len(hidden[relations[place]]) for place in places]
    return workers.run(examples_of, places, "Describing stated facts", sizes)
