"""`train` and the `Model` that it gives."""

from dataclasses import dataclass, replace

import numpy as np

from sparqlmine.arrays import Floats
from sparqlmine.features.evidence import Columns, Evidence
from sparqlmine.mining.workers import Workers
from sparqlmine.model.calibration import Calibration, Labelled, Signals, fit_calibrations
from sparqlmine.model.examples import Examples, Task, gather_examples, rows_of, share_kept
from sparqlmine.model.folds import FOLDS
from sparqlmine.model.trees import Boosting, Trees
from sparqlmine.parallel import run_tasks

LEAST_EXAMPLES = 200
"""A model needs this many hidden facts among its candidates."""
_NEARLY_PERFECT = 0.85
_MEMBERS = 2
_MOST_ROWS = 300_000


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

    def confidence(self, relation: str, columns: Columns) -> Floats:
        place = self.relations.index(relation) if relation in self.relations else np.nan
        columns = columns | {"relation": np.full(len(columns["promise"]), place)}
        calibration = self.calibrations.get(relation, Calibration())
        return calibration.confidence(self.signals(columns))

    def signals(self, columns: Columns) -> Signals:
        """The odds are corrected for the sampling of wrong candidates, and for hiding one fold."""
        correction = share_kept(columns) * FOLDS
        return Signals(
            self.stated.odds(columns) * correction,
            self.judged.odds(columns) * correction,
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
    model = Model(tuple(task.heads), *_fit_trees(examples, seed, jobs), {})
    by_relation = run_tasks(
        lambda place: _labelled(model, examples, place), range(len(task.heads)), jobs, "Calibrating"
    )
    return replace(
        model, calibrations=fit_calibrations(dict(zip(task.heads, by_relation, strict=True)))
    )


def _fit_trees(examples: Examples, seed: int, jobs: int) -> tuple[Trees, Trees]:
    """Each is the average of several members, which share the wrong candidates out among them."""
    # Leaves must be large, or they would single out the very facts that are missing, which training
    # meets as wrong examples.
    leaf = int(np.clip(examples.hidden.sum() // 15, 10, 150))
    trees = int(np.clip(examples.hidden.sum() // 80, 60, 100))
    boosting = Boosting(
        trees,
        learning_rate=0.18,
        num_leaves=16,
        max_depth=4,
        min_data_in_leaf=leaf,
        lambda_l2=leaf / 5,
    )
    blind = {
        n: own
        for n, own in examples.columns.items()
        if not n.startswith(("owner_", "rivals_", "objection"))
    }
    draws = np.random.default_rng(seed).random(len(examples.hidden))
    share = min(1 / _MEMBERS, _MOST_ROWS / len(draws))

    def fit(job: tuple[bool, int]) -> Trees:
        judged_only, member = job
        # The strongest wrong candidates decide the top of the list, so every member gets them.
        chance = np.where(
            examples.hidden, 1, np.minimum(1, share * (1 + 10 * examples.columns["promise"]))
        )
        rows = (draws + member / _MEMBERS) % 1 < chance
        rows &= examples.judged | (not judged_only)
        columns, weights = blind if judged_only else examples.columns, examples.weights / chance
        return Trees.fit(columns, examples.hidden, weights, rows, boosting, seed + member)

    tasks = [(judged_only, member) for judged_only in (False, True) for member in range(_MEMBERS)]
    fitted = run_tasks(fit, tasks, jobs, "Fitting the model")
    return Trees.average(fitted[:_MEMBERS]), Trees.average(fitted[_MEMBERS:])


def _labelled(model: Model, examples: Examples, place: int) -> Labelled:
    rows = np.flatnonzero(examples.columns["relation"] == place)
    columns, hidden = rows_of(examples.columns, rows), examples.hidden[rows]
    rates = columns["owner_mean_role_rate"][hidden]
    coverage = float(np.nanmedian(rates)) if np.isfinite(rates).any() else 0.5
    signals = model.signals(columns)
    alone = examples.weights[rows] > 1
    return Labelled(signals, hidden, alone, examples.judged[rows], examples.counts[rows], coverage)
