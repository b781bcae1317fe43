"""Models as JSON. A file holds only names and numbers, so opening one runs no code."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.graph import Graph
from sparqlmine.model.calibration import Calibration
from sparqlmine.model.estimator import Estimator
from sparqlmine.model.screen import LEVELS, Screen
from sparqlmine.model.trees import Trees
from sparqlmine.rules.rule import Atom, MeasuredRule, Rule
from sparqlmine.runtime.arrays import Floats
from sparqlmine.sources.files.seals import sealed_kinds
from sparqlmine.version import VERSION

FORMAT = "sparqlmine model"
FORMAT_VERSION = 3
_RENAMED_IN_FORMAT_3 = {
    "promise": "prior_precision",
    "testimony": "text_probability",
    "objection": "likelihood_ratio",
    "trust": "judged_scale",
}
"""The names that formats 1 and 2 have for some features and parameters."""
_RULE_FIELDS = ("support", "pca_body_size", "head_size", "functional_variable")
_LEAST_SHARED = 0.5
"""A model is of another graph if less than this share of its relations are the graph's, and less
than this share of the graph's relations are its."""

Arrays = dict[str, Any]


@dataclass(eq=False)
class Learned:
    """All that has been trained on one graph. A run trains only the parts that it needs."""

    models: dict[str, Estimator | None] = field(default_factory=dict)
    """By part and options, such as `links` or `facts with --seed 1`. None if there was too little
    to learn from, which a later run with the saved file tries again."""
    rankers: dict[str, Trees | None] = field(default_factory=dict)
    """What orders the answers to questions, by its options."""
    rules: dict[str, dict[str, list[MeasuredRule]]] = field(default_factory=dict)
    """By search and head. Unlike trees, they hold only for the graph that they were mined on."""
    chains: dict[str, dict[int, list[Arrays]]] = field(default_factory=dict)
    """By ranker and by a relation's arrow, the chains in both directions; also for one graph."""
    read: list[str] = field(default_factory=list)
    """Those of the `trained` parts that came from a file."""

    @property
    def trained(self) -> list[str]:
        """The parts that have trees, in words."""
        models = [f"the model of {name}" for name, model in self.models.items() if model]
        rankers = [f"the ranker of {name}" for name, trees in self.rankers.items() if trees]
        return models + rankers

    @property
    def added(self) -> list[str]:
        """Those of the `trained` parts that came from no file."""
        return [part for part in self.trained if part not in self.read]


def as_json(learned: Learned, edges: Edges) -> Iterator[str]:
    """The text of a model's file, without the last brace, which comes with the file's checksum."""

    def plain(value: Any) -> Any:
        if isinstance(value, MeasuredRule):
            return [*value.rule, *(getattr(value, name) for name in _RULE_FIELDS)]
        return value.tolist() if isinstance(value, np.ndarray) else vars(value)

    saved = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "version": VERSION,
        "graph": _digest(edges),
        "models": learned.models,
        "rankers": learned.rankers,
        "rules": learned.rules,
        "chains": learned.chains,
    }
    yield json.dumps(saved, default=plain, separators=(",", ":")).removesuffix("}")


def read_model(path: Path, graph: Graph) -> Learned:
    """Read a saved model for this graph, and refuse one that was trained on an unrelated graph.

    The rules and chains are left out unless the file was written for these very edges, and nobody
    has changed it since. Otherwise they might not have the counts that it gives.
    """
    remedy = "Give a file that --save-model wrote."
    try:
        saved = json.loads(path.read_bytes())
        learned = _trained_parts(path, saved)
        is_as_written = saved["version"] == VERSION and bool(sealed_kinds(path))
    except OSError as error:
        raise SparqlmineError(f"Could not read {path}: {error.strerror}. {remedy}") from None
    except _SIGNS_OF_DAMAGE:
        raise SparqlmineError(f"{path} is no model, or is damaged. {remedy}") from None
    _require_related(path, learned, graph)
    if is_as_written and saved.get("graph") == _digest(graph.edges):
        try:
            _add_searches(learned, saved, arrows=2 * len(graph.edges.facts))
        except _SIGNS_OF_DAMAGE:
            raise SparqlmineError(f"{path} is no model, or is damaged. {remedy}") from None
    return learned


