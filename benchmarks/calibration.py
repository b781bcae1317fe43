"""Fits the weights of `sparqlmine/model/combination.py`, and judges them on graphs left out.

The labels are each data set's `truth/labels.tsv`, the model-labelled proposals in `labels.tsv`
beside this script, the films' outside credits, and what Re-DocRED's annotators added to DocRED.
"""

import argparse
import csv
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
from known import Fact, judge_of
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from truth import files_of

import sparqlmine
from sparqlmine.candidates.method import Method
from sparqlmine.model.calibration import Calibration, Signals
from sparqlmine.model.combination import LEAST_TEXT, Weights
from sparqlmine.model.model import Model
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import pack

LABELLED = (
    *("docred", "congress", "attack", "qudt", "schemaorg", "silknow-es", "cell-ontology"),
    *("dbpedia-fr", "wikidata", "dbpedia-people"),
)
BULK_WEIGHT = 100
"""A truth that judges thousands of proposals counts as much as so many labels."""
BOUNDS = {"text_owner": (0, None), "text_value": (0, None), "text_certainty": (-0.5, 0)}
"""An end that suits better never lowers a confidence, and nor does a surer text."""


class Rows(NamedTuple):
    """Labelled triples, with all that their confidence is made from."""

    calibration: Calibration
    """Each parameter is an array here."""
    signals: Signals
    reliability: np.ndarray
    is_true: np.ndarray
    is_first_label: np.ndarray
    """The label is one of the data set's own."""

    def confidence(self, weights: Iterable[float]) -> np.ndarray:
        """Each triple's confidence under these weights."""
        return self.calibration.confidence(self.signals, Weights(*weights)) * self.reliability


class Recorder(Model):
    """A model that keeps the signals of the triples that it is asked about."""

    recorded: list

    def _signals(self, part, batch, is_candidate, needed):
        passes, signals = super()._signals(part, batch, is_candidate, needed)
        triples = batch.only(passes)
        parameters = vars(part.estimator(batch.relation).calibration(batch.relation)).values()
        columns = (
            *(np.full(len(triples.pairs), value) for value in parameters),
            *self._with_suitability(triples, signals),
            part.features.reliability(triples),
        )
        self.recorded.append((triples, columns))
        return passes, signals


def rows_of(graph, model: Recorder, labels: dict[Fact, bool], first: Iterable[Fact] = ()) -> Rows:
    """Ask the model about the labelled triples."""
    terms = graph.edges.terms
    by_relation = defaultdict(list)
    for subject, relation, value in labels:
        by_relation[relation].append(terms.ids([subject, value]))
    model.recorded = []
    for relation, ends in by_relation.items():
        model.confidence(Conclusions(relation, np.sort(pack(*np.array(ends).T))))
    facts = [
        (terms[pair >> 32], triples.relation, terms[pair & 0xFFFFFFFF])
        for triples, _ in model.recorded
        for pair in triples.pairs.tolist()
    ]
    *columns, reliability = map(
        np.concatenate, zip(*(one for _, one in model.recorded), strict=True)
    )
    parameters = len(fields(Calibration))
    return Rows(
        Calibration(*columns[:parameters]),
        Signals(*columns[parameters:]),
        reliability,
        np.array([labels[fact] for fact in facts]),
        np.array(list(map(set(first).__contains__, facts))),
    )


def fitted_model(graph) -> Recorder:
    """The model of the default `predict`, which also knows the links."""
    method = Method.usual("calibrated", False, (), {}, 0)
    return Recorder.fit(graph, method)


def judged_in_bulk(graph, model: Recorder, judge: Callable[[Fact], bool | None]) -> Rows:
    """The candidates that a text speaks for, as far as a complete truth has a word on them."""
    terms = graph.edges.terms
    labels = {}
    for relation in model.main.rules:
        for pair in model.features.suggestions(relation).tolist():
            fact = terms[pair >> 32], relation, terms[pair & 0xFFFFFFFF]
            if pair not in graph.edges.facts[relation] and (is_true := judge(fact)) is not None:
                labels[fact] = is_true
    rows = rows_of(graph, model, labels)
    kept = rows.signals.text_probability >= LEAST_TEXT
    calibration = Calibration(*(column[kept] for column in vars(rows.calibration).values()))
    signals = Signals._make(column[kept] for column in rows.signals)
    return Rows(calibration, signals, *(column[kept] for column in rows[2:]))


