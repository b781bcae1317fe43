"""Sets up the rules and the scorer for one graph, within a budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sparqlmine.answering.evidence import Witness
from sparqlmine.answering.scorer import AnswerScorer, Examples, examples
from sparqlmine.arrays import Ints, lottery
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.graph.index import Index
from sparqlmine.mining.budget import Budget, Reach
from sparqlmine.prediction.companions import find_companions
from sparqlmine.prediction.folds import FOLDS, Folds


@dataclass(frozen=True)
class Answerer:
    witness: Witness
    scorer: AnswerScorer
    reach: Reach


def train(
    engine: IndexEngine,
    relations: Sequence[str],
    held_out: Mapping[str, Ints],
    wanted: int,
    budget: Budget,
    seed: int,
    jobs: int,
) -> Answerer:
    """Learn from the held-out facts, and then from hidden ones until there are `wanted`.

    A step of the budget is one relation's longer chains, the largest relation first.
    """
    index, edges = engine.index, engine.index.edges
    relations = sorted(relations, key=lambda relation: (-len(edges.facts[relation]), relation))
    short_only: set[str] = set()
    witness = Witness(index, seed, short_only)
    arrows = [index.relation_arrow[relation] for relation in relations]
    learned, reach = budget.run(witness.learn, arrows, jobs, "Learning chains")
    short_only.update(relations[reach.steps :])
    for arrow, chains in zip(arrows, learned, strict=False):
        witness.keep(arrow, chains)
    parts: list[Examples] = examples(witness, held_out, seed, jobs)
    lacking = wanted - sum(map(len, held_out.values()))
    folds = Folds(edges, find_companions(engine), seed, on_links=False) if lacking > 0 else None
    for fold in range(FOLDS):
        if folds is None or lacking <= 0:
            break
        hidden = folds.hidden(fold)
        asked = {relation: hidden[relation] for relation in relations if relation in hidden}
        share = lacking / max(sum(map(len, asked.values())), 1)
        asked = {relation: keys[lottery(keys, seed) < share] for relation, keys in asked.items()}
        parts += examples(
            Witness(Index(edges.without(hidden)), seed, short_only), asked, seed, jobs
        )
        lacking = 0 if share <= 1 else lacking - sum(map(len, asked.values()))
    return Answerer(witness, AnswerScorer(parts, seed, jobs), reach)
