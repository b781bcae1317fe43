"""Hides a tenth of the facts, runs each scorer on the rest, and marks its proposals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from sparqlmine.candidates.method import Method
from sparqlmine.errors import SparqlmineError
from sparqlmine.evaluation.metrics import Marked, Quality, quality
from sparqlmine.features.evidence import Evidence
from sparqlmine.model.folds import NO_FOLD, Folds, Unit
from sparqlmine.model.model import Model
from sparqlmine.model.proposing import by_formula
from sparqlmine.model.saving import Learned
from sparqlmine.results.conclusions import Scored
from sparqlmine.runtime.arrays import Ints, contains, distinct, joined, pack, unpack
from sparqlmine.runtime.workers import Workers


@dataclass(frozen=True)
class ScorerReport:
    """How well one scorer found the hidden facts."""

    scorer: str
    """The one that made the numbers."""
    rules: int
    overall: Quality
    by_relation: dict[str, Quality]
    """Most hidden facts first."""
    notes: list[str]
    """How far the search got, if a budget cut it short."""


class HoldOut:
    """One choice of hidden facts, on which several scorers can be compared.

    With `on_links`, the facts behind one linked pair in ten are hidden, and otherwise one fact in
    ten. `hidden` has the packed pairs that are to be found, for each of the `heads`.
    """

    def __init__(self, whole: Evidence, heads: Iterable[str], seed: int, *, on_links: bool) -> None:
        self._whole = whole.edges
        self._on_links = on_links
        self._seed = seed
        self._folds = Folds(whole.engine, Unit.LINK if on_links else Unit.FACT, seed)
        hidden = self._folds.hidden(0)
        self._visible = whole.without(hidden)
        self._number = {relation: number for number, relation in enumerate(hidden)}
        self.hidden: dict[str, Ints] = {}
        for relation in heads:
            sought = self._findable(hidden[relation], whole.engine.scope.subject_class)
            if len(sought):
                self.hidden[relation] = sought
        if not self.hidden:
            kind = "facts with a link" if on_links else "facts"
            raise SparqlmineError(
                f"There are too few {kind} to hide one in ten. Use a larger graph."
            )

    def judge(self, method: Method, workers: Workers) -> ScorerReport:
        """Mine and score on the visible facts, and compare the proposals with the hidden ones."""
        if method.scorer == "calibrated":
            model = Model(self._visible, method, workers, Learned())
            outcome = model.propose(0, {}, self._mark, workers)
        else:
            outcome = by_formula(method, self._visible.engine, self._mark, workers)
        nothing = Marked(*(np.zeros(0, kind) for kind in (int, int, float, bool, bool, bool)))
        marked = Marked(*map(np.concatenate, zip(nothing, *outcome.kept, strict=True)))
        ties = np.random.default_rng(self._seed).random(len(marked.right))
        marked = marked.only(np.lexsort((ties, -marked.confidence)))
        by_relation = {
            r: self._quality(marked.only(marked.relation == self._number[r]), {r: self.hidden[r]})
            for r in sorted(self.hidden, key=lambda relation: -len(self.hidden[relation]))
        }
        return ScorerReport(
            outcome.scorer,
            len(outcome.rules),
            self._quality(marked, self.hidden),
            by_relation,
            outcome.reach.notes if outcome.reach else [],
        )

    def _findable(self, pairs: Ints, subject_class: str | None) -> Ints:
        """Those of the hidden facts that a run is asked for. Others went as their companions."""
        if self._on_links:
            pairs = pairs[contains(self._whole.links, pairs)]
        if subject_class is not None:
            pairs = pairs[contains(self._whole.members[subject_class], pairs >> 32)]
        return pairs

    def _quality(self, marked: Marked, hidden: Mapping[str, Ints]) -> Quality:
        questions = distinct(joined([self._questions(r, keys) for r, keys in hidden.items()]))
        return quality(marked, questions, sum(map(len, hidden.values())))

    def _mark(self, scored: Scored) -> Marked:
        """Note for each of one relation's proposals whether it is right, and can be judged."""
        relation = scored.triples.relation
        pairs = scored.triples.pairs
        ends = self._ends(relation, pairs)
        whole, visible = (
            contains(distinct(self._ends(relation, edges.facts[relation])), ends)
            for edges in (self._whole, self._visible.edges)
        )
        right = contains(self.hidden.get(relation, pairs[:0]), pairs)
        number = np.full(len(pairs), self._number[relation])
        marked = Marked(
            number, self._questions(relation, pairs), scored.confidence, right, whole, visible
        )
        # A proposal beside a visible twin or inverse cannot have been hidden, so it is not marked.
        return marked.only(np.isin(self._folds.fold_of(relation, pairs), (NO_FOLD, 0)))

    def _ends(self, relation: str, pairs: Ints) -> Ints:
        """Each pair's end that has fewer values for the relation, as PCA confidence uses it."""
        return unpack(pairs)[self._whole.relations[relation].functional_end]

    def _questions(self, relation: str, pairs: Ints) -> Ints:
        """The question that each pair answers: its link, or its relation and functional end."""
        if self._on_links:
            return pairs
        return pack(np.full(len(pairs), self._number[relation]), self._ends(relation, pairs))
