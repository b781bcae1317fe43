"""Scores given triples and answers questions, all in one batch."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparqlmine.counting.protocol import Engine
from sparqlmine.counting.remembering import RememberingEngine
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.graph import Graph
from sparqlmine.mining.budget import Budget
from sparqlmine.model.given import score_given, with_explanations
from sparqlmine.model.keeping import kept
from sparqlmine.model.model import Model
from sparqlmine.model.teacher import Teacher
from sparqlmine.questions.answering import Options, citing, options_for
from sparqlmine.questions.ranker import ranker_for
from sparqlmine.results.conclusions import Scored
from sparqlmine.results.proposals import HeadProposals
from sparqlmine.results.record import SOUGHT
from sparqlmine.results.selection import Selection
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import Flags, Ints, contains, distinct, joined, pack, place_in_run
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.schema.ontology_filter import Finding, OntologyFilter

_ANSWERS = 10
"""A question gets so many answers, unless the user asks for another number."""
_SPARE = 30
"""So many more are ranked, since the ontology may rule some out."""

Chosen = tuple[Options, int]
"""Some options, and the place of one among them."""


class Answer(NamedTuple):
    """A triple that answers a question, or that was given whole."""

    triple: Atom
    is_stated: bool
    finding: Finding
    """What the ontology or a verdict has against it."""
    share: float | None = None


@dataclass
class Asker:
    """Answers rows that may have a "?". A whole triple is a question with itself as its answer."""

    graph: Graph
    model: Model
    relations: Sequence[str]
    """Those that are tried where the relation is sought."""
    selection: Selection
    ontology_filter: OntologyFilter
    teacher: Teacher
    refused: Collection[Atom]
    """The facts that verdicts reject."""
    budget: Budget
    """It bounds the ranker's search for chains."""
    seed: int
    jobs: int
    notes: list[str] = field(default_factory=list)
    """How far the searches got, if a budget cut them short."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many answers were left out, by the reason."""

    def ask(self, asked: list[Atom]) -> tuple[list[HeadProposals], dict[Atom, list[Answer]]]:
        """The evidence for all answers, and each row's answers from the best down.

        The graph must have all the terms of the rows.
        """
        if self.model.main.reach:
            self.notes += self.model.main.reach.notes
        all_options = self._options(asked)
        scored = self._scored(all_options)
        is_whole = np.array([SOUGHT not in row for row in asked], bool)
        best = self._best(all_options, scored, is_whole) if all_options else []

        chosen: dict[str, list[Chosen]] = defaultdict(list)
        for options, place in best:
            chosen[options.relation].append((options, place))
        engine = self._counting_engine()
        heads = run_tasks(
            lambda relation: self._explained(scored[relation], chosen[relation], engine),
            list(chosen),
            self.jobs,
            "Finding reasons",
        )

        described = {head.relation: self._described(head) for head in heads}
        answers: dict[Atom, list[Answer]] = {row: [] for row in asked}
        for options, place in best:
            answer = described[options.relation][options.pairs.item(place)]
            if not np.isnan(options.shares[place]):
                answer = answer._replace(share=options.shares.item(place))
            answers[asked[options.questions[place]]].append(answer)
        return heads, answers

    @cached_property
    def _edges(self) -> Edges:
        return self.model.features.evidence.edges

    @property
    def _top(self) -> int:
        return self.selection.top or _ANSWERS

    def _counting_engine(self) -> Engine:
        """An engine that remembers the counts of reasons from one call to the next."""
        engine = self.model.features.evidence.engine
        return kept(self.graph, "counts of reasons", engine, lambda: RememberingEngine(engine))

    def _options(self, asked: list[Atom]) -> list[Options]:
        arrow_of = self.model.features.evidence.engine.index.relation_arrow
        ends = list({end for row in asked for end in (row.subject, row.object)})
        id_of = dict(zip(ends, self._edges.terms.ids(ends).tolist(), strict=True))
        by_arrow: dict[int, dict[int, int]] = defaultdict(dict)
        with_both_ends: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        for number, (subject, relation, value) in enumerate(asked):
            if subject == SOUGHT:
                by_arrow[arrow_of[relation] + 1][id_of[value]] = number
            elif value == SOUGHT:
                by_arrow[arrow_of[relation]][id_of[subject]] = number
            else:
                with_both_ends[relation].append((number, id_of[subject], id_of[value]))
        found = []
        for relation, rows in with_both_ends.items():
            numbers, subjects, objects = np.array(rows).T
            found += self._between(relation, numbers, pack(subjects, objects))
        if by_arrow:
            found += self._ranked(by_arrow)
        return [options for options in found if len(options.pairs)]

    def _between(self, relation: str, questions: Ints, pairs: Ints) -> list[Options]:
        """The options of rows that give both ends."""
        if relation != SOUGHT:
            return [Options.unranked(relation, questions, pairs)]
        found = []
        for tried in self.relations:
            is_new = ~contains(self._edges.facts[tried], pairs)
            found.append(Options.unranked(tried, questions[is_new], pairs[is_new]))
        return found

    def _ranked(self, by_arrow: dict[int, dict[int, int]]) -> list[Options]:
        """The options of rows that seek one end."""
        ranker = ranker_for(self.graph, self.model, self.budget, self.seed, self.jobs)
        self.notes += ranker.reach.notes
        refusals = Counter(
            (end, fact.predicate) for fact in self.refused for end in (fact.subject, fact.object)
        )
        most = self._top + max(refusals.values(), default=0) + _SPARE
        return options_for(self.model, ranker, by_arrow, most, self.jobs)

    def _scored(self, all_options: list[Options]) -> dict[str, Scored]:
        by_relation: dict[str, list[Ints]] = defaultdict(list)
        for options in all_options:
            by_relation[options.relation].append(options.pairs)
        wanted = {relation: distinct(joined(pairs)) for relation, pairs in by_relation.items()}
        scored = score_given(self.model, wanted, self.seed, self.jobs)
        return self._corrected(scored) if scored and self.teacher.judged else scored

    def _corrected(self, scored: dict[str, Scored]) -> dict[str, Scored]:
        """Corrected by the verdicts on all candidates of `predict`, whichever were asked for."""
        terms = self._edges.terms
        judged = {
            relation: self.model.candidates.among(relation, pairs).pairs
            for relation, pairs in self.teacher.judged_pairs(terms).items()
            if relation in self.model.main.rules
        }
        judged = {relation: pairs for relation, pairs in judged.items() if len(pairs)}
        taught_by = list(score_given(self.model, judged, self.seed, self.jobs).values())
        corrected = self.teacher.corrected(list(scored.values()), self.graph, taught_by)
        for triples, confidence, *_ in corrected:
            findings = self.ontology_filter.findings(triples.relation, triples.pairs, terms)
            confidence[findings == Finding.REJECTED_BEFORE] = 0
        return dict(zip(scored, corrected, strict=True))

    def _best(
        self, all_options: list[Options], scored: dict[str, Scored], is_whole: Flags
    ) -> list[Chosen]:
        """The best options by question. One comes early if its confidence or its share is high."""
        parts = []
        for number, options in enumerate(all_options):
            of_relation = scored[options.relation]
            rows = np.searchsorted(of_relation.triples.pairs, options.pairs)
            confidence = of_relation.confidence[rows]
            is_kept = confidence >= self.selection.min_confidence
            is_answer = ~is_whole[options.questions]
            if is_answer.any():
                is_kept[is_answer] = self._are_proposals(of_relation, options.pairs[is_answer])
            merit = np.fmax(confidence, options.shares)
            places = np.flatnonzero(is_kept & ((merit > 0) | ~is_answer))
            described = options.pairs[places], merit[places], options.questions[places]
            parts.append((np.full(len(places), number), places, *described))
        numbers, places, pairs, merit, questions = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((pairs, -merit, questions))
        order = order[place_in_run(questions[order]) < self._top]
        best = zip(numbers[order].tolist(), places[order].tolist(), strict=True)
        return [(all_options[number], place) for number, place in best]

    def _are_proposals(self, scored: Scored, pairs: Ints) -> Flags:
        """Which of these triples `predict` would not leave out."""
        asked = _only(scored, distinct(pairs))
        chosen, _, left_out = replace(self.selection, top=None).choose(asked, self.ontology_filter)
        self.left_out += left_out
        return contains(asked.triples.pairs[chosen], pairs)

    def _explained(self, scored: Scored, chosen: Sequence[Chosen], engine: Engine) -> HeadProposals:
        scored = _only(scored, np.unique([options.pairs[place] for options, place in chosen]))
        scored = scored._replace(triples=citing(scored.triples, chosen, engine))
        return HeadProposals.of(
            with_explanations(self.model, scored),
            selection=None,
            ontology_filter=self.ontology_filter,
            engine=engine,
            cite_all=self.model.main.method.scorer != "calibrated",
        )

    def _described(self, head: HeadProposals) -> dict[int, Answer]:
        """Each triple by its pair."""
        terms = self._edges.terms
        relation = head.relation
        are_stated = contains(self._edges.facts[relation], head.pairs).tolist()
        findings = map(Finding, self.ontology_filter.findings(relation, head.pairs, terms).tolist())
        pairs = head.pairs.tolist()
        triples = (Atom(terms[pair >> 32], relation, terms[pair & 0xFFFFFFFF]) for pair in pairs)
        return dict(zip(pairs, map(Answer, triples, are_stated, findings), strict=True))


def _only(scored: Scored, pairs: Ints) -> Scored:
    is_kept = contains(pairs, scored.triples.pairs)
    triples = scored.triples.only(is_kept)
    return scored._replace(triples=triples, confidence=scored.confidence[is_kept])
