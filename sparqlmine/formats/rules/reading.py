"""Reads rule files: our tables, JSON and Turtle, and plain text with a rule on each line."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.rules.as_json import json_records
from sparqlmine.formats.rules.context import recorded_scope
from sparqlmine.formats.rules.foreign import (
    AMIE_LOG_PREFIX,
    Foreign,
    amie_rules,
    anyburl_rules,
    is_anyburl,
)
from sparqlmine.formats.rules.shapes import constraints_in
from sparqlmine.formats.rules.writing import property_of
from sparqlmine.formats.turtle import STORED_NAMES, Records
from sparqlmine.rules.constraint import Constraint, is_constraint, parse_constraint
from sparqlmine.rules.rule import MeasuredRule, Rule
from sparqlmine.rules.syntax import RuleShapeError, parse_rule
from sparqlmine.sources.files.data_file import DataFile, extension, is_rdf
from sparqlmine.sources.files.table import Table
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, SM, Names
from sparqlmine.terms.scope import Scope

COUNTS = ("support", "pca_body_size", "body_size", "head_size")
SHARES = ("pca_confidence", "head_coverage", "standard_confidence")
_COLUMNS = (*COUNTS, *SHARES, "functional_variable")
_NUMBER = {
    **dict.fromkeys(COUNTS, r"[0-9]+(\.0*)?"),
    **dict.fromkeys(SHARES, r"[0-9]*\.?[0-9]+([eE][-+]?[0-9]{1,2})?"),
}
_LITERAL_OR_COMMENT = re.compile(r'( "(?:[^"\\]|\\.)*+")| # .*')
_DECLARATION = re.compile(r"@?prefix\s+([^\s:]*):\s*(<[^<>]*>)\s*\.?", re.IGNORECASE)


@dataclass(frozen=True)
class StatedRule:
    """A rule, with whatever figures its file gives for it."""

    rule: Rule
    figures: Mapping[str, str]
    prediction_query: str | None = None
    scope: Scope = field(default_factory=Scope)
    """What a table records of the scope that the rule was mined in."""
    base: str = DEFAULT_BASE
    concludes_a_path: bool = False

    @property
    def confidence(self) -> float:
        """The PCA confidence, or else the standard one; 1 for a rule with no counts."""
        size = self.figures.get("pca_body_size") or self.figures.get("body_size")
        if size is None or "support" not in self.figures:
            return float(self.figures.get("pca_confidence", 1))
        return float(self.figures["support"]) / max(float(size), 1)

    def measured(self) -> MeasuredRule:
        count = {name: int(float(self.figures[name])) for name in COUNTS if name in self.figures}
        return MeasuredRule(
            self.rule,
            count["support"],
            count["pca_body_size"],
            count["head_size"],
            self.figures["functional_variable"],
            count.get("body_size"),
        )


StatedConstraint = tuple[Constraint, Mapping[str, str]]
"""A constraint, with whatever counts its file gives for it."""


class StatedRules(list[StatedRule]):
    constraints: Sequence[StatedConstraint] = ()
    """Only `verify` takes these."""
    is_foreign = False
    """Whether another miner wrote them."""
    skipped = 0
    """Another miner's rules of shapes that we lack."""
    files: tuple[Path, ...] = ()
    """Where they were read from."""

    @property
    def notes(self) -> list[str]:
        note = f"{self.skipped:,} of the rules were skipped: their shape is not supported."
        return [note] if self.skipped else []


def read_rules(path: Path, names: Names, scope: Scope, *, rebase: bool = False) -> StatedRules:
    """With `rebase`, a table's names go under the base of `names`, not the one that it records."""
    if extension(path) == ".json" and (rows := json_records(path)) is not None:
        return StatedRules(_table(enumerate(rows, 1), f"{path}, rule", names, scope, rebase))
    if is_rdf(path):
        records = Records(path)
        found = StatedRules(rules_in(records).values())
        found.constraints = list(constraints_in(records))
        if not (found or found.constraints or records.of_class(SM + "RuleSet")):
            raise SparqlmineError(f"{path} describes no rules. Give a file from `sparqlmine mine`.")
        return found
    table = Table(DataFile.at(path, "table"), column=AMIE_LOG_PREFIX + "rule")
    if table.column_names[1:2] == ["head_coverage"]:  # AMIE's order
        return _foreign(amie_rules(table.records(), names, str(path)), names, scope, path)
    if table.has_header:
        return StatedRules(_table(table.records(), f"{path}, line", names, scope, rebase))
    lines = [line for _, text in table.texts() for line in text.removesuffix("\n").split("\n")]
    if is_anyburl(lines):
        return _foreign(anyburl_rules(lines, names, str(path)), names, scope, path)
    found = rules_of_lines(lines, names, scope, str(path))
    if not (found or found.constraints):
        raise SparqlmineError(f"{path} holds no rules. Write one on each line.")
    return found


