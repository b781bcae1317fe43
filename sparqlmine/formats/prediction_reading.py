"""Reads a predictions file back, with no need of the graph."""

import gc
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pyoxigraph import RdfFormat, parse

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.overwriting import is_unchanged
from sparqlmine.formats.path_facts import UNKNOWN
from sparqlmine.formats.prediction_table import from_row
from sparqlmine.formats.prediction_writing import END_OF_OUTLINE
from sparqlmine.formats.rule_reading import rules_in
from sparqlmine.formats.spreadsheets import REMEDY, checked_fact, is_sheet, sheet_rows
from sparqlmine.formats.turtle import STORED_NAMES, TRUE, Records
from sparqlmine.predictions.record import Prediction, Reason
from sparqlmine.predictions.remarks import Remark
from sparqlmine.predictions.wording import Wording
from sparqlmine.rules.rule import Atom
from sparqlmine.rules.syntax import parse_atom
from sparqlmine.sources.files.data_file import is_our_output
from sparqlmine.terms.names import PROV, RDF, SM, Names
from sparqlmine.terms.scope import Scope

_STATEMENT = tuple(RDF + part for part in Atom._fields)
_RUN = PROV + "wasGeneratedBy"


@dataclass(frozen=True)
class PredictionFile:
    """A file's predictions, best first. The evidence for each is read when it is asked for."""

    outlines: list[Prediction]
    """Enough to list and filter them: all but the rank, the known values and the evidence."""
    whole: Callable[[int], Prediction]
    """The prediction at a place, with its evidence."""

    def __iter__(self) -> Iterator[Prediction]:
        return map(self.whole, range(len(self.outlines)))

    @property
    def routes(self) -> dict[Atom, str]:
        return {one.triple: one.via for one in self.outlines if one.via}

    @cached_property
    def digest(self) -> str:
        """The same for the Turtle and the CSV of one run."""
        facts = sorted(" ".join(one.triple) for one in self.outlines)
        return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:20]


def read_predictions(path: Path) -> PredictionFile:
    if is_sheet(path):
        rows = (from_row(row, place) for place, row in sheet_rows(path, "confidence"))
        found = sorted(rows, key=_best_first)
        return PredictionFile(found, found.__getitem__)
    with _reporting_damage(path), _without_garbage_collection():
        statements = _Statements(path)
        outlines = {name: statements.outline(name) for name in statements.names}
    names = sorted(outlines, key=lambda name: _best_first(outlines[name]))

    def whole(place: int) -> Prediction:
        with _reporting_damage(path):
            return statements.whole(names[place])

    return PredictionFile([outlines[name] for name in names], whole)


def routes_in(path: Path) -> dict[Atom, str]:
    """The routes that a file records for facts of named paths. A sheet needs no confidences."""
    if is_sheet(path):
        return {
            checked_fact(place, *(row[name] for name in Atom._fields)): row["via"]
            for place, row in sheet_rows(path)
            if row.get("via")
        }
    return read_predictions(path).routes


def _best_first(one: Prediction) -> tuple[float, str, str, str]:
    return -max(one.confidence, one.share or 0), one.subject, one.predicate, one.object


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


def _parse_outlines(path: Path) -> tuple[Records, Callable[[str], Records]]:
    """The file's records, and a function that gives all the records of one prediction.

    Most of a file is evidence, and few predictions are ever looked at. If the checksum shows that
    the file is laid out as we wrote it, the parser gets only the start of each prediction at first.
    """
    if not (is_our_output(path) and is_unchanged(path)):
        records = Records(path)
        return records, lambda name: records
    header, *blocks = path.read_bytes().split(b"\n\n")
    starts, block_of, end = [], {}, END_OF_OUTLINE.encode()
    for block in blocks:
        start, is_prediction, _ = block.partition(end)
        if is_prediction:
            block_of[start[: start.index(b" ")]] = block
        starts.append(start + b" ." if is_prediction else block)

    def parsed(*parts: bytes) -> Records:
        return Records(path, parse(b"\n".join([header, *parts]), RdfFormat.TURTLE, lenient=True))

    return parsed(*starts), lambda name: parsed(block_of[f"<{name}>".encode()])


