"""Finds the possible answers to questions, and the rules that explain those that are chosen."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sparqlmine.counting.protocol import Engine, measured, step
from sparqlmine.model.model import Model
from sparqlmine.questions import kernels
from sparqlmine.questions.ranker import Ranker
from sparqlmine.questions.shortlists import AnswerFinder, Answers
from sparqlmine.questions.walks import path_arrows
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.rules.rule import EXTRA_VARIABLES, Atom, Rule, X, Y
from sparqlmine.runtime.arrays import Floats, Ints, contains, place_in_run, unpack
from sparqlmine.runtime.parallel import run_tasks

_MOST_RULES = 3
_QUESTIONS_AT_A_TIME = 200


class Options(NamedTuple):
    """Triples of one relation, each of which may answer a question."""

    relation: str
    questions: Ints
    """For each triple, the number of its question."""
    pairs: Ints
    shares: Floats
    """NaN where the ranker gave none."""
    rules_of: Callable[[int], Iterable[Rule]] = lambda place: ()
    """Gives the ranker's best rules for the triple at a place."""

    @classmethod
    def unranked(cls, relation: str, questions: Ints, pairs: Ints) -> "Options":
        """Triples that the ranker has not seen."""
        return cls(relation, questions, pairs, np.full(len(pairs), np.nan))


def options_for(
    model: Model, ranker: Ranker, asked: Mapping[int, Mapping[int, int]], most: int, jobs: int
) -> list[Options]:
    """For each question, the `most` answers with the highest shares and all that `predict` has.

    `asked` gives the number of a question by its arrow and its entity.
    """
    finder = ranker.finder
    # Only a trained ranker can weigh an answer that nothing but the walk reaches.
    kinds = [kind for kind in range(kernels.CITED) if ranker.trees or kind != kernels.WALK]

    def of_arrow(arrow: int) -> list[Options]:
        relation = finder.index.relations[arrow // 2]
        entities, numbers = np.array(sorted(asked[arrow].items())).T
        proposed = model.candidates.pairs_at(relation, arrow % 2, entities)
        if model.is_for_types(relation) and arrow % 2 == 0:
            proposed = np.union1d(proposed, model.types.likely(entities))
        is_unranked = np.ones(len(proposed), bool)
        options = []
        for some in np.array_split(entities, len(entities) // _QUESTIONS_AT_A_TIME + 1):
            found = finder.answers(arrow, some)
            shares = ranker.shares(arrow, found).round(6)
            rows = np.lexsort((-shares, found.questions))
            has_reason = found.best_confidences[:, kinds].any(axis=1)
            rows = rows[(has_reason | contains(proposed, found.pairs(arrow)))[rows]]
            is_proposed = contains(proposed, found.pairs(arrow)[rows])
            rows = rows[(place_in_run(found.questions[rows]) < most) | is_proposed]
            best = Answers._make(column[rows] for column in found)
            is_unranked &= ~contains(np.sort(best.pairs(arrow)), proposed)
            questions = numbers[np.searchsorted(entities, best.questions)]
            rules_of = partial(_best_rules, finder, arrow, best)
            options.append(Options(relation, questions, best.pairs(arrow), shares[rows], rules_of))
        unranked = proposed[is_unranked]
        questions = numbers[np.searchsorted(entities, unpack(unranked)[arrow % 2])]
        return [*options, Options.unranked(relation, questions, unranked)]

    by_arrow = run_tasks(of_arrow, list(asked), jobs, "Finding answers")
    return [options for of_one_arrow in by_arrow for options in of_one_arrow]


def citing(
    triples: Conclusions, answers: Sequence[tuple[Options, int]], engine: Engine
) -> Conclusions:
    """The triples with the ranker's rules for these answers, counted exactly."""
    places: dict[Rule, set[int]] = defaultdict(set)
    has_literals = triples.relation in engine.scope.with_constants
    for options, place in answers:
        for rule in options.rules_of(place):
            # A literal is only ever a constant, never the value of a variable.
            if not (has_literals and rule.head.object == Y):
                places[rule].add(int(np.searchsorted(triples.pairs, options.pairs[place])))
    counted = measured(engine, list(places))
    return triples.citing(zip(counted, map(list, places.values()), strict=True))


def _best_rules(finder: AnswerFinder, arrow: int, found: Answers, row: int) -> list[Rule]:
    confidences = found.best_confidences[row]
    kinds = np.argsort(-confidences, kind="stable")[:_MOST_RULES].tolist()
    kinds = [kind for kind in kinds if confidences[kind]]
    # A walk's path need not be a rule that ever held, so it is cited only for want of a better one.
    kinds = [kind for kind in kinds if kind != kernels.WALK] or kinds
    return [_cited_rule(finder, arrow, found, row, kind) for kind in kinds]


def _cited_rule(finder: AnswerFinder, arrow: int, found: Answers, row: int, kind: int) -> Rule:
    """The best rule of one kind for the answer in this row."""
    index = finder.index
    terms = index.edges.terms
    cited = found.cited.item(row, kind)
    asked, sought = (Y, X) if arrow % 2 else (X, Y)

    def atom(start: str, along: int, end: str) -> Atom:
        return step(start, index.relations[along // 2], end, backward=bool(along % 2))

    along, value = divmod(cited, 1 << 32)
    if kind == kernels.OWN_VALUE:
        head = atom(asked, arrow, terms[found.entities[row]])
        return Rule(head, (atom(asked, along, terms[value]),))
    if kind == kernels.THEIR_VALUE:
        head = atom(terms[found.questions[row]], arrow, sought)
        return Rule(head, (atom(sought, along, terms[value]),))
    if kind == kernels.WALK:
        chain = path_arrows(cited, index.arrows)
    else:
        chain = [along for along in finder.chains(arrow).arrows[cited].tolist() if along >= 0]
    nodes = [asked, *EXTRA_VARIABLES[: len(chain) - 1], sought]
    rule = Rule.canonical(atom(asked, arrow, sought), map(atom, nodes, chain, nodes[1:]))
    return rule.with_distinct_variables() if len(chain) > 2 else rule
