"""Reads a predictions file back, with no need of the graph."""

import gc
import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.outlines import read_outlines, reasons_of
from sparqlmine.formats.path_facts import UNKNOWN
from sparqlmine.formats.prediction_table import from_row
from sparqlmine.formats.rule_reading import rules_in
from sparqlmine.formats.spreadsheets import REMEDY, claim_in, is_sheet, sheet_rows
from sparqlmine.formats.turtle import STORED_NAMES, TRUE, Records, source_term
from sparqlmine.predictions.record import NEW, Claim, Prediction, Reason
from sparqlmine.predictions.remarks import Remark
from sparqlmine.predictions.wording import Wording
from sparqlmine.rules.rule import Atom
from sparqlmine.rules.syntax import parse_atom, parse_rule
from sparqlmine.terms.names import PROV, SM, Names
from sparqlmine.terms.scope import Scope

Item = TypeVar("Item")
_RUN = PROV + "wasGeneratedBy"


class PredictionFile(ABC):
    """A file's predictions, best first.

    What it takes to list and filter them is at hand, in lists with an item for each place. A whole
    prediction is read when it is asked for, since few of a large file are ever looked at.
    """

    claims: list[Claim]
    confidences: list[float]
    rules: list[str]
    repairs: list[bool]
    has_value: list[bool]
    ties: list[str]
    routes: dict[Atom, str]
    verdict_files: Sequence[str] = ()
    """What the run was given as --verdicts."""
    _wording = Wording({}, STORED_NAMES, Scope())

    @abstractmethod
    def __getitem__(self, place: int) -> Prediction: ...

    @abstractmethod
    def labels(self, place: int) -> tuple[str, str, str]:
        """Of the subject, the relation and the object."""

    def __iter__(self) -> Iterator[Prediction]:
        return (self[place] for place in range(len(self.claims)))

    def premises(self, prediction: Prediction) -> dict[Atom, tuple[str, str, str]]:
        """The stated facts that its reasons rest on, with labels. A sheet does not record them."""
        return {}

    def rule_in_words(self, text: str) -> str:
        """For one of `rules`. A finding's constraint stays as it is."""
        wording = self._wording
        if text and not self.claims[0].kind:
            with suppress(SparqlmineError):  # a sheet does not declare its prefixes
                rule = parse_rule(text, wording.names, wording.scope, as_written=True)
                return wording.rule_in_words(rule)
        return text

    @cached_property
    def places(self) -> dict[Claim, int]:
        return dict(zip(self.claims, range(len(self.claims)), strict=True))

    @cached_property
    def facts(self) -> list[Atom]:
        return [claim.fact for claim in self.claims]

    @cached_property
    def digest(self) -> str:
        """The same for the Turtle and the CSV of one run."""
        facts = sorted(map(" ".join, self.facts))
        return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:20]


def read_predictions(path: Path) -> PredictionFile:
    if is_sheet(path):
        return _Sheet(path)
    with _reporting_damage(path), _without_garbage_collection():
        return _Statements(path)


def claims_and_routes(path: Path) -> tuple[Collection[Claim], dict[Atom, str], Sequence[str]]:
    """What an export of verdicts needs, with `verdict_files`. A sheet may lack its confidences."""
    if not is_sheet(path):
        file = read_predictions(path)
        return file.places, file.routes, file.verdict_files
    routes = {claim_in(row, place): row.get("via") for place, row in sheet_rows(path)}
    return routes, {claim.fact: via for claim, via in routes.items() if via}, ()


def _best_first(claim: Claim, confidence: float, share: float | None) -> tuple[float, Claim]:
    return -max(confidence, share or 0), claim


