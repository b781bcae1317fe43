"""Predictions and findings as reified statements in Turtle, streamed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from sparqlmine.formats.rule_writing import RuleDescriber
from sparqlmine.formats.turtle import (
    PREDICTIONS_VERSION,
    STORED_NAMES,
    Prefixes,
    block,
    decimal,
    minted,
    string,
    strings,
)
from sparqlmine.predictions.record import NO_PROPOSALS, Prediction, Reason
from sparqlmine.predictions.wording import Wording
from sparqlmine.rules.rule import MeasuredRule, best_first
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
    yield from map(_Statements(run, wording, prefixes).describe, predictions)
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
    def __init__(self, run: Run, wording: Wording, prefixes: Prefixes) -> None:
        self._run, self._wording, self._term = run.name, wording, prefixes.term
        self._asked: set[str] = set()
        self._short = STORED_NAMES.shortener()
        self._rule = cache(lambda rule: f"<{_rule_name(rule)}>" if rule else "")

    def describe(self, one: Prediction) -> str:
        name = minted("prediction", *filter(None, one.claim), self._run)
        row = ("sm:row", str(one.row or ""))
        if name in self._asked:
            return block(name, [row])
        if one.row:
            self._asked.add(name)
        status = one.status if one.status in NO_PROPOSALS else ""
        kind = "Finding" if one.kind else "CheckedTriple" if status else "Prediction"
        stem = name.replace(":prediction:", ":reason:")
        reasons = {f"{stem}-{n}": self._reason(n, own) for n, own in enumerate(one.reasons, 1)}
        subject, relation, value = map(self._term, one.triple)
        rest = f" ; rdf:predicate {relation}" + (value and f" ; rdf:object {value}")
        text = block(
            name,
            [
                ("a", f"rdf:Statement, sm:{kind}"),
                ("sm:kind", one.kind and string(one.kind)),
                ("rdf:subject", subject + rest),
                ("sm:confidence", decimal(one.confidence)),
                ("sm:share", "" if one.share is None else decimal(one.share)),
                ("sm:entailed", "true" if one.entailed else ""),
                ("sm:repair", "true" if one.repair else ""),
                ("sm:tie", one.tie and string(one.tie)),
                ("sm:via", one.via and string(one.via)),
                ("sm:firstRule", self._rule(one.reasons[0].rule) if one.reasons else ""),
                ("sm:constraint", one.kind and one.rule and string(one.rule)),
                ("sm:rank", str(one.rank)),
                (
                    "rdfs:label",
                    string(one.sentence if one.kind else self._wording.fact(one.triple)),
                ),
                ("sm:correction", one.correction and string(one.correction)),
                ("sm:twins", one.twins and string(one.twins)),
                ("sm:knownValueCount", str(one.known_value_count)),  # outlines.py reads up to here
                row,
                ("sm:status", status and string(status)),
                ("sm:knownValue", ", ".join(map(self._term, one.known_values))),
                ("sm:remark", strings(one.evidence)),
                ("sm:reason", ", ".join(f"<{own}>" for own in reasons)),
                ("prov:wasDerivedFrom", ", ".join(map(self._rule, one.rules))),
                ("prov:wasGeneratedBy", f"<{self._run}>"),
            ],
        )
        return text + "".join(block(*own).removeprefix("\n") for own in reasons.items())

    def _reason(self, order: int, reason: Reason) -> list[tuple[str, str]]:
        if reason.rule:
            return [
                ("sm:order", f"{order} ; sm:rule {self._rule(reason.rule)}"),
                ("sm:fact", strings(" ".join(map(self._short, fact)) for fact in reason.facts)),
            ]
        return [
            ("sm:order", str(order)),
            ("sm:sentence", string(reason.text)),
            ("sm:mention", reason.mention and string(reason.mention)),
        ]


def _rule_name(rule: MeasuredRule) -> str:
    """The name that the rule has in the run's file of rules, which gives no body sizes."""
    return RuleDescriber.name(replace(rule, body_size=None))
