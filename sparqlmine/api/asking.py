"""Scores given triples and answers questions in one batch, with what the graph has kept."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparqlmine.api.learning import kept_predictor, kept_ranker
from sparqlmine.api.proposing import PredictionRun
from sparqlmine.arrays import Flags, Ints, contains, distinct, joined, pack, place_in_run
from sparqlmine.mining.budget import Budget
from sparqlmine.parallel import run_tasks
from sparqlmine.predictions.conclusions import Scored
from sparqlmine.predictions.proposals import HeadProposals
from sparqlmine.predictions.record import SOUGHT
from sparqlmine.rules.rule import Atom
from sparqlmine.schema.ontology_filter import Finding, OntologyFilter
from sparqlmine.tasks.given import score_given, with_explanations
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.questions.answering import Options, citing, options_for

_ANSWERS = 10
_SPARE = 30  # for answers that the ontology rules out

Chosen = tuple[Options, int]
"""Some options, and the place of one among them."""


class Answer(NamedTuple):
    triple: Atom
    is_stated: bool
    finding: Finding
    share: float | None = None


class Asker:
    """A whole triple is taken for a question whose one answer is that triple."""

    def __init__(self, run: PredictionRun, method: Method, budget: Budget) -> None:
        self._run, self._seed, self._budget = run, method.seed, budget
        self.predictor, self._engine = kept_predictor(run.job, method, run.learned)
        self._edges = self.predictor.features.evidence.edges
        self._filter = OntologyFilter(run.job.graph, run.job.ontology, run.rejected)
        self.notes = reach.notes if (reach := self.predictor.task.reach) else []
        self._top = run.selection.top or _ANSWERS
        self.left_out: Counter[str] = Counter()

    def ask(self, asked: list[Atom]) -> tuple[list[HeadProposals], dict[Atom, list[Answer]]]:
        """The evidence for all answers, and each row's answers from the best down.

        The graph must have all the terms of the rows.
        """
        options, jobs = self._options(asked), self._run.job.jobs
        by_relation: dict[str, list[Ints]] = defaultdict(list)
        for own in options:
            by_relation[own.relation].append(own.pairs)
        wanted = {relation: distinct(joined(own)) for relation, own in by_relation.items()}
        scored = self._corrected(score_given(self.predictor, wanted, self._seed, jobs))
        is_whole = np.array([SOUGHT not in one for one in asked], bool)
        best = self._best(options, scored, is_whole) if options else []
        chosen: dict[str, list[Chosen]] = defaultdict(list)
        for own, place in best:
            chosen[own.relation].append((own, place))
        heads = run_tasks(
            lambda r: self._explained(scored[r], chosen[r]), list(chosen), jobs, "Finding reasons"
        )
        described = {head.relation: self._described(head) for head in heads}
        answers: dict[Atom, list[Answer]] = {one: [] for one in asked}
        for own, place in best:
            answer, share = described[own.relation][own.pairs.item(place)], own.shares.item(place)
            answers[asked[own.questions[place]]].append(
                answer if np.isnan(share) else answer._replace(share=share)
            )
        return heads, answers

    def _options(self, asked: list[Atom]) -> list[Options]:
        run, index = self._run, self.predictor.features.evidence.engine.index
        ends = list({end for one in asked for end in one[::2]})
        id_of = dict(zip(ends, self._edges.terms.ids(ends).tolist(), strict=True))
        by_arrow: dict[int, dict[int, int]] = defaultdict(dict)
        with_both_ends: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        for number, (subject, relation, value) in enumerate(asked):
            if SOUGHT in (subject, value):
                arrow = index.relation_arrow[relation] + (subject == SOUGHT)
                by_arrow[arrow][id_of[value if subject == SOUGHT else subject]] = number
            else:
                with_both_ends[relation].append((number, id_of[subject], id_of[value]))
        options = []
        for relation, rows in with_both_ends.items():
            numbers, xs, ys = np.array(rows).T
            pairs = pack(xs, ys)
            if relation != SOUGHT:
                options.append(Options.unranked(relation, numbers, pairs))
                continue
            for head in run.job.heads or sorted(set(self.predictor.task.heads) - run.job.mirrors):
                new = ~contains(self._edges.facts[head], pairs)
                options.append(Options.unranked(head, numbers[new], pairs[new]))
        if by_arrow:
            ranker = kept_ranker(run.job, self.predictor, self._budget, self._seed)
            self.notes += ranker.reach.notes
            refused = Counter((end, fact.predicate) for fact in run.rejected for end in fact[::2])
            most = self._top + max(refused.values(), default=0) + _SPARE
            options += options_for(self.predictor, ranker, by_arrow, most, run.job.jobs)
        return [own for own in options if len(own.pairs)]

    def _corrected(self, scored: dict[str, Scored]) -> dict[str, Scored]:
        """By the verdicts on all candidates of `predict`, whichever triples were asked for."""
        run, teaching, terms = self._run, self._run.teaching, self._edges.terms
        if not teaching.judged or not scored:
            return scored
        judged = teaching.judged_pairs(terms)
        proposed = {
            relation: self.predictor.task.candidates_among(relation, pairs).pairs
            for relation, pairs in judged.items()
            if relation in self.predictor.task.heads
        }
        proposed = {relation: pairs for relation, pairs in proposed.items() if len(pairs)}
        taught = score_given(self.predictor, proposed, self._seed, run.job.jobs)
        corrected = teaching.corrected(list(scored.values()), run.job.graph, list(taught.values()))
        for own in corrected:
            findings = self._filter.findings(own.triples.relation, own.triples.pairs, terms)
            own.confidence[findings == Finding.REJECTED_BEFORE] = 0
        return dict(zip(scored, corrected, strict=True))

    def _best(
        self, options: list[Options], scored: dict[str, Scored], is_whole: Flags
    ) -> list[Chosen]:
        """By question. An answer comes early if its confidence or its share is high."""
        selection, parts = self._run.selection, []
        for number, own in enumerate(options):
            every = scored[own.relation]
            confidence = every.confidence[np.searchsorted(every.triples.pairs, own.pairs)]
            kept, is_answer = confidence >= selection.min_confidence, ~is_whole[own.questions]
            if is_answer.any():
                kept[is_answer] = self._are_proposals(every, own.pairs[is_answer])
            merit = np.fmax(confidence, own.shares)
            places = np.flatnonzero(kept & ((merit > 0) | ~is_answer))
            whose = np.full(len(places), number)
            parts.append((whose, places, own.pairs[places], -merit[places], own.questions[places]))
        numbers, places, *keys, questions = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((*keys, questions))
        order = order[place_in_run(questions[order]) < self._top]
        best = zip(numbers[order].tolist(), places[order].tolist(), strict=True)
        return [(options[number], place) for number, place in best]

    def _are_proposals(self, scored: Scored, pairs: Ints) -> Flags:
        """Which of these triples `predict` would not leave out."""
        own = _only(scored, distinct(pairs))
        selection = replace(self._run.selection, top=None)
        kept, _, left_out = selection.choose(own, self._filter)
        self.left_out += left_out
        return contains(own.triples.pairs[kept], pairs)

    def _explained(self, scored: Scored, chosen: Sequence[Chosen]) -> HeadProposals:
        scored = _only(scored, np.unique([own.pairs[place] for own, place in chosen]))
        scored = scored._replace(triples=citing(scored.triples, chosen, self._engine))
        return HeadProposals.of(
            with_explanations(self.predictor, scored),
            selection=None,
            ontology_filter=self._filter,
            engine=self._engine,
            cite_all=self._run.learned is None,
        )

    def _described(self, head: HeadProposals) -> dict[int, Answer]:
        """Each triple by its pair."""
        terms, relation = self._edges.terms, head.relation
        stated = contains(self._edges.facts[relation], head.pairs).tolist()
        findings = map(Finding, self._filter.findings(relation, head.pairs, terms).tolist())
        pairs = head.pairs.tolist()
        triples = (Atom(terms[pair >> 32], relation, terms[pair & 0xFFFFFFFF]) for pair in pairs)
        return dict(zip(pairs, map(Answer, triples, stated, findings), strict=True))


def _only(scored: Scored, pairs: Ints) -> Scored:
    kept = contains(pairs, scored.triples.pairs)
    return scored._replace(triples=scored.triples.only(kept), confidence=scored.confidence[kept])