def read_labels(path: Path, name: str) -> dict[Fact, bool]:
    """The labels in a file, or those of one data set if the file has several."""
    if not path.exists():
        return {}
    with path.open(encoding="utf-8", newline="") as lines:
        rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {
            (row["subject"], row["predicate"], row["object"]): row["label"] == "true"
            for row in rows
            if row.get("data", name) == name
        }


def gathered(data: Path) -> tuple[dict[str, Rows], list[tuple[str, Rows]]]:
    """The labelled rows of each graph, and the rows that a complete truth judges."""
    labelled, in_bulk = {}, []
    for name in LABELLED:
        folder = data / name
        files = [*folder.glob("*.nt.gz"), *folder.glob("literals/*.nt.gz")]
        language = name[-2:] if name[-3] == "-" else "en"
        graph = sparqlmine.open_graph(sorted(files), language=language)
        model = fitted_model(graph)
        first = read_labels(folder / "truth/labels.tsv", name)
        more = read_labels(Path(__file__).with_name("labels.tsv"), name)
        labelled[name] = rows_of(graph, model, first | more, first)
        if name == "docred":
            in_bulk.append((name, judged_in_bulk(graph, model, judge_of(folder))))
    judge = judge_of(data / "dbpedia-films")
    for extras in ("links literals", "literals"):
        graph = sparqlmine.open_graph(files_of(data / "dbpedia-films", extras))
        in_bulk.append(("dbpedia-films", judged_in_bulk(graph, fitted_model(graph), judge)))
    return labelled, in_bulk


def fit(labelled: dict[str, Rows], in_bulk: list[tuple[str, Rows]], without: str = "") -> Weights:
    """The weights with the least log loss, plus their squares, on all graphs but one."""
    parts = [(rows, 1.0) for name, rows in labelled.items() if name != without]
    parts += [(rows, BULK_WEIGHT / len(rows.is_true)) for name, rows in in_bulk if name != without]

    def loss(weights: np.ndarray) -> float:
        total = weights @ weights
        for rows, weight in parts:
            confidence = rows.confidence(weights)
            total -= weight * np.log(np.where(rows.is_true, confidence, 1 - confidence)).sum()
        return total

    bounds = [BOUNDS.get(name, (None, None)) for name in Weights._fields]
    return Weights(*minimize(loss, np.zeros(len(bounds)), bounds=bounds).x.round(2).tolist())


def figures(is_true: np.ndarray, confidence: np.ndarray) -> str:
    """The area under the ROC curve, and the precision from each of three confidences up."""
    bands = [
        f"from {low}: {is_true[confidence >= low].sum()} of {(confidence >= low).sum()}"
        for low in (0.9, 0.7, 0.5)
    ]
    return ", ".join([f"auc {roc_auc_score(is_true, confidence):.3f}", *bands])


def true_at_95(is_true: np.ndarray, confidence: np.ndarray) -> int:
    """The true facts in the longest start of the list that is 95% true."""
    found = np.cumsum(is_true[np.argsort(-confidence, kind="stable")])
    return found[found >= 0.95 * np.arange(1, len(found) + 1)].max(initial=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--keep", type=Path, help="a file in which the rows wait for the next call")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        labelled, in_bulk = pickle.loads(arguments.keep.read_bytes())
    else:
        labelled, in_bulk = gathered(arguments.data)
        if arguments.keep:
            arguments.keep.write_bytes(pickle.dumps((labelled, in_bulk)))
    left_out = []
    for name, rows in labelled.items():
        confidence = rows.confidence(fit(labelled, in_bulk, without=name))
        left_out.append((rows.is_true, confidence, rows.is_first_label))
        print(f"{name:16}", figures(rows.is_true, confidence))
    is_true, confidence, is_first = map(np.concatenate, zip(*left_out, strict=True))
    print("All labels:", figures(is_true, confidence))
    print("The data sets' own labels:", figures(is_true[is_first], confidence[is_first]))
    weights = fit(labelled, in_bulk, without="dbpedia-films")
    for name, rows in in_bulk:
        if name == "dbpedia-films":
            print("Films, true at 95%:", true_at_95(rows.is_true, rows.confidence(weights)))
    print("Fitted on all:", fit(labelled, in_bulk))


if __name__ == "__main__":
    main()
