"""Predictions as Turtle and as CSV, streamed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from sparqlmine.formats.files import csv_text
from sparqlmine.formats.rule_writing import RuleDescriber
from sparqlmine.formats.turtle import (
    FORMAT_VERSION,
    STORED_NAMES,
    Prefixes,
    block,
    decimal,
    minted,
    string,
)
from sparqlmine.predictions.proposals import Prediction, Proposals
from sparqlmine.predictions.wording import Explanation, Wording
from sparqlmine.rules.rule import Atom, best_first
from sparqlmine.version import VERSION

PREDICTION_FORMATS = ("ttl", "csv")
REASON_COLUMNS = ("reason", "reason_2", "reason_3")
LABEL_COLUMNS = ("subject_label", "predicate_label", "object_label")
CSV_COLUMNS = (
    *("subject", "predicate", "object", "confidence", "rank"),
    *LABEL_COLUMNS,
    *REASON_COLUMNS,
    *("known_values", "evidence", "rule", "scorer", "known_iris", "entailed", "command", "verdict"),
)
FORMULA_STARTS = ("=", "+", "-", "@", "'")


@dataclass(frozen=True)
class Run:
    """What made a set of predictions. The engine and the time are no part of it."""

    name: str
    command: str
    scorer: str
    sources: tuple[str, ...]
    settings: Mapping[str, str]


def predictions_as_turtle(
    proposals: Proposals,
    run: Run,
    wording: Wording,
    rules: RuleDescriber,
    routes: Mapping[Atom, str],
) -> Iterator[str]:
    scope = wording.scope
    roles = {"sm:linkPredicate": scope.link_predicate, "sm:typePredicate": scope.type_predicate}
    prefixes = Prefixes(wording.names.prefixes, [*proposals.iris(), *roles.values()])
    yield prefixes.header("These are proposals, best first; none is asserted as a fact.")
    yield block(
        run.name,
        [
            ("a", "sm:Run"),
            ("sm:formatVersion", str(FORMAT_VERSION)),
            ("sm:version", string(VERSION)),
            ("sm:command", string(run.command)),
            ("sm:scorer", string(run.scorer)),
            ("sm:source", ", ".join(map(string, run.sources))),
            ("sm:setting", ",\n        ".join(string(f"{k}={v}") for k, v in run.settings.items())),
            *((role, prefixes.term(iri)) for role, iri in roles.items()),
            ("sm:base", string(wording.names.base)),
        ],
    )
    statements = _Statements(run, wording, prefixes, routes)
    yield from map(statements.describe, proposals)
    yield from (
        rules.describe(rule, prefixes, wording) for rule in best_first(proposals.cited_rules())
    )
    if wording.labels:
        yield "\n"
    for iri, label in sorted(wording.labels.items()):
        yield f"{prefixes.term(iri)} sm:label {string(label)} .\n"


class _Statements:
    def __init__(
        self, run: Run, wording: Wording, prefixes: Prefixes, routes: Mapping[Atom, str]
    ) -> None:
        self._routes = routes
        self._run, self._wording, self._term = run.name, wording, prefixes.term
        self._short = STORED_NAMES.shortener()
        self._rule = cache(lambda rule: f"<{RuleDescriber.name(rule)}>")

    def describe(self, prediction: Prediction) -> str:
        term, triple = self._term, prediction.triple
        name = minted("prediction", *triple, self._run)
        stem = name.replace(":prediction:", ":reason:")
        reasons = {f"{stem}-{n}": (n, reason) for n, reason in enumerate(prediction.reasons, 1)}
        subject, relation, value = map(term, triple)
        text = block(
            name,
            [
                ("a", "rdf:Statement, sm:Prediction"),
                ("rdfs:label", string(self._wording.fact(triple))),
                ("rdf:subject", f"{subject} ; rdf:predicate {relation} ; rdf:object {value}"),
                ("sm:confidence", decimal(prediction.confidence)),
                ("sm:rank", str(prediction.rank)),
                ("sm:entailed", "true" if prediction.entailed else ""),
                ("sm:via", string(self._routes[triple]) if triple in self._routes else ""),
                ("sm:knownValueCount", str(prediction.known_value_count)),
                ("sm:knownValue", ", ".join(map(term, prediction.known_values))),
                ("sm:reason", ", ".join(f"<{own}>" for own in reasons)),
                ("prov:wasDerivedFrom", ", ".join(map(self._rule, prediction.rules))),
                ("prov:wasGeneratedBy", f"<{self._run}>"),
            ],
        )
        for own, (rank, reason) in reasons.items():
            facts = ",\n        ".join(
                [string(" ".join(map(self._short, f))) for f in reason.facts]
            )
            properties = [
                ("sm:order", f"{rank} ; sm:rule {self._rule(reason.rule)}"),
                ("sm:fact", facts),
            ]
            text += block(own, properties).removeprefix("\n")
        return text


def predictions_as_csv(
    explanations: Iterable[Explanation], verdicts: Mapping[Atom, str], routes: Mapping[Atom, str]
) -> Iterator[str]:
    columns = (*CSV_COLUMNS[:-1], "via", "verdict") if routes else CSV_COLUMNS
    rows = (
        row_of(e)
        | {
            "confidence": decimal(e.confidence),
            "entailed": "true" * e.entailed,
            "via": routes.get(e.triple, ""),
            "verdict": verdicts.get(e.triple, ""),
        }
        for e in explanations
    )
    return csv_text(columns, ([_as_text(str(row[name])) for name in columns] for row in rows))


def row_of(explanation: Explanation) -> dict[str, object]:
    """The columns of a table, all but the verdict."""
    reasons = dict(zip(REASON_COLUMNS, (*explanation.reasons, "", "", ""), strict=False))
    return vars(explanation) | reasons | {"known_iris": " ".join(explanation.known_iris)}


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a label for a formula."""
    return "'" + cell if cell.lstrip().startswith(FORMULA_STARTS) else cell
