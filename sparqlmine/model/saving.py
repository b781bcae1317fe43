"""Models as JSON. A file holds only names and numbers, so opening one runs no code."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sparqlmine.arrays import Floats
from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.edges import Edges
from sparqlmine.model.calibration import Calibration
from sparqlmine.model.screen import LEVELS, Screen
from sparqlmine.model.training import Model
from sparqlmine.model.trees import Trees
from sparqlmine.rules.rule import Atom, MeasuredRule, Rule
from sparqlmine.version import VERSION

FORMAT = "sparqlmine model"
FORMAT_VERSION = 2
_RULE_FIELDS = ("support", "pca_body_size", "head_size", "functional_variable")

Arrays = dict[str, Any]


@dataclass(eq=False)
class Learned:
    """All that has been trained on one graph. A run trains only the parts that it needs."""

    models: dict[str, Model | None] = field(default_factory=dict)
    """By task and options, such as `links` or `facts with --seed 1`. None if there was too little
    to learn from, which a later run with the saved file tries again."""
    rankers: dict[str, Trees | None] = field(default_factory=dict)
    """What orders the answers to questions, by its options."""
    rules: dict[str, dict[str, list[MeasuredRule]]] = field(default_factory=dict)
    """By search and head. Unlike trees, they hold only for the graph that they were mined on."""
    chains: dict[str, dict[int, list[Arrays]]] = field(default_factory=dict)
    """By ranker and by a relation's arrow, the chains in both directions; also for one graph."""

    @property
    def trained(self) -> list[str]:
        """The parts that have trees, in words."""
        models = [f"the model of {name}" for name, own in self.models.items() if own]
        return models + [f"the ranker of {name}" for name, own in self.rankers.items() if own]


def as_json(learned: Learned, edges: Edges) -> Iterator[str]:
    """Without the last brace, which comes with the file's checksum."""

    def plain(value: Any) -> Any:
        if isinstance(value, MeasuredRule):
            return [*value.rule, *(getattr(value, name) for name in _RULE_FIELDS)]
        return value.tolist() if isinstance(value, np.ndarray) else vars(value)

    parts = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": VERSION}
    parts |= {"graph": _digest(edges), **vars(learned)}
    yield json.dumps(parts, default=plain, separators=(",", ":")).removesuffix("}")


def read_model(path: Path, edges: Edges | None) -> Learned:
    """The rules and chains are left out unless the file was written for these very edges."""
    remedy = "Give a file that --save-model wrote."
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] != FORMAT:
            raise ValueError("another format")
        if saved["format_version"] > FORMAT_VERSION:
            raise SparqlmineError(
                f"{path} was written by sparqlmine {saved['version']}, in a newer format. "
                "Upgrade sparqlmine, or train again without --model."
            )
        learned = Learned(
            {name: _model(own) for name, own in saved["models"].items() if own},
            {name: _trees(own) for name, own in saved["rankers"].items() if own},
        )
        if edges and (saved["version"], saved.get("graph")) == (VERSION, _digest(edges)):
            _add_searches(learned, saved, arrows=2 * len(edges.facts))
        return learned
    except OSError as error:
        raise SparqlmineError(f"Could not read {path}: {error.strerror}. {remedy}") from None
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
        raise SparqlmineError(f"{path} is no model, or is damaged. {remedy}") from None


def _digest(edges: Edges) -> str:
    """Changes with anything that rules are mined from."""
    named = {**edges.facts, "links": edges.links, "terms": edges.terms.text}
    digest = hashlib.sha256(str(edges.heads.written()).encode())
    for name, numbers in (*named.items(), *edges.members.items()):
        digest.update(f"{name} {len(numbers)}".encode())
        digest.update(np.ascontiguousarray(numbers).data)
    return digest.hexdigest()


def _add_searches(learned: Learned, saved: Mapping[str, Any], arrows: int) -> None:
    for name, by_head in saved["rules"].items():
        learned.rules[name] = {head: [_rule(*one) for one in own] for head, own in by_head.items()}
    for name, by_arrow in saved["chains"].items():
        learned.chains[name] = {
            int(arrow): [_chains(one, arrows) for one in own] for arrow, own in by_arrow.items()
        }


def _rule(head: Any, body: Any, unequal: Any, *figures: Any) -> MeasuredRule:
    rule = Rule(Atom(*head), tuple(Atom(*atom) for atom in body), tuple(map(tuple, unequal)))
    return MeasuredRule(rule, *figures)


def _chains(saved: Mapping[str, Any], arrows: int) -> Arrays:
    """The kernels that follow chains check no index either."""
    arrays: Arrays = {name: np.array(own, float) for name, own in saved.items()}
    steps = arrays["arrows"] = arrays["arrows"].astype(np.int64)
    if len(set(map(len, arrays.values()))) > 1 or not ((steps >= -1) & (steps < arrows)).all():
        raise ValueError("the chains are malformed")
    return arrays


def _model(saved: Mapping[str, Any]) -> Model:
    calibrations = {
        relation: Calibration(**{name: float(value) for name, value in own.items()})
        for relation, own in saved["calibrations"].items()
    }
    if not all(0 <= n <= 1 for own in calibrations.values() for n in vars(own).values()):
        raise ValueError("a parameter is out of range")
    trees = _trees(saved["stated"]), _trees(saved["judged"])
    screen = _screen(saved["screen"]) if saved.get("screen") else None
    return Model(tuple(saved["relations"]), *trees, calibrations, screen)


def _screen(saved: Mapping[str, Any]) -> Screen:
    def limits(rows: Any) -> Floats:
        return np.array([row[: len(LEVELS)] for row in rows], float).reshape(2, len(LEVELS))

    # Format 1 has limits for the stated odds, with more levels. They hold for the confidence too,
    # since that is never above the stated odds.
    usual = saved.get("usual") or [saved["promise"], saved["odds"]]
    by_relation = {relation: limits(own) for relation, own in saved.get("by_relation", {}).items()}
    return Screen(_trees(saved["trees"]), limits(usual), by_relation)


def _trees(saved: Mapping[str, Any]) -> Trees:
    """The kernel that walks the trees checks no index, so all are checked here."""
    features, tested = tuple(map(str, saved["features"])), np.array(saved["tested"], np.int32)
    thresholds, leaves = (np.array(saved[name], float) for name in ("thresholds", "leaves"))
    trees, inner = tested.shape
    if not (
        thresholds.shape == tested.shape
        and leaves.shape == (trees, inner + 1)
        and inner > 0
        and (inner + 1).bit_count() == 1
        and np.isfinite(leaves).all()
        and ((tested >= 0) & (tested < len(features))).all()
    ):
        raise ValueError("the trees are malformed")
    return Trees(features, tested, thresholds, leaves)
