"""The best answers to one question, with their confidence, their share and their reasons."""

from collections import defaultdict

import numpy as np

from sparqlmine.arrays import Floats, contains, unpack
from sparqlmine.counting.protocol import measured, step
from sparqlmine.predictions.conclusions import Scored
from sparqlmine.rules.rule import EXTRA_VARIABLES, Atom, Rule, X, Y
from sparqlmine.tasks.predictor import Predictor
from sparqlmine.tasks.questions import kernels
from sparqlmine.tasks.questions.candidates import AnswerFinder, Answers
from sparqlmine.tasks.questions.ranker import Ranker

_MOST_RULES = 3


def best_answers(
    predictor: Predictor, ranker: Ranker, arrow: int, entity: int, most: int
) -> tuple[Scored, Floats]:
    """The `most` answers with the highest shares, and all that `predict` would propose.

    An answer that is not on the ranker's shortlist has NaN for its share.
    """
    finder, engine = ranker.finder, predictor.features.evidence.engine
    relation, found = finder.index.relations[arrow // 2], finder.answers(arrow, np.array([entity]))
    shares, pairs = ranker.shares(arrow, found), found.pairs(arrow)
    strengths = found.by_rules[:, : kernels.CITED, kernels.BEST]
    rows = np.argsort(-shares, kind="stable")
    rows = rows[strengths[rows].any(axis=1)][:most]

    candidates = predictor.task.candidates(relation)
    triples = candidates.only(unpack(candidates.pairs)[arrow % 2] == entity).including(pairs[rows])
    places: dict[Rule, list[int]] = defaultdict(list)
    for row in rows.tolist():
        for kind in np.argsort(-strengths[row], kind="stable")[:_MOST_RULES].tolist():
            if strengths[row, kind]:
                rule = _cited_rule(finder, arrow, found, row, kind)
                if relation in engine.scope.with_constants and rule.head.object == Y:
                    continue  # a literal is only ever a constant, never the value of a variable
                places[rule].append(int(np.searchsorted(triples.pairs, pairs[row])))
    triples = triples.citing(zip(measured(engine, list(places)), places.values(), strict=True))

    by_triple, ranked = np.full(len(triples.pairs), np.nan), contains(triples.pairs, pairs)
    by_triple[np.searchsorted(triples.pairs, pairs[ranked])] = shares[ranked].round(6)
    return predictor.scored(triples, candidates), by_triple


def _cited_rule(finder: AnswerFinder, arrow: int, found: Answers, row: int, kind: int) -> Rule:
    """The best rule of one kind for the answer in this row."""
    index, cited = finder.index, found.cited.item(row, kind)
    terms, (asked, sought) = index.edges.terms, (Y, X) if arrow % 2 else (X, Y)

    def atom(start: str, along: int, end: str) -> Atom:
        return step(start, index.relations[along // 2], end, backward=bool(along % 2))

    along, value = divmod(cited, 1 << 32)
    if kind == kernels.OWN_VALUE:
        head = atom(asked, arrow, terms[found.entities[row]])
        return Rule(head, (atom(asked, along, terms[value]),))
    if kind == kernels.THEIR_VALUE:
        head = atom(terms[found.questions[row]], arrow, sought)
        return Rule(head, (atom(sought, along, terms[value]),))
    chain = [along for along in finder.chains(arrow).arrows[cited].tolist() if along >= 0]
    nodes = [asked, *EXTRA_VARIABLES[: len(chain) - 1], sought]
    rule = Rule.canonical(atom(asked, arrow, sought), map(atom, nodes, chain, nodes[1:]))
    return rule.with_distinct_variables() if len(chain) > 2 else rule
