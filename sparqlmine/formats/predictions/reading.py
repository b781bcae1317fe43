"""Reads a predictions file back, with no need of the graph."""

import gc
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from pyoxigraph import NamedNode

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.predictions.edit_text import parse_edits
from sparqlmine.formats.predictions.spreadsheets import REMEDY, checked_claim, is_sheet, sheet_rows
from sparqlmine.formats.predictions.table import from_row
from sparqlmine.formats.rules.reading import rules_in
from sparqlmine.formats.turtle import STATEMENT_CLASSES, STORED_NAMES, TRUE, Records, source_term
from sparqlmine.results.edits import Edit, deletion_of
from sparqlmine.results.insertions import assumed_edit
from sparqlmine.results.ordering import varied_order
from sparqlmine.results.path_facts import UNKNOWN
from sparqlmine.results.record import NEW, WRONG, Claim, Prediction, Reason, digest_of
from sparqlmine.results.remarks import Remark
from sparqlmine.results.wording import Wording
from sparqlmine.rules.constraint import parse_constraint
from sparqlmine.rules.rule import Atom
from sparqlmine.rules.syntax import parse_atom, parse_rule
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import DEFAULT_BASE, PROV, RDF, SM, Names
from sparqlmine.terms.quads import Quad, fact_key
from sparqlmine.terms.scope import Scope

_RUN = PROV + "wasGeneratedBy"
_FIRST_VERSION_WITH_EDITS = 3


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
    verdict_files: Sequence[str] = ()
    """What the run was given as --verdicts."""
    wording: Wording
    """Has the labels that the file knows."""
    _rule_labels: Mapping[str, str]

    @abstractmethod
    def __getitem__(self, place: int) -> Prediction: ...

    @abstractmethod
    def labels(self, place: int) -> tuple[str, str, str]:
        """Of the subject, the relation and the object."""

    def __iter__(self) -> Iterator[Prediction]:
        return (self[place] for place in range(len(self.claims)))

    def edits(self, place: int) -> tuple[Edit, ...]:
        return self[place].edits

    def premises(self, place: int) -> dict[Claim, Edit]:
        """For each stated fact that a prediction rests on, the claim that it is wrong and the edit
        that deletes it. A sheet does not record them."""
        return {}

    def resting_on(self, claim: Claim) -> int | None:
        """The place of the first prediction that has this premise."""
        return None

    def concerns(self, claim: Claim) -> bool:
        """Whether the claim is that of a card, or is about a premise that a card shows."""
        return claim in self.places or self.resting_on(claim) is not None

    def rule_in_words(self, text: str) -> str:
        """For one of `rules`, which for findings are constraints."""
        wording = self.wording
        if not text or self._rule_labels.get(text):
            return self._rule_labels.get(text, "")
        with suppress(SparqlmineError):  # a sheet does not declare its prefixes
            if self.claims[0].kind:
                constraint = parse_constraint(text, wording.names, wording.scope)
                return wording.constraint_in_words(constraint)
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
        return digest_of(self.facts)


def read_predictions(path: Path, *, with_scores: bool = True) -> PredictionFile:
    """Without `with_scores`, a sheet may lack its confidences, and they are all 0."""
    if is_sheet(path):
        return _Sheet(path, with_scores)
    with _reporting_damage(path), _without_garbage_collection():
        return _Statements(path)


def holds_a_run(path: Path) -> bool:
    """Whether a file of RDF has the predictions or findings of a run."""
    run = NamedNode(SM + "Run")
    return any(quad.object == run for quad in DataFile.at(path).quads(DEFAULT_BASE))


def _best_first(
    claims: Sequence[Claim], scores: Sequence[float], rules: Sequence[str]
) -> list[int]:
    """The places of the cards, in the order in which they are listed."""
    if claims and claims[0].kind:
        return varied_order(claims, scores, rules)
    return sorted(range(len(claims)), key=lambda place: (-scores[place], claims[place]))