_SIGNS_OF_DAMAGE = AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError


def _trained_parts(path: Path, saved: Mapping[str, Any]) -> Learned:
    if saved["format"] != FORMAT:
        raise ValueError("another format")
    if saved["format_version"] > FORMAT_VERSION:
        raise SparqlmineError(
            f"{path} was written by sparqlmine {saved['version']}, in a newer format. "
            "Upgrade sparqlmine, or train again without --model."
        )
    learned = Learned(
        models={name: _estimator(model) for name, model in saved["models"].items() if model},
        rankers={name: _trees(trees) for name, trees in saved["rankers"].items() if trees},
    )
    learned.read = learned.trained
    return learned


def _require_related(path: Path, learned: Learned, graph: Graph) -> None:
    """A model of only a few of the graph's relations is related, and so is one of many more."""
    known = {name for model in learned.models.values() if model for name in model.relations}
    present = set(filter(graph.scope.is_head, graph.relations))
    shared = known & present
    if len(shared) < _LEAST_SHARED * min(len(known), len(present)):
        example = graph.names.short(min(known - present))
        raise SparqlmineError(
            f"{path} was trained on another graph. It knows {len(shared):,} of this graph's "
            f"{len(present):,} relations, and others such as {example}. Drop --model, so that a "
            "model is trained on this graph."
        )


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
        learned.rules[name] = {
            head: [_rule(*rule) for rule in rules] for head, rules in by_head.items()
        }
    for name, by_arrow in saved["chains"].items():
        learned.chains[name] = {
            int(arrow): [_chains(chains, arrows) for chains in both_ways]
            for arrow, both_ways in by_arrow.items()
        }


def _rule(head: Any, body: Any, unequal: Any, *figures: Any) -> MeasuredRule:
    rule = Rule(Atom(*head), tuple(Atom(*atom) for atom in body), tuple(map(tuple, unequal)))
    return MeasuredRule(rule, *figures)


def _chains(saved: Mapping[str, Any], arrows: int) -> Arrays:
    """The kernels that follow chains check no index, so all are checked here."""
    arrays: Arrays = {name: np.array(values, float) for name, values in saved.items()}
    arrays["arrows"] = arrays["arrows"].astype(np.int64)
    are_arrows = (arrays["arrows"] >= -1) & (arrays["arrows"] < arrows)
    if len(set(map(len, arrays.values()))) > 1 or not are_arrows.all():
        raise ValueError("the chains are malformed")
    return arrays


def _estimator(saved: Mapping[str, Any]) -> Estimator:
    return Estimator(
        relations=tuple(map(str, saved["relations"])),
        stated=_trees(saved["stated"]),
        judged=_trees(saved["judged"]),
        calibrations={name: _calibration(one) for name, one in saved["calibrations"].items()},
        screen=_screen(saved["screen"]) if saved.get("screen") else None,
    )


def _calibration(saved: Mapping[str, Any]) -> Calibration:
    parameters = {_current_name(name): float(value) for name, value in saved.items()}
    if not all(0 <= value <= 1 for value in parameters.values()):
        raise ValueError("a parameter is out of range")
    return Calibration(**parameters)


def _screen(saved: Mapping[str, Any]) -> Screen:
    def limits(rows: Any) -> Floats:
        return np.array([row[: len(LEVELS)] for row in rows], float).reshape(2, len(LEVELS))

    # Format 1 has limits for the stated odds, with more levels. They serve for the confidence too,
    # which is above the stated odds only for some first values with very strong evidence.
    usual = saved.get("usual") or [saved["promise"], saved["odds"]]
    by_relation = {name: limits(rows) for name, rows in saved.get("by_relation", {}).items()}
    return Screen(_trees(saved["trees"]), limits(usual), by_relation)


def _trees(saved: Mapping[str, Any]) -> Trees:
    """The kernel that walks the trees checks no index, so all are checked here."""
    features = tuple(map(_current_name, saved["features"]))
    tested = np.array(saved["tested"], np.int32)
    thresholds = np.array(saved["thresholds"], float)
    leaves = np.array(saved["leaves"], float)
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


def _current_name(saved: object) -> str:
    return _RENAMED_IN_FORMAT_3.get(str(saved), str(saved))
