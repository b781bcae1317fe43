"""Trains an `Estimator`: it must find hidden facts among the candidates of the graph that is left.

Besides its features, each example has these notes:

- `is_judged`: in the whole graph, the owner has some value for the relation.
- `weight`: see `Round.weights`.
- `count`: how many stated facts, or unstated candidates, of the whole graph the row stands for.
- `is_suggested`: a text suggests the candidate.
- `structural_prior`: its prior precision without what a text says.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, product

import numpy as np

from sparqlmine.candidates.batches import Candidates
from sparqlmine.candidates.finder import CandidateFinder
from sparqlmine.candidates.method import Method
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource, rows_of
from sparqlmine.features.names.source import NameFeatures
from sparqlmine.features.similar import SimilarityFeatures
from sparqlmine.features.sources import SOURCES, WITHOUT_RULES, Features
from sparqlmine.model.calibration import Calibration
from sparqlmine.model.completeness import Labelled, fit_calibrations
from sparqlmine.model.estimator import Estimator, share_kept, signals_of
from sparqlmine.model.examples import (
    LEAST_EXAMPLES,
    Examples,
    Round,
    gather,
    hiding_rounds,
    largest_relations,
)
from sparqlmine.model.folds import FOLDS, Unit
from sparqlmine.model.screen import Screen
from sparqlmine.model.trees import Boosting, Trees
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import Floats, Ints, contains, distinct, joined, unpack
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.runtime.workers import Workers

_ENOUGH_EXAMPLES = 8_000
"""No more folds are hidden once the candidates have included this many hidden facts."""
_MOST_HIDDEN = 20_000
"""Of a larger fold, only the candidates of a sample of the owners are described."""
_MEMBERS = 2
"""Each kind of odds is the average of so many fits."""
_ROUGH_ROWS = 40_000
"""A first, rough fit learns from about so many wrong examples."""
_LEAST_CHANCE = 0.1
_CHANCE_PER_ODDS = 8
"""A member gets a wrong example by the least chance, plus this times the example's rough odds."""


def sources_for(method: Method) -> Sequence[type[FeatureSource]]:
    """The kinds of evidence that the method's model gets.

    A link already narrows the values down to a few, so look-alikes are not asked there.
    """
    sources = SOURCES if method.with_rule_evidence else WITHOUT_RULES
    if method.on_links:
        return [source for source in sources if source not in (SimilarityFeatures, NameFeatures)]
    return sources


