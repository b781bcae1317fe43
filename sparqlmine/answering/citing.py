"""Turns the best answers to a question into the conclusions of rules, with exact counts."""

from collections import defaultdict

import numpy as np

from sparqlmine.answering import kernels
from sparqlmine.answering.evidence import Candidates, Witness
from sparqlmine.arrays import Floats, pack
from sparqlmine.counting.protocol import Engine, measured, step
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.scores import Scores
from sparqlmine.rules.rule import EXTRA_VARIABLES, Atom, Rule, X, Y

_MOST_RULES = 3


def as_conclusions(
    witness: Witness, engine: Engine, arrow: int, found: Candidates, confidence: Floats, most: int
) -> tuple[Conclusions, Scores]:
    """The `most` best candidates that some rule speaks for."""
    strengths = found.evidence[:, kernels.BEST_RULES]
    rows = np.argsort(-confidence, kind="stable")
    rows = rows[strengths[rows].any(axis=1)][:most]
    pairs = pack(*(found.questions[rows], found.entities[rows])[:: -1 if arrow % 2 else 1])
    rows, pairs = rows[np.argsort(pairs)], np.sort(pairs)
    places: dict[Rule, list[int]] = defaultdict(list)
    for place, row in enumerate(rows.tolist()):
        for kind in np.argsort(-strengths[row], kind="stable")[:_MOST_RULES].tolist():
            if strengths[row, kind]:
                ends = found.questions.item(row), found.entities.item(row)
                places[_rule(witness, arrow, kind, found.cited.item(row, kind), *ends)].append(
                    place
                )
    relation, counted = witness.index.relations[arrow // 2], measured(engine, list(places))
    own = [np.array(own) for own in places.values()]
    conclusions = Conclusions.ordered(relation, counted, pairs, own, [0] * len(own))
    return conclusions, Scores(np.minimum(confidence[rows], 0.99).round(6))


def _rule(witness: Witness, arrow: int, kind: int, cited: int, question: int, answer: int) -> Rule:
    index = witness.index
    terms, (asked, sought) = index.edges.terms, (Y, X) if arrow % 2 else (X, Y)

    def atom(start: str, along: int, end: str) -> Atom:
        return step(start, index.relations[along // 2], end, backward=bool(along % 2))

    if kind in (kernels.OWN_VALUE, kernels.THEIR_VALUE):
        along, value = divmod(cited, 1 << 32)
        if kind == kernels.OWN_VALUE:
            return Rule(atom(asked, arrow, terms[answer]), (atom(asked, along, terms[value]),))
        return Rule(atom(terms[question], arrow, sought), (atom(sought, along, terms[value]),))
    chain = [along for along in witness.chains(arrow).arrows[cited].tolist() if along >= 0]
    nodes = [asked, *EXTRA_VARIABLES[: len(chain) - 1], sought]
    rule = Rule.canonical(atom(asked, arrow, sought), map(atom, nodes, chain, nodes[1:]))
    return rule.with_distinct_variables() if len(chain) > 2 else rule
