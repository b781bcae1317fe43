"""`train` and the `Model` that it gives."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints
from sparqlmine.features.evidence import Columns, Evidence
from sparqlmine.mining.workers import Workers
from sparqlmine.model.calibration import Calibration, Labelled, Signals, fit_calibrations
from sparqlmine.model.examples import Examples, Task, gather_examples, rows_of, share_kept
from sparqlmine.model.folds import FOLDS
from sparqlmine.model.screen import Screen
from sparqlmine.model.trees import Boosting, Trees
from sparqlmine.parallel import run_tasks

LEAST_EXAMPLES = 200
"""A model needs this many hidden facts among its candidates."""
_NEARLY_PERFECT = 0.85
_MEMBERS = 2
_ROUGH_ROWS = 40_000
_LEAST_CHANCE, _CHANCE_PER_ODDS = 0.1, 8


@dataclass(frozen=True)
class Model:
    """Gives a confidence for any row of features. It holds no graph, so it can be saved."""

    relations: tuple[str, ...]
    """Those that it learned from. A relation's place here is one of its features."""
    stated: Trees
    """Tell hidden facts from all other candidates."""
    judged: Trees
    """Do the same among owners that have a value, blind to the owner's own record."""
    calibrations: dict[str, Calibration]
    screen: Screen | None
    """A saved model may have none, and then scores every candidate."""

    def confidence(self, relation: str, columns: Columns) -> Floats:
        signals = _signals(self.stated, self.judged, self._with_relation(relation, columns))
        return self._calibration(relation).confidence(signals)

    def least_promise(self, relation: str, confidence: float) -> float:
        """What a candidate that no text suggests needs for this confidence."""
        return self.screen.least_promise(relation, confidence) if self.screen else 0

    def may_reach(self, relation: str, quick: Columns, confidence: Floats) -> Flags:
        """Which candidates have a chance of their confidence, to judge by their quick columns."""
        if self.screen is None:
            return confidence <= 1
        by_text: Flags = self._calibration(relation).text_scale * quick["testimony"] >= confidence
        columns = self._with_relation(relation, quick)
        return by_text | self.screen.passes(relation, columns, confidence)

    def _calibration(self, relation: str) -> Calibration:
        return self.calibrations.get(relation, Calibration())

    def _with_relation(self, relation: str, columns: Columns) -> Columns:
        """With the relation's place, and with its calibration, which the screen reads."""
        place = self.relations.index(relation) if relation in self.relations else np.nan
        own = {"relation": place, **vars(self._calibration(relation))}
        rows = len(columns["promise"])
        return columns | {name: np.broadcast_to(value, rows) for name, value in own.items()}


def _signals(stated: Trees, judged: Trees, columns: Columns) -> Signals:
    """The odds are corrected for the sampling of wrong candidates, and for hiding one fold."""
    correction = share_kept(columns) * FOLDS
    return Signals(
        stated.odds(columns) * correction,
        judged.odds(columns) * correction,
        columns["owner_has_value"] > 0,
        columns["connected"] > 0,
        columns.get("rule_direct", 0 * correction) >= _NEARLY_PERFECT,
        columns["testimony"],
        columns["objection"],
    )


def train(evidence: Evidence, task: Task, seed: int, workers: Workers) -> Model | None:
    """Learn from facts that are hidden and found again. None if there are too few of those."""
    if sum(len(evidence.edges.facts[head]) for head in task.heads) < LEAST_EXAMPLES:
        return None
    examples = gather_examples(evidence, task, seed, workers)
    if examples is None or examples.hidden.sum() < LEAST_EXAMPLES:
        return None
    jobs = workers.jobs  # the examples are few enough for one machine, whatever the graph's size
    stated, judged = _fit_trees(examples, seed, jobs)
    places = examples.columns["relation"].astype(np.int32)
    rows = {head: np.flatnonzero(places == place) for place, head in enumerate(task.heads)}
    label = partial(_labelled, stated, judged, examples)
    labelled = dict(zip(rows, run_tasks(label, [*rows.values()], jobs, "Calibrating"), strict=True))
    calibrations = fit_calibrations(labelled)
    at_stake = np.zeros(len(places))
    for head, own in rows.items():  # what a text says is not screened, once the candidate is found
        signals = labelled[head].signals
        signals = signals._replace(testimony=signals.testimony * examples.needs_promise[own])
        at_stake[own] = calibrations[head].confidence(signals)
    parameters = {
        name: np.array([vars(calibrations[head])[name] for head in rows])[places]
        for name in vars(Calibration())
    }
    screen = Screen.fit(examples.quick_columns | parameters, examples.promise, at_stake, rows, seed)
    return Model(tuple(task.heads), stated, judged, calibrations, screen)


def _boosting(examples: Examples, trees: int, learning_rate: float) -> Boosting:
    # Leaves must be large, or they would single out the very facts that are missing, which training
    # meets as wrong examples.
    leaf = int(np.clip(examples.hidden.sum() // 15, 10, 150))
    return Boosting(
        trees, learning_rate, num_leaves=16, max_depth=4, min_data_in_leaf=leaf, lambda_l2=leaf / 5
    )


def _rough_odds(examples: Examples, seed: int) -> Floats:
    chance = np.where(examples.hidden, 1, min(1, _ROUGH_ROWS / len(examples.hidden)))
    rows = np.random.default_rng(seed).random(len(chance)) < chance
    columns, boosting = examples.quick_columns, _boosting(examples, 24, 0.5)
    trees = Trees.fit(columns, examples.hidden, examples.weights / chance, rows, boosting, seed)
    return trees.odds(columns)


def _fit_trees(examples: Examples, seed: int, jobs: int) -> tuple[Trees, Trees]:
    """Each is the average of several members, which share the wrong candidates out among them."""
    boosting = _boosting(examples, int(np.clip(examples.hidden.sum() // 80, 60, 100)), 0.18)
    blind = {
        n: own
        for n, own in examples.columns.items()
        if not n.startswith(("owner_", "rivals_", "objection"))
    }
    draws = np.random.default_rng([seed, 1]).random(len(examples.hidden))
    rough_odds = _rough_odds(examples, seed)
    # The strongest wrong candidates decide the top of the list, so every member gets them.
    chance = np.where(
        examples.hidden, 1, np.minimum(1, _LEAST_CHANCE + _CHANCE_PER_ODDS * rough_odds)
    )

    def fit(job: tuple[bool, int]) -> Trees:
        judged_only, member = job
        rows = (draws + member / _MEMBERS) % 1 < chance
        rows &= examples.judged | (not judged_only)
        columns, weights = blind if judged_only else examples.columns, examples.weights / chance
        return Trees.fit(columns, examples.hidden, weights, rows, boosting, seed + member)

    tasks = [(judged_only, member) for judged_only in (False, True) for member in range(_MEMBERS)]
    fitted = run_tasks(fit, tasks, jobs, "Fitting the model")
    return Trees.average(fitted[:_MEMBERS]), Trees.average(fitted[_MEMBERS:])


def _labelled(stated: Trees, judged: Trees, examples: Examples, rows: Ints) -> Labelled:
    columns, hidden = rows_of(examples.columns, rows), examples.hidden[rows]
    rates = columns["owner_mean_role_rate"][hidden]
    coverage = float(np.nanmedian(rates)) if np.isfinite(rates).any() else 0.5
    signals = _signals(stated, judged, columns)
    alone = examples.weights[rows] > 1
    return Labelled(signals, hidden, alone, examples.judged[rows], examples.counts[rows], coverage)