def expected_rounds(facts: int) -> int:
    """How many rounds training will take. About half of the hidden facts are found again."""
    return min(FOLDS, 2 * FOLDS * _ENOUGH_EXAMPLES // max(facts, 1) + 1)


def train(evidence: Evidence, method: Method, workers: Workers) -> Estimator | None:
    """Learn from facts that are hidden and found again. None if there are too few of those."""
    heads = method.heads(evidence.engine)
    if sum(len(evidence.edges.facts[head]) for head in heads) < LEAST_EXAMPLES:
        return None
    unit = Unit.LINK if method.on_links else Unit.PAIR
    rounds = hiding_rounds(evidence, unit, method.seed, also_alone=True)
    evidence.engine.index.release()  # so that memory never holds the whole index and a round's
    describe = partial(_describe, method, heads, workers)
    parts, taken = gather(rounds, describe, _ENOUGH_EXAMPLES, LEAST_EXAMPLES)
    del rounds
    if sum(part.is_hidden.sum() for part in parts) < LEAST_EXAMPLES:
        return None
    examples = Examples.joined(parts)
    examples.notes["count"] /= taken

    # The examples are few enough for one machine, whatever the graph's size.
    quick = _quick_columns(examples)
    stated, judged = _fit_trees(examples, quick, method.seed, workers.jobs)
    places = examples.columns["relation"]
    taught = set(largest_relations(heads, evidence))  # the others get the default calibration
    rows = {head: np.flatnonzero(places == n) for n, head in enumerate(heads) if head in taught}

    def label(head: str) -> Labelled:
        return _labelled(stated, judged, examples, rows[head], len(evidence.edges.facts[head]))

    by_head = run_tasks(label, list(rows), workers.jobs, "Calibrating")
    labelled = dict(zip(rows, by_head, strict=True))
    calibrations = fit_calibrations(labelled)
    screen = _fit_screen(examples, quick, rows, labelled, calibrations, method.seed)
    return Estimator(tuple(heads), stated, judged, calibrations, screen)


def _describe(
    method: Method, heads: Sequence[str], workers: Workers, hiding: Round
) -> Iterator[Examples]:
    """The rules and features of a round come from a graph that knows nothing of its fold."""
    visible = hiding.visible(workers)
    features = workers.shared(Features, visible, sources_for(method))
    engine = workers.shared(lambda: visible.engine)
    taught = set(largest_relations(heads, hiding.whole)).intersection(engine.relations)
    present = [head for head in heads if head in taught]
    rules = method.rules_by_head(engine, present, workers)
    finder = workers.shared(
        CandidateFinder,
        features,
        rules,
        on_links=method.on_links,
        rules_only=method.given is not None,
    )
    # An owner's candidates are drawn together, since they are each other's rivals.
    share = _share_of_owners(hiding, present)
    seed = method.seed, hiding.number
    owners = workers.shared(_sample, hiding.whole.size, share, seed)

    def examples_of(place: int) -> list[Examples]:
        if heads[place] not in taught:
            return []
        candidates = finder.of_relation(heads[place])
        random = np.random.default_rng([*seed, place])
        lost_a_value = distinct(_owners(visible, heads[place], hiding.hidden[heads[place]]))
        draw = partial(_drawn, hiding, features, candidates, lost_a_value, place, share, random)
        return [draw(batch) for batch in candidates.of(owners) if len(batch.pairs)]

    description = f"Learning from hidden facts, round {hiding.number + 1}"
    sizes = [len(hiding.whole.edges.facts[head]) for head in heads]
    return chain.from_iterable(workers.run(examples_of, range(len(heads)), description, sizes))


def _share_of_owners(hiding: Round, heads: Sequence[str]) -> float:
    sought = joined([hiding.hidden[head] for head in heads if head in hiding.hidden])
    if subject_class := hiding.whole.engine.scope.subject_class:
        sought = sought[contains(hiding.whole.edges.members[subject_class], sought >> 32)]
    return min(1.0, _MOST_HIDDEN / max(len(sought), 1))


def _sample(size: int, share: float, seed: tuple[int, int]) -> Ints:
    return np.flatnonzero(np.random.default_rng(seed).random(size) < share)


def _owners(evidence: Evidence, relation: str, pairs: Ints) -> Ints:
    return unpack(pairs)[evidence.edges.relations[relation].functional_end]


def _drawn(
    hiding: Round,
    features: Features,
    candidates: Candidates,
    lost_a_value: Ints,
    place: int,
    share_of_owners: float,
    random: np.random.Generator,
    batch: Conclusions,
) -> Examples:
    """The hidden facts in a batch and a sample of its other candidates, described in full."""
    relation = batch.relation
    end = features.evidence.edges.relations[relation].functional_end
    quick = features.quick_columns(batch, end)
    quick["relation"] = np.full(len(batch.pairs), place)
    is_hidden = contains(hiding.hidden[relation], batch.pairs)
    chance = share_kept(quick)
    is_drawn = is_hidden | (random.random(len(is_hidden)) < chance)

    triples = batch.only(is_drawn)
    rows = np.flatnonzero(is_drawn)
    columns = features.completed(rows_of(quick, rows), triples, end)
    weights = hiding.weights(relation, triples.pairs)
    had_a_value = contains(lost_a_value, unpack(triples.pairs)[end])
    notes = {
        "is_judged": (columns["owner_has_value"] > 0) | had_a_value,
        "weight": weights,
        "count": np.where(is_hidden[rows], weights * FOLDS, 1 / chance[rows]) / share_of_owners,
        "is_suggested": contains(candidates.suggested, triples.pairs),
        "structural_prior": features.structural_prior(columns),
    }
    return Examples(rows_of(columns, slice(None)), is_hidden[rows], notes)


def _quick_columns(examples: Examples) -> Columns:
    """The columns that every candidate gets. `_drawn` puts them first, with `relation` last."""
    names = list(examples.columns)
    quick = names[: names.index("relation") + 1]
    quick.remove("likelihood_ratio")  # it is complete only with the costly columns
    return {name: examples.columns[name] for name in quick}


def _boosting(examples: Examples, trees: int, learning_rate: float) -> Boosting:
    # Leaves must be large, or they would single out the very facts that are missing, which training
    # meets as wrong examples.
    leaf = int(np.clip(examples.is_hidden.sum() // 15, 10, 150))
    return Boosting(
        trees, learning_rate, num_leaves=16, max_depth=4, min_data_in_leaf=leaf, lambda_l2=leaf / 5
    )


def _rough_odds(examples: Examples, quick: Columns, seed: int) -> Floats:
    is_hidden = examples.is_hidden
    chance = np.where(is_hidden, 1, min(1, _ROUGH_ROWS / len(is_hidden)))
    rows = np.random.default_rng(seed).random(len(chance)) < chance
    weights = examples.notes["weight"] / chance
    boosting = _boosting(examples, trees=24, learning_rate=0.5)
    return Trees.fit(quick, is_hidden, weights, rows, boosting, seed).odds(quick)


def _fit_trees(examples: Examples, quick: Columns, seed: int, jobs: int) -> tuple[Trees, Trees]:
    """The trees for the stated odds, and those for the judged odds.

    Each is the average of several members, which share the wrong candidates out among them.
    """
    is_hidden = examples.is_hidden
    trees = int(np.clip(is_hidden.sum() // 80, 60, 100))
    boosting = _boosting(examples, trees, learning_rate=0.18)
    blind_to_the_owner = {
        name: column
        for name, column in examples.columns.items()
        if not name.startswith(("owner_", "rivals_", "likelihood_ratio"))
    }
    # The strongest wrong candidates decide the top of the list, so every member gets them.
    chance_if_wrong = _LEAST_CHANCE + _CHANCE_PER_ODDS * _rough_odds(examples, quick, seed)
    chance = np.where(is_hidden, 1, np.minimum(1, chance_if_wrong))
    weights = examples.notes["weight"] / chance
    draws = np.random.default_rng([seed, 1]).random(len(is_hidden))

    def fit(task: tuple[str, int]) -> Trees:
        kind, member = task
        rows = (draws + member / _MEMBERS) % 1 < chance
        columns = examples.columns
        if kind == "judged":
            rows &= examples.notes["is_judged"]
            columns = blind_to_the_owner
        return Trees.fit(columns, is_hidden, weights, rows, boosting, seed + member)

    tasks = list(product(("stated", "judged"), range(_MEMBERS)))
    fitted = run_tasks(fit, tasks, jobs, "Fitting the model")
    return Trees.average(fitted[:_MEMBERS]), Trees.average(fitted[_MEMBERS:])


def _labelled(stated: Trees, judged: Trees, examples: Examples, rows: Ints, facts: int) -> Labelled:
    columns = rows_of(examples.columns, rows)
    is_hidden = examples.is_hidden[rows]
    rates = columns["owner_mean_role_rate"][is_hidden]
    return Labelled(
        signals=signals_of(stated, judged, columns, facts),
        is_hidden=is_hidden,
        is_hidden_alone=examples.notes["weight"][rows] > 1,  # it stands for its unit's other parts
        counts=examples.notes["count"][rows],
        coverage=float(np.nanmedian(rates)) if np.isfinite(rates).any() else 0.5,
    )


def _fit_screen(
    examples: Examples,
    quick: Columns,
    rows: Mapping[str, Ints],
    labelled: dict[str, Labelled],
    calibrations: dict[str, Calibration],
    seed: int,
) -> Screen:
    """Fits the screen to the confidence that it could make each example lose.

    A suggested candidate is always found, and then keeps whatever its text gives it, so only what
    the structure gives it is at stake. Any other must be found by its structural prior, so all of
    its confidence is at stake.
    """
    is_suggested = examples.notes["is_suggested"]
    prior = np.where(is_suggested, quick["prior_precision"], examples.notes["structural_prior"])
    at_stake = np.zeros(len(prior))
    parameters = {name: np.zeros(len(prior)) for name in vars(Calibration())}
    for head, places in rows.items():
        signals = labelled[head].signals
        by_text = np.where(is_suggested[places], 0, signals.text_probability)
        at_stake[places] = calibrations[head].confidence(signals._replace(text_probability=by_text))
        for name, value in vars(calibrations[head]).items():
            parameters[name][places] = value
    return Screen.fit(quick | parameters, prior, at_stake, rows, seed)