class _Sheet(PredictionFile):
    def __init__(self, path: Path) -> None:
        rows = (from_row(row, place) for place, row in sheet_rows(path, "confidence"))
        distinct = {one.claim: one for one in rows}.values()  # several rows may ask for one triple
        found = sorted(distinct, key=lambda one: _best_first(one.claim, one.confidence, one.share))
        self._predictions = found
        self.claims = [one.claim for one in found]
        self.confidences = [one.confidence for one in found]
        self.rules = [one.rule for one in found]
        self.repairs = [one.repair for one in found]
        self.has_value = [one.known_value_count > 0 for one in found]
        self.ties = [one.tie for one in found]
        self.routes = {one.triple: one.via for one in found if one.via}

    def __getitem__(self, place: int) -> Prediction:
        return self._predictions[place]

    def labels(self, place: int) -> tuple[str, str, str]:
        return self[place].labels


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise SparqlmineError(f"{path} is damaged or incomplete ({error}). {REMEDY}") from None


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Python would search the new records for cycles again and again, though they have none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Statements(PredictionFile):
    """The predictions in an RDF file, which may hold several runs."""

    def __init__(self, path: Path) -> None:
        names, claims, confidences, columns, records, self._records_of = read_outlines(path)
        self._path, self._records = path, records
        runs = records.of_class(SM + "Run")
        labels = {source_term(term): label for term, label in records.pairs(SM + "label")}
        if not runs:
            raise SparqlmineError(f"{path} holds no predictions. {REMEDY}")
        wording_of = {run: _wording(records, run, labels) for run in runs}
        self._wording = wording_of[runs[0]]
        self.verdict_files = [
            name for own in _settings(records, "verdicts") for name in own.split("\n")
        ]
        self._measured = {name: stated.measured() for name, stated in rules_in(records).items()}

        shares = (float(share or 0) for share in columns["share"])
        keys = list(map(_best_first, claims, confidences, shares))
        order = sorted(range(len(names)), key=keys.__getitem__)

        def ordered(column: Sequence[Item]) -> list[Item]:
            return [column[n] for n in order]

        self._names, self.claims = ordered(names), ordered(claims)
        self.confidences, self.ties = ordered(confidences), ordered(columns["tie"])
        self._wordings = [wording_of[run] for run in ordered(columns["run"])]
        cited = list(zip(columns["run"], columns["firstRule"], columns["constraint"], strict=True))
        texts = {
            (run, rule, own): wording_of[run].rule(self._measured[rule].rule) if rule else own
            for run, rule, own in set(cited)
        }
        self.rules = [texts[one] for one in ordered(cited)]
        self.repairs = [value in TRUE for value in ordered(columns["repair"])]
        self.has_value = [count != "0" for count in ordered(columns["knownValueCount"])]
        self._paths = set(_path_relations(records))
        self.routes = {
            claim.fact: via or UNKNOWN
            for claim, via in zip(claims, columns["via"], strict=True)
            if via or claim.predicate in self._paths
        }

    def labels(self, place: int) -> tuple[str, str, str]:
        return self._wordings[place].labels_of(self.claims[place].fact)

    def premises(self, prediction: Prediction) -> dict[Atom, tuple[str, str, str]]:
        """Links are no facts. A type may be inherited and a path derived, so neither is stated."""
        wording = self._wording
        others = {wording.scope.link_predicate, wording.scope.type_predicate, *self._paths}
        facts = (fact for reason in prediction.reasons for fact in reason.facts)
        return {fact: wording.labels_of(fact) for fact in facts if fact.predicate not in others}

    def __getitem__(self, place: int) -> Prediction:
        name, fact, wording = self._names[place], self.claims[place].fact, self._wordings[place]
        records = self._records_of(name)
        run, share = records.one(name, _RUN), records.optional(name, SM + "share")
        rows = records.all(name, SM + "row")
        with _reporting_damage(self._path):
            return wording.prediction(
                fact,
                known_values=tuple(sorted(records.all(name, SM + "knownValue"))),
                known_value_count=int(records.one(name, SM + "knownValueCount")),
                confidence=self.confidences[place],
                scorer=self._records.one(run, SM + "scorer"),
                command=self._records.one(run, SM + "command"),
                rank=int(records.one(name, SM + "rank")),
                reasons=tuple(self._reason(records, r, wording) for r in reasons_of(records, name)),
                evidence=(
                    *records.all(name, SM + "remark"),
                    *(wording.remark(one, fact) for one in _remarks_of_format_1(records, name)),
                ),
                rule=self.rules[place],
                rules=tuple(self._measured[r] for r in records.all(name, PROV + "wasDerivedFrom")),
                share=float(share) if share else None,
                entailed=records.optional(name, SM + "entailed") in TRUE,
                repair=self.repairs[place],
                tie=self.ties[place],
                via=self.routes.get(fact, ""),
                twins=records.optional(name, SM + "twins") or "",
                kind=self.claims[place].kind,
                correction=records.optional(name, SM + "correction") or "",
                row=min(map(int, rows), default=0),
                status=NEW if rows else "",
            )

    def _reason(self, records: Records, name: str, wording: Wording) -> Reason:
        if rule := records.optional(name, SM + "rule"):
            facts = tuple(parse_atom(text, STORED_NAMES) for text in records.all(name, SM + "fact"))
            return wording.rule_reason(self._measured[rule], facts)
        mention = records.optional(name, SM + "mention") or ""
        return Reason(records.one(name, SM + "sentence"), mention=mention)


def _wording(records: Records, run: str, labels: dict[str, str]) -> Wording:
    scope = Scope(records.one(run, SM + "linkPredicate"), records.one(run, SM + "typePredicate"))
    return Wording(labels, Names(records.one(run, SM + "base")), scope)


def _remarks_of_format_1(records: Records, name: str) -> Iterator[Remark]:
    for uses in map(int, records.all(name, SM + "objectUses")):
        others = f"{uses or 'no'} other{'s' * (uses != 1)}"
        yield Remark("{object} is the {relation} value of " + others)
    for returned in records.all(name, SM + "linkReturned"):
        yield Remark("the link is returned" if returned in TRUE else "the link is not returned")


def _settings(records: Records, name: str) -> list[str]:
    settings = (setting.partition("=") for _, setting in records.pairs(SM + "setting"))
    return [value for own, _, value in settings if own == name]


def _path_relations(records: Records) -> Iterator[str]:
    """The relations that a setting such as `path=maker=ex:a/ex:b` defines as paths."""
    for paths in _settings(records, "path"):
        yield from map(STORED_NAMES.iri, re.findall(r"(?:^| )(<[^<>]*>|[^ =]+)=", paths))