def _foreign(rules: Iterable[Foreign], names: Names, scope: Scope, path: Path) -> StatedRules:
    found = StatedRules()
    found.is_foreign = True
    for number, text, cells in rules:
        with suppress(RuleShapeError):
            if text is not None:
                found.append(_stated(text, cells, names, scope, f"{path}, line {number}"))
                continue
        found.skipped += 1
    return found


def rules_in(records: Records) -> dict[str, StatedRule]:
    found = {}
    for name in records.of_class(SM + "Rule"):
        cells = {
            column: records.optional(name, SM + property_of(column)) or "" for column in _COLUMNS
        }
        text = records.one(name, SM + "text")
        stated = _stated(text, cells, STORED_NAMES, Scope(), f"{records.path}, <{name}>")
        # The queries spell a path out, so the name of one does not occur in them.
        support_query = records.optional(name, SM + "supportQuery")
        found[name] = replace(
            stated,
            prediction_query=records.optional(name, SM + "predictionQuery"),
            concludes_a_path=support_query is not None
            and f"<{stated.rule.head.predicate}>" not in support_query,
        )
    return found


def rules_of_lines(lines: Iterable[str], names: Names, scope: Scope, origin: str) -> StatedRules:
    found, constraints = StatedRules(), list[StatedConstraint]()
    for number, line in enumerate(map(str.strip, lines), 1):
        if declared := _DECLARATION.fullmatch(line):
            names = replace(names, prefixes={**names.prefixes, declared[1]: names.iri(declared[2])})
        elif line and not line.startswith("#"):
            text, place = _without_comment(line), f"{origin}, line {number}"
            if not is_constraint(text):
                found.append(_stated(text, {}, names, scope, place))
                continue
            try:
                constraints.append((parse_constraint(text, names, scope), {}))
            except SparqlmineError as error:
                raise SparqlmineError(f"{place}: {error}") from None
    found.constraints = constraints
    return found


def _without_comment(line: str) -> str:
    """A # inside a literal's quotes starts no comment."""
    return _LITERAL_OR_COMMENT.sub(r"\1", line)


def _table(
    rows: Iterable[tuple[int, dict[str, str]]],
    origin: str,
    names: Names,
    scope: Scope,
    rebase: bool,
) -> Iterator[StatedRule]:
    names = replace(names, prefixes={**names.prefixes, **PREFIXES})
    for number, cells in rows:
        if not cells["rule"].startswith("#"):
            row_names = names if rebase else replace(names, base=cells.get("base") or names.base)
            mined_in = recorded_scope(cells, row_names)
            place = f"{origin} {number}"
            stated = _stated(
                cells["rule"],
                cells,
                row_names,
                mined_in if cells.get("type_predicate") else scope,
                place,
            )
            is_path = stated.rule.head.predicate in mined_in.path_of
            yield replace(stated, scope=mined_in, base=row_names.base, concludes_a_path=is_path)


def _stated(
    text: str, cells: Mapping[str, str], names: Names, scope: Scope, place: str
) -> StatedRule:
    figures = {column: cells[column] for column in _COLUMNS if cells.get(column)}
    # A share is at most 1, so its comma can only be a decimal one.
    figures |= {share: figures[share].replace(",", ".") for share in SHARES if share in figures}
    for column, value in figures.items():
        if column in _NUMBER and not re.fullmatch(_NUMBER[column], value):
            example = "1209" if column in COUNTS else "0.25"
            raise SparqlmineError(
                f"{place}: {column} is {value!r}. Write it plainly, like {example}."
            )
    try:
        return StatedRule(parse_rule(text, names, scope, as_written=bool(figures)), figures)
    except SparqlmineError as error:
        raise type(error)(f"{place}: {error}") from None
