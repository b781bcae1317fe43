"""Predictions and findings as reified statements in Turtle, streamed."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import chain
from pathlib import Path

from sparqlmine.formats.predictions.edit_text import edits_text
from sparqlmine.formats.rules.writing import RuleDescriber
from sparqlmine.formats.turtle import (
    NEXT_PROPERTY,
    NEXT_VALUE,
    PREDICTIONS_VERSION,
    STORED_NAMES,
    Prefixes,
    block,
    decimal,
    lines_string,
    minted,
    string,
    strings,
)
from sparqlmine.results.record import NO_PROPOSALS, Prediction, Reason
from sparqlmine.results.wording import Wording
from sparqlmine.rules.rule import MeasuredRule, best_first
from sparqlmine.runtime.forking import texts_of
from sparqlmine.terms.literals import is_literal
from sparqlmine.version import VERSION

PREDICTION_FORMATS = ("ttl", "csv")


@dataclass(frozen=True)
class Run:
    """What made a set of predictions. The engine and the time are no part of it."""

    name: str
    command: str
    scorer: str
    sources: tuple[str, ...]
    settings: Mapping[str, str]

    @property
    def verdict_files(self) -> list[Path]:
        """What the run was given as --verdicts."""
        return [Path(name) for name in self.settings.get("verdicts", "").splitlines()]

    def with_verdict_files(self, files: Sequence[Path], folder: Path) -> "Run":
        """With the files named as they are reached from the folder that the run is saved in."""
        names = []
        for file in files:
            try:
                names.append(Path(os.path.relpath(file, folder.resolve())).as_posix())
            except ValueError:  # on another drive
                names.append(file.as_posix())
        if not names:
            return self
        return replace(self, settings={**self.settings, "verdicts": "\n".join(names)})


def statements_as_turtle(
    predictions: Iterable[Prediction],
    terms: Iterable[str],
    run: Run,
    wording: Wording,
    rules: tuple[RuleDescriber, list[MeasuredRule]] | None = None,
) -> Iterator[str]:
    """`terms` are those that the predictions mention, and `rules` those that they cite.

    The labels are written in the order that `wording` has them in.
    """
    scope = wording.scope
    roles = {"sm:linkPredicate": scope.link_predicate, "sm:typePredicate": scope.type_predicate}
    prefixes = Prefixes(wording.names.prefixes, chain(terms, roles.values()))
    yield prefixes.header("These are proposals, best first; none is asserted as a fact.")
    yield block(
        run.name,
        [
            ("a", "sm:Run"),
            ("sm:formatVersion", str(PREDICTIONS_VERSION)),
            ("sm:version", string(VERSION)),
            ("sm:command", string(run.command)),
            ("sm:scorer", string(run.scorer)),
            ("sm:source", ", ".join(map(string, run.sources))),
            ("sm:setting", strings(f"{k}={v}" for k, v in run.settings.items())),
            *((role, prefixes.term(iri)) for role, iri in roles.items()),
            ("sm:base", string(wording.names.base)),
        ],
    )
    yield from texts_of(partial(map, _Statements(run, wording, prefixes).describe), predictions)
    if rules:
        describer, cited = rules
        for rule in best_first(cited):
            yield describer.describe(rule, prefixes, wording, _rule_name(rule))
    if wording.labels:
        yield "\n"
    for iri, label in wording.labels.items():
        if not is_literal(iri):
            yield f"{prefixes.term(iri)} sm:label {string(label)} .\n"


class _Statements:
    """Lays out each statement as `block` would. There are millions, and this is much faster."""

    def __init__(self, run: Run, wording: Wording, prefixes: Prefixes) -> None:
        self._run, self._wording, self._term = run.name, wording, prefixes.term
        self._asked: set[str] = set()
        short = STORED_NAMES.shortener()
        self._in_string = lru_cache(1 << 16)(lambda term: string(short(term))[1:-1])
        self._rule = cache(lambda rule: f"<{_rule_name(rule)}>")

    def describe(self, one: Prediction) -> str:
        fact, kind, term = (one.subject, one.predicate, one.object), one.kind, self._term
        name = minted("prediction", *filter(None, (*fact, kind)), self._run)
        if name in self._asked:
            return block(name, [("sm:row", str(one.row or ""))])
        if one.row:
            self._asked.add(name)
        status = one.status if one.status in NO_PROPOSALS else ""
        of_class = "Finding" if kind else "CheckedTriple" if status else "Prediction"
        lines = [f"\n<{name}> a rdf:Statement, sm:{of_class}"]
        if kind:
            lines.append(f"sm:kind {string(kind)}")
        value = one.object and f" ; rdf:object {term(one.object)}"
        lines.append(
            f"rdf:subject {term(one.subject)} ; rdf:predicate {term(one.predicate)}{value}"
        )
        lines.append(f"sm:confidence {decimal(one.confidence)}")
        lines += self._qualifiers(one)
        label = one.sentence if kind else self._wording.fact(fact)
        lines.append(f"sm:rank {one.rank}{NEXT_PROPERTY}rdfs:label {string(label)}")
        if one.correction:
            lines.append(f"sm:correction {string(one.correction)}")
        if one.twins:
            lines.append(f"sm:twins {string(one.twins)}")
        if one.edits:
            lines.append(f"sm:edit {lines_string(edits_text(one.edits))}")
        if one.premise_edits:
            texts = (lines_string(edits_text([edit])) for edit in one.premise_edits)
            lines.append(f"sm:premiseEdit {NEXT_VALUE.join(texts)}")
        lines.append(f"sm:knownValueCount {one.known_value_count}")
        if one.row:
            lines.append(f"sm:row {one.row}")
        if status:
            lines.append(f"sm:status {string(status)}")
        return NEXT_PROPERTY.join(lines) + self._evidence(
            one, name.replace(":prediction:", ":reason:")
        )

    def _qualifiers(self, one: Prediction) -> list[str]:
        lines = []
        if one.share is not None:
            lines.append(f"sm:share {decimal(one.share)}")
        if one.entailed:
            lines.append("sm:entailed true")
        if one.repair:
            lines.append("sm:repair true")
        if one.tie:
            lines.append(f"sm:tie {string(one.tie)}")
        if one.via:
            lines.append(f"sm:via {string(one.via)}")
        if one.reasons and one.reasons[0].rule:
            lines.append(f"sm:firstRule {self._rule(one.reasons[0].rule)}")
        if one.kind and one.rule:
            lines.append(f"sm:constraint {string(one.rule)}")
        if one.rule_label:
            lines.append(f"sm:constraintLabel {string(one.rule_label)}")
        return lines

    def _evidence(self, one: Prediction, stem: str) -> str:
        """The end of the statement, and then its reasons, whose names start with `stem`."""
        text, names, reasons = "", [], ""
        if one.known_values:
            text += f"{NEXT_PROPERTY}sm:knownValue {', '.join(map(self._term, one.known_values))}"
        if one.evidence:
            text += f"{NEXT_PROPERTY}sm:remark {strings(one.evidence)}"
        for order, reason in enumerate(one.reasons, 1):
            names.append(name := f"<{stem}-{order}>")
            reasons += f"{name} sm:order {order}{self._reason(reason)} .\n"
        if names:
            text += f"{NEXT_PROPERTY}sm:reason {', '.join(names)}"
        if one.rules:
            text += f"{NEXT_PROPERTY}prov:wasDerivedFrom {', '.join(map(self._rule, one.rules))}"
        return f"{text}{NEXT_PROPERTY}prov:wasGeneratedBy <{self._run}> .\n{reasons}"

    def _reason(self, reason: Reason) -> str:
        if reason.rule is None:
            mention = reason.mention and f"{NEXT_PROPERTY}sm:mention {string(reason.mention)}"
            return f"{NEXT_PROPERTY}sm:sentence {string(reason.text)}{mention}"
        short = self._in_string
        facts = NEXT_VALUE.join([f'"{short(s)} {short(p)} {short(o)}"' for s, p, o in reason.facts])
        return f" ; sm:rule {self._rule(reason.rule)}" + (
            facts and f"{NEXT_PROPERTY}sm:fact {facts}"
        )


def _rule_name(rule: MeasuredRule) -> str:
    """The name that the rule has in the run's file of rules, which gives no body sizes."""
    return RuleDescriber.name(replace(rule, body_size=None))
