"""Gathers triples whose truth is known, with all that their confidences are made from.

The truths are each data set's `truth/labels.tsv`, the model-labelled proposals in `labels.tsv`
beside this script, the films' outside credits, what Re-DocRED's annotators added to DocRED, and
facts that were hidden.
"""

import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from known import Fact, judge_of, triples_in
from truth import files_of

import sparqlmine
from sparqlmine.candidates.method import Method
from sparqlmine.model.calibration import Calibration, Signals, Weights
from sparqlmine.model.model import Model
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import pack

LABELS = Path(__file__).with_name("labels.tsv")
FILMS = "dbpedia-films"
BULK_WEIGHT = 100
"""A truth that judges thousands of proposals counts as much as so many labels."""
STRUCTURE_WEIGHT = 300
"""One that judges the structure alone counts for more, since there a graph misleads the most."""


class Rows(NamedTuple):
    """Triples of one graph that one kind of truth has judged."""

    graph: str
    truth: Literal["own labels", "labels", "complete", "hidden"]
    weight: float
    """How much each row counts in the loss."""
    calibration: Calibration
    """Each parameter is an array here."""
    signals: Signals
    reliability: np.ndarray
    is_true: np.ndarray

    def confidence(self, weights: Iterable[float]) -> np.ndarray:
        """Each triple's confidence under these weights."""
        return self.calibration.confidence(self.signals, Weights(*weights)) * self.reliability


class Recorder(Model):
    """A model that can keep the signals of the triples that it is asked about."""

    recorded: list | None = None

    @classmethod
    def of(cls, files: Iterable[Path], *, on_links: bool = False, language: str = "en"):
        """The model of the default `semantify`, or else that of the default `predict`."""
        graph = sparqlmine.open_graph(sorted(files), language=language)
        return cls.fit(graph, Method.usual("calibrated", on_links, (), {}, 0))

    def proposed(self, least: float) -> dict[Fact, float]:
        """The facts that the shipped weights give this confidence or more."""
        found = {}
        for relation in self.main.rules:
            triples, confidence = self._proposals(relation, least, {})
            found |= zip(self._facts(triples), confidence.tolist(), strict=True)
        return {fact: value for fact, value in found.items() if value >= least}

    def rows(self, graph: str, truth: str, labels: dict[Fact, bool], weight: float = 1) -> Rows:
        """Ask the model about the labelled triples."""
        terms = self.features.evidence.edges.terms
        by_relation = defaultdict(list)
        for subject, relation, value in labels:
            by_relation[relation].append(terms.ids([subject, value]))
        self.recorded = recorded = []
        for relation, ends in by_relation.items():
            self.confidence(Conclusions(relation, np.sort(pack(*np.array(ends).T))))
        self.recorded = None
        is_true = [labels[fact] for triples, _ in recorded for fact in self._facts(triples)]
        *columns, reliability = map(np.concatenate, zip(*(one for _, one in recorded), strict=True))
        parameters = len(fields(Calibration))
        calibration = Calibration(*columns[:parameters])
        signals = Signals(*columns[parameters:])
        return Rows(graph, truth, weight, calibration, signals, reliability, np.array(is_true))

    def _facts(self, triples: Conclusions) -> list[Fact]:
        terms = self.features.evidence.edges.terms
        pairs = triples.pairs.tolist()
        return [(terms[pair >> 32], triples.relation, terms[pair & 0xFFFFFFFF]) for pair in pairs]

    def _signals(self, part, batch, is_candidate, needed):
        passes, signals = super()._signals(part, batch, is_candidate, needed)
        if self.recorded is not None:
            triples = batch.only(passes)
            parameters = vars(part.estimator(batch.relation).calibration(batch.relation)).values()
            columns = (
                *(np.full(len(triples.pairs), value) for value in parameters),
                *self._with_suitability(triples, signals),
                part.features.reliability(triples),
            )
            self.recorded.append((triples, columns))
        return passes, signals


def gathered(splitter: Path, data: Path) -> Iterator[Rows]:
    """The rows of all truths. `splitter` is the script that hides facts."""
    for name, more in read_labels(LABELS).items():
        folder = data / name
        files = [*folder.glob("*.gz"), *folder.glob("literals/*.nt.gz")]
        language = name[-2:] if name[-3] == "-" else "en"
        model = Recorder.of(
            files_of(folder, "links") if name == FILMS else files, language=language
        )
        supplied = read_labels(folder / "truth/labels.tsv")[""]
        if supplied:
            yield model.rows(name, "own labels", supplied)
        added = {fact: is_true for fact, is_true in more.items() if fact not in supplied}
        yield model.rows(name, "labels", added)
        if name == "docred":
            yield judged_completely(folder, model)
    for extras in ("links literals", "literals", "links", ""):
        model = Recorder.of(files_of(data / FILMS, extras), on_links="links" in extras)
        yield judged_completely(data / FILMS, model)
    for name in (FILMS, "dbpedia-people"):
        yield from judged_by_hiding(splitter, data / name)


def read_labels(path: Path) -> dict[str, dict[Fact, bool]]:
    """The labels in a file, by the data set that it names for them, or else under no name."""
    labels = defaultdict(dict)
    if path.exists():
        with path.open(encoding="utf-8", newline="") as lines:
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                fact = row["subject"], row["predicate"], row["object"]
                labels[row.get("data", "")][fact] = row["label"] == "true"
    return labels


def judged_completely(folder: Path, model: Recorder) -> Rows:
    """The proposals from 0.05 up, as far as a truth with complete lists has a word on them."""
    judge = judge_of(folder)
    judged = {fact: judge(fact) for fact in model.proposed(0.05)}
    labels = {fact: is_true for fact, is_true in judged.items() if is_true is not None}
    rows = model.rows(folder.name, "complete", labels)
    weight = BULK_WEIGHT if rows.signals.text_probability.any() else STRUCTURE_WEIGHT
    return rows._replace(weight=weight / len(labels))


def judged_by_hiding(splitter: Path, folder: Path) -> Iterator[Rows]:
    """The meanings of links, where one linked pair in ten has lost its facts, as is assumed.

    A proposal can be judged if its owner has a value in the whole graph. For a first value, that
    favours the true ones, so only the likely ones are taken, and they count for less.
    """
    with tempfile.TemporaryDirectory() as name:
        split = Path(name)
        command = [sys.executable, splitter, "split", folder, split, "--salt", "fit"]
        subprocess.run(command, check=True, capture_output=True)
        hidden, visible = triples_in(split / "hidden.nt.gz"), triples_in(split / "facts.nt.gz")
        model = Recorder.of([split / "facts.nt.gz", *files_of(folder, "links")[1:]], on_links=True)
    sizes = model.features.evidence.edges.relations

    def owner(fact: Fact) -> tuple[str, str]:
        return fact[1], fact[2 * sizes[fact[1]].functional_end]

    with_value = {owner(fact) for fact in visible if fact[1] in sizes}
    bereft = {owner(fact) for fact in hidden if fact[1] in sizes} - with_value
    proposed = model.proposed(0.01)
    further = {fact: fact in hidden for fact in proposed if owner(fact) in with_value}
    first = {f: f in hidden for f in proposed if owner(f) in bereft and proposed[f] >= 0.5}
    yield model.rows(folder.name, "hidden", further, STRUCTURE_WEIGHT / sum(further.values()))
    yield model.rows(folder.name, "hidden", first, BULK_WEIGHT / len(first))