class _Statements:
    """The predictions in an RDF file, which may hold several runs."""

    def __init__(self, path: Path) -> None:
        records, self._records_of = _parse_outlines(path)
        self._records, self.names = records, records.of_class(SM + "Prediction")
        labels = dict(records.pairs(SM + "label"))
        self._place, self._wordings, self._paths = str(path), {}, set[str]()
        for run in records.of_class(SM + "Run"):
            base, link, of_type, scorer, command = (
                records.one(run, SM + part)
                for part in ("base", "linkPredicate", "typePredicate", "scorer", "command")
            )
            wording = Wording(labels, Names(base), Scope(link, of_type))
            self._wordings[run] = wording, scorer, command
            for setting in records.all(run, SM + "setting"):
                self._paths.update(_path_relations(setting))
        if not self._wordings:
            raise SparqlmineError(f"{path} holds no predictions. {REMEDY}")
        self._rules = {name: stated.measured() for name, stated in rules_in(records).items()}

    def outline(self, name: str) -> Prediction:
        return self._prediction(self._records, name)

    def whole(self, name: str) -> Prediction:
        records = self._records_of(name)
        wording = self._wordings[records.one(name, _RUN)][0]
        fact = Atom(*(records.one(name, part) for part in _STATEMENT))
        return self._prediction(
            records,
            name,
            rank=int(records.one(name, SM + "rank")),
            reasons=tuple(self._reason(records, own, wording) for own in _reasons(records, name)),
            evidence=(
                *records.all(name, SM + "remark"),
                *(wording.remark(one, fact) for one in _remarks_of_format_1(records, name)),
            ),
            rules=tuple(self._rules[rule] for rule in records.all(name, PROV + "wasDerivedFrom")),
            known_values=tuple(sorted(records.all(name, SM + "knownValue"))),
            known_value_count=int(records.one(name, SM + "knownValueCount")),
        )

    def _prediction(self, records: Records, name: str, **details: Any) -> Prediction:
        value = records.first_values(name).get
        # The start of a prediction does not name its run, but our own files have only one.
        wording, scorer, command = self._wordings[value(_RUN) or next(iter(self._wordings))]
        fact = checked_fact(self._place, *[records.one(name, part) for part in _STATEMENT])
        rule, share = value(SM + "firstRule"), value(SM + "share")
        if not rule and value(SM + "reason"):  # format 1 has the rule only in the reason
            rule = records.optional(_reasons(records, name)[0], SM + "rule")
        return wording.prediction(
            fact,
            confidence=float(records.one(name, SM + "confidence")),
            scorer=scorer,
            command=command,
            rule=wording.rule(self._rules[rule].rule) if rule else "",
            share=float(share) if share else None,
            entailed=value(SM + "entailed") in TRUE,
            repair=value(SM + "repair") in TRUE,
            tie=value(SM + "tie", ""),
            via=value(SM + "via", UNKNOWN if fact.predicate in self._paths else ""),
            **details,
        )

    def _reason(self, records: Records, name: str, wording: Wording) -> Reason:
        if rule := records.optional(name, SM + "rule"):
            facts = tuple(parse_atom(text, STORED_NAMES) for text in records.all(name, SM + "fact"))
            return wording.rule_reason(self._rules[rule], facts)
        mention = records.optional(name, SM + "mention") or ""
        return Reason(records.one(name, SM + "sentence"), mention=mention)


def _reasons(records: Records, name: str) -> list[str]:
    reasons = records.all(name, SM + "reason")
    return sorted(reasons, key=lambda reason: int(records.one(reason, SM + "order")))


def _remarks_of_format_1(records: Records, name: str) -> Iterator[Remark]:
    for uses in map(int, records.all(name, SM + "objectUses")):
        others = f"{uses or 'no'} other{'s' * (uses != 1)}"
        yield Remark("{object} is the {relation} value of " + others)
    for returned in records.all(name, SM + "linkReturned"):
        yield Remark("the link is returned" if returned in TRUE else "the link is not returned")


def _path_relations(setting: str) -> Iterator[str]:
    """The relations that a run's setting, such as `path=maker=ex:a/ex:b`, defines as paths."""
    kind, _, paths = setting.partition("=")
    if kind == "path":
        yield from map(STORED_NAMES.iri, re.findall(r"(?:^| )(<[^<>]*>|[^ =]+)=", paths))