class _Sheet(PredictionFile):
    def __init__(self, path: Path, with_scores: bool) -> None:
        needed = ["confidence"] if with_scores else []
        no_scores = {} if with_scores else {"confidence": "0", "rank": "", "share": ""}
        rows = (from_row(row | no_scores, place) for place, row in sheet_rows(path, *needed))
        by_claim = {one.claim: one for one in rows}  # several rows may ask for one triple
        unordered = list(by_claim.values())
        scores = [max(one.confidence, one.share or 0) for one in unordered]
        order = _best_first(list(by_claim), scores, [one.rule for one in unordered])
        found = self._predictions = [unordered[place] for place in order]
        self.claims = [one.claim for one in found]
        self.confidences = [one.confidence for one in found]
        self.rules = [one.rule for one in found]
        self.repairs = [one.repair for one in found]
        self.has_value = [one.known_value_count > 0 for one in found]
        self.ties = [one.tie for one in found]
        self._rule_labels = {one.rule: one.rule_label for one in found}
        labels = (pair for one in found for pair in zip(one.triple, one.labels, strict=True))
        self.wording = Wording(dict(labels), STORED_NAMES, Scope())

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
        self._path = path
        records = self._records = Records(path)
        runs = records.of_class(SM + "Run")
        if not runs:
            raise SparqlmineError(f"{path} holds no predictions. {REMEDY}")
        labels = {source_term(term): label for term, label in records.pairs(SM + "label")}
        self._wording_of = {run: _wording(records, run, labels) for run in runs}
        self.wording = self._wording_of[runs[0]]
        self.verdict_files = [
            name for names in _settings(records, "verdicts") for name in names.split("\n")
        ]
        self._measured = {name: stated.measured() for name, stated in rules_in(records).items()}
        self._paths = set(_path_relations(records))

        names = records.of_class(*STATEMENT_CLASSES)
        claims = list(map(self._claim, names))
        confidences = [float(records.one(name, SM + "confidence")) for name in names]
        shares = (float(share or 0) for share in records.column(names, SM + "share"))
        rules = list(map(self._rule_text, names))
        order = _best_first(claims, list(map(max, confidences, shares)), rules)
        self._names = [names[place] for place in order]
        self.claims = [claims[place] for place in order]
        self.confidences = [confidences[place] for place in order]
        self.rules = [rules[place] for place in order]
        self.ties = self._column("tie")
        self.repairs = [value in TRUE for value in self._column("repair")]
        self.has_value = [count != "0" for count in self._column("knownValueCount")]
        self._rule_labels = dict(zip(self.rules, self._column("constraintLabel"), strict=True))

    def _column(self, name: str) -> list[str]:
        return self._records.column(self._names, SM + name)

    def _claim(self, name: str) -> Claim:
        records = self._records
        subject, relation = records.one(name, RDF + "subject"), records.one(name, RDF + "predicate")
        value = records.optional(name, RDF + "object") or ""
        kind = records.optional(name, SM + "kind") or ""
        return checked_claim(str(self._path), subject, relation, value, kind)

    def _rule_text(self, name: str) -> str:
        """The rule of the first reason, or a finding's constraint."""
        records = self._records
        rule = records.optional(name, SM + "firstRule")
        if rule is None:  # format 1 has it only in the reason
            rule = "".join(records.column(self._reasons_of(name)[:1], SM + "rule"))
        if rule:
            return self._wording_of[records.one(name, _RUN)].rule(self._measured[rule].rule)
        return records.optional(name, SM + "constraint") or ""

    def _reasons_of(self, name: str) -> list[str]:
        reasons = self._records.all(name, SM + "reason")
        return sorted(reasons, key=lambda reason: int(self._records.one(reason, SM + "order")))

    def _fact(self, place: int) -> Atom:
        """With its literal as the file writes it."""
        fact = self.claims[place].fact
        if is_literal(fact.object):
            return fact._replace(object=self._records.one(self._names[place], RDF + "object"))
        return fact

    def _wording_at(self, place: int) -> Wording:
        return self._wording_of[self._records.one(self._names[place], _RUN)]

    def _route(self, place: int) -> str:
        route = self._records.optional(self._names[place], SM + "via")
        return route or (UNKNOWN if self.claims[place].predicate in self._paths else "")

    def _records_edits(self, place: int) -> bool:
        run = self._records.one(self._names[place], _RUN)
        return int(self._records.one(run, SM + "formatVersion")) >= _FIRST_VERSION_WITH_EDITS

    def labels(self, place: int) -> tuple[str, str, str]:
        return self._wording_at(place).labels_of(self._fact(place))

    def edits(self, place: int) -> tuple[Edit, ...]:
        name = self._names[place]
        with _reporting_damage(self._path):
            if text := self._records.optional(name, SM + "edit"):
                return parse_edits(text)
            if self._records_edits(place):
                return ()
        twins = self._records.optional(name, SM + "twins") or ""
        claim = Claim(*self._fact(place), self.claims[place].kind)
        return (assumed_edit(claim, twins, self._route(place)),)

    def premises(self, place: int) -> dict[Claim, Edit]:
        """Links are no facts. A type may be inherited and a path derived, so neither is stated."""
        scope = self._wording_at(place).scope
        others = {scope.link_predicate, scope.type_predicate, *self._paths}
        prediction = self[place]
        recorded = {edit.signature[0]: edit for edit in prediction.premise_edits}
        premises = {}
        for fact in (fact for reason in prediction.reasons for fact in reason.facts):
            if fact.predicate in others:
                continue
            claim = Claim.of(fact, WRONG)
            if self._records_edits(place):
                premises[claim] = recorded.get(fact_key(fact), deletion_of([Quad(*fact)]))
            else:
                premises[claim] = assumed_edit(claim, "", "")
        return premises

    def resting_on(self, claim: Claim) -> int | None:
        if claim.kind != WRONG:
            return None
        text = " ".join(map(STORED_NAMES.short, claim.fact))
        place = self._first_with_fact.get(text)
        return place if place is not None and claim in self.premises(place) else None

    @cached_property
    def _first_with_fact(self) -> dict[str, int]:
        first: dict[str, int] = {}
        for place, name in enumerate(self._names):
            for reason in self._records.all(name, SM + "reason"):
                for text in self._records.all(reason, SM + "fact"):
                    first.setdefault(text, place)
        return first

    def __getitem__(self, place: int) -> Prediction:
        records, name = self._records, self._names[place]
        fact, wording = self._fact(place), self._wording_at(place)
        run = records.one(name, _RUN)
        share = records.optional(name, SM + "share")
        rows = records.all(name, SM + "row")
        premise_edits = map(parse_edits, records.all(name, SM + "premiseEdit"))
        with _reporting_damage(self._path):
            return wording.prediction(
                fact,
                known_values=tuple(sorted(records.all(name, SM + "knownValue"))),
                known_value_count=int(records.one(name, SM + "knownValueCount")),
                confidence=self.confidences[place],
                scorer=records.one(run, SM + "scorer"),
                command=records.one(run, SM + "command"),
                rank=int(records.one(name, SM + "rank")),
                reasons=tuple(self._reason(one, wording) for one in self._reasons_of(name)),
                evidence=(
                    *records.all(name, SM + "remark"),
                    *(wording.remark(one, fact) for one in _remarks_of_format_1(records, name)),
                ),
                rule=self.rules[place],
                rule_label=self._rule_labels[self.rules[place]],
                rules=tuple(self._measured[r] for r in records.all(name, PROV + "wasDerivedFrom")),
                share=float(share) if share else None,
                entailed=records.optional(name, SM + "entailed") in TRUE,
                repair=self.repairs[place],
                tie=self.ties[place],
                via=self._route(place),
                twins=records.optional(name, SM + "twins") or "",
                kind=self.claims[place].kind,
                correction=records.optional(name, SM + "correction") or "",
                row=min(map(int, rows), default=0),
                status=NEW if rows else "",
                edits=self.edits(place),
                premise_edits=tuple(edit for edits in premise_edits for edit in edits),
            )

    def _reason(self, name: str, wording: Wording) -> Reason:
        records = self._records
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
        verb = "also links" if returned in TRUE else "does not link"
        yield Remark("{object} " + verb + " back to {subject}")


def _settings(records: Records, name: str) -> list[str]:
    settings = (setting.partition("=") for _, setting in records.pairs(SM + "setting"))
    return [value for key, _, value in settings if key == name]


def _path_relations(records: Records) -> Iterator[str]:
    """The relations that a setting such as `path=maker=ex:a/ex:b` defines as paths."""
    for paths in _settings(records, "path"):
        yield from map(STORED_NAMES.iri, re.findall(r"(?:^| )(<[^<>]*>|[^ =]+)=", paths))
