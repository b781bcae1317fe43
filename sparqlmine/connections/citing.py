"""Turns what triads propose into the conclusions of Horn rules, which can be recounted."""

from collections.abc import Iterator, Sequence

import numpy as np

from sparqlmine.arrays import Ints, distinct, joined, pack, unpack
from sparqlmine.connections.finder import Found
from sparqlmine.counting.protocol import Engine, aimed, measured
from sparqlmine.graph.index import Index
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.scores import Scores
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z


def as_conclusions(
    parts: Sequence[Found], index: Index, engine: Engine, ids: Ints
) -> Iterator[tuple[Conclusions, Scores]]:
    """`ids` turns the entities of the cleaned `index` into those of the engine's whole graph."""
    names = index.relations
    for number in distinct(joined([part.relations for part in parts])).tolist():
        pairs, confidence, paths = [], [], []
        for part in parts:
            own = part.relations == number
            pairs.append(part.pairs[own])
            confidence.append(part.confidence[own])
            cited = own[part.path_of]
            paths.append((part.pairs[part.path_of[cited]], part.patterns[cited]))
        keys = joined(pairs)
        rows = np.searchsorted(keys, joined([pair for pair, _ in paths]))
        patterns, places = unpack(np.sort(pack(joined([p for _, p in paths]), rows)))
        used, starts = np.unique(patterns, return_index=True)
        bodies = [
            (Atom(X, names[first // 2], Z), Atom(Z, names[second // 2], Y))
            for first, second in (divmod(pattern, index.arrows) for pattern in used.tolist())
        ]
        rules = [aimed(Rule.empty(names[number]).extended(*body), engine.scope) for body in bodies]
        counted, own_places = measured(engine, rules), np.split(places, starts[1:])
        whole = pack(*(ids[ends] for ends in unpack(keys)))
        conclusions = Conclusions.ordered(
            names[number], counted, whole, own_places, [0] * len(rules)
        )
        yield conclusions, Scores(np.concatenate(confidence))
