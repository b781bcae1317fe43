"""Models as JSON. A file holds only names and numbers, so opening one runs no code."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sparqlmine.errors import SparqlmineError
from sparqlmine.model.calibration import Calibration
from sparqlmine.model.training import Model
from sparqlmine.model.trees import Trees
from sparqlmine.version import VERSION

FORMAT = "sparqlmine model"
FORMAT_VERSION = 1


@dataclass
class Learned:
    """All that has been trained on one graph. A run trains only the parts that it needs."""

    models: dict[str, Model | None] = field(default_factory=dict)
    """By task, such as `links` or `facts`. None if the task had too little to learn from,
    which a later run with the saved file tries again."""
    rankers: dict[str, Trees | None] = field(default_factory=dict)
    """By relation: what orders the answers to its questions."""


def as_json(learned: Learned) -> Iterator[str]:
    """Without the last brace, which comes with the file's checksum."""
    parts = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": VERSION}
    yield json.dumps(parts | asdict(learned), default=np.ndarray.tolist).removesuffix("}")


def read_model(path: Path) -> Learned:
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
        return Learned(
            {task: _model(own) for task, own in saved["models"].items() if own},
            {relation: _trees(own) for relation, own in saved["rankers"].items() if own},
        )
    except OSError as error:
        raise SparqlmineError(f"Could not read {path}: {error.strerror}. {remedy}") from None
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
        raise SparqlmineError(f"{path} is no model, or is damaged. {remedy}") from None


def _model(saved: Mapping[str, Any]) -> Model:
    calibrations = {
        relation: Calibration(**{name: float(value) for name, value in own.items()})
        for relation, own in saved["calibrations"].items()
    }
    if not all(0 <= n <= 1 for own in calibrations.values() for n in vars(own).values()):
        raise ValueError("a parameter is out of range")
    trees = _trees(saved["stated"]), _trees(saved["judged"])
    return Model(tuple(saved["relations"]), *trees, calibrations)


def _trees(saved: Mapping[str, Any]) -> Trees:
    """The kernel that walks the trees checks no index, so all are checked here."""
    features, tested = tuple(map(str, saved["features"])), np.array(saved["tested"], np.int32)
    thresholds, leaves = (np.array(saved[name], float) for name in ("thresholds", "leaves"))
    trees, inner = tested.shape
    if not (
        thresholds.shape == tested.shape
        and leaves.shape == (trees, inner + 1)
        and (inner + 1).bit_count() == 1
        and np.isfinite(leaves).all()
        and ((tested >= 0) & (tested < len(features))).all()
    ):
        raise ValueError("the trees are malformed")
    return Trees(features, tested, thresholds, leaves)
