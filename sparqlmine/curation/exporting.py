"""Decides what an export holds, from its settings and from the kinds of its two files."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from sparqlmine.curation.change_export import (
    CHANGE_FORMATS,
    DELETIONS,
    INSERTIONS,
    UPDATE_FORMATS,
    change_file,
    note_on_base,
    require_one_review,
)
from sparqlmine.curation.decisions import Decisions
from sparqlmine.curation.history import FoundVerdicts, VerdictHistory
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.files import output_format, write_text
from sparqlmine.formats.overwriting import EXPORTED_RULES, FACTS, PREDICTIONS, RULES
from sparqlmine.formats.predictions.reading import PredictionFile, holds_a_run, read_predictions
from sparqlmine.formats.predictions.spreadsheets import is_sheet
from sparqlmine.formats.predictions.table import COLUMNS, FINDING_COLUMNS, as_csv
from sparqlmine.formats.rdf_export import RDF_FORMATS, as_quad, only_predictions, rdf_text
from sparqlmine.formats.rules.engines import as_construct, as_shacl
from sparqlmine.formats.rules.foreign import anyburl_lines
from sparqlmine.formats.rules.reading import read_rules
from sparqlmine.formats.turtle import STATEMENT_CLASSES, Records
from sparqlmine.formats.verdicts.file import is_verdict_file
from sparqlmine.formats.verdicts.verdict import SUFFIX
from sparqlmine.options.values import listed
from sparqlmine.results.record import Claim
from sparqlmine.settings import ExportSettings
from sparqlmine.sources.files.data_file import DataFile, extension, is_rdf
from sparqlmine.sources.files.table import Table
from sparqlmine.terms.graph_choice import graph_name
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, RDF, SM, Names
from sparqlmine.terms.scope import Scope

_OF_VERDICTS = "accepted", "wrong", "undo"
_WHATEVER_THE_VERDICT = "These are chosen whatever their verdicts. For facts, add --accepted."


@dataclass(frozen=True)
class Exported:
    what: str
    """accepted fact, wrong fact, change, prediction, finding, rule or verdict."""
    count: int
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Choice:
    relations: frozenset[str]
    least: float

    def takes(self, relation: str, confidence: float) -> bool:
        return confidence >= self.least and (not self.relations or relation in self.relations)

    def under(self, base: str) -> "_Choice":
        """With the relations that were typed as bare names under this base."""
        moved = (re.sub(f"^{DEFAULT_BASE}", lambda _: base, iri) for iri in self.relations)
        return _Choice(frozenset(moved), self.least)

    def check(self, present: Iterable[str], path: Path) -> None:
        if lacking := self.relations.difference(present):
            raise SparqlmineError(
                f"{path} has nothing with the relation <{min(lacking)}>. Check --relation."
            )


def export_file(settings: ExportSettings) -> Exported:
    """Write the file that the settings of `export` ask for, and say what it holds."""
    path, target = Path(settings.file), Path(settings.output)
    named = Path(settings.verdicts) if settings.verdicts else None
    is_merge = target.name.lower().endswith(SUFFIX)
    ending = target.suffix.lower().removeprefix(".")
    asked = _require_consistent(settings, ending)
    for read in (path, None if is_merge else named):
        if read and target.exists() and read.exists() and target.samefile(read):
            raise UsageError(f"{target} is also the input, and would be lost. Choose another name.")
    declared = DataFile.at(path).prefixes(DEFAULT_BASE) if extension(path) == ".ttl" else {}
    names = Names(prefixes=PREFIXES | declared)
    choice = _Choice(frozenset(map(names.iri, listed(settings.relations))), settings.min_confidence)
    kind = _kind_of(path)
    if not asked and (settings.rules or kind == "rules" or ending in ("rq", "anyburl")):
        return _rules(path, target, choice, settings.separately)
    if kind == "rules":
        raise UsageError(f"{path} holds no predictions or verdicts, which --{asked} needs.")
    if named and not (is_merge and named == target):
        DataFile.at(named)  # it must exist
    of_verdicts = asked or is_merge or kind == "verdicts" or ending in UPDATE_FORMATS
    if not (of_verdicts or (kind == "sheet" and ending != "csv")):
        if output_format(target, ("csv", *RDF_FORMATS), kind=PREDICTIONS) == "csv":
            return _sheet(path, target, choice, named)
        return _statements(path, target, choice, declared)
    history, cards = _verdicts(path, kind, named, with_scores=bool(choice.least))
    takes = _chosen(history, cards if kind != "verdicts" else None, path, choice)
    if is_merge:
        note = history.note
        claims = [claim for claim in history.standing if takes(claim)]
        if kind != "verdicts" and cards:
            claims = list(filter(cards.concerns, claims))
        return Exported("verdict", history.copy_to(target, claims), [note])
    return _changes(history, cards, takes, settings, names, from_verdicts=kind == "verdicts")


def _require_consistent(settings: ExportSettings, ending: str) -> str:
    """Refuse options that contradict each other, and return one that asks for verdicts, if any."""
    for first, second in [("accepted", "wrong"), *product(_OF_VERDICTS, ["rules"])]:
        if getattr(settings, first) and getattr(settings, second):
            raise UsageError(f"--{first} and --{second} ask for different things. Choose one.")
    if settings.undo and ending not in UPDATE_FORMATS:
        raise UsageError("--undo is for an update. End the output's name in .ru or .qs.")
    if listed(settings.graph) and ending != "ru":
        raise UsageError("--graph is for a SPARQL update. End the output's name in .ru.")
    if len(set(listed(settings.graph))) > 1:
        raise UsageError(
            "--graph is given more than once. Drop it if the source had named graphs, since each "
            "card records its own. Otherwise name the one graph to change."
        )
    return next((name for name in _OF_VERDICTS if getattr(settings, name)), "")


def _kind_of(path: Path) -> str:
    if is_sheet(path):
        columns = Table(DataFile.at(path, "table"), column="(?:predicate|verdict)").column_names
        return "sheet" if columns else "rules"
    if is_verdict_file(path):
        return "verdicts"
    return "predictions" if is_rdf(path) and holds_a_run(path) else "rules"


def _verdicts(
    path: Path, kind: str, named: Path | None, *, with_scores: bool
) -> tuple[VerdictHistory, PredictionFile | None]:
    """The verdicts and their cards. Those of a file of verdicts lie beside it, if anywhere."""
    if kind != "verdicts":
        cards = read_predictions(path, with_scores=with_scores)
        return FoundVerdicts.of(path, cards, named), cards
    history = VerdictHistory([path, named] if named and named.exists() else [path])
    for ending in (".ttl", ".csv"):
        beside = path.with_name(path.name.removesuffix(SUFFIX) + ending)
        with suppress(SparqlmineError):
            return history, read_predictions(beside, with_scores=False)
    return history, None


def _chosen(
    history: VerdictHistory, cards: PredictionFile | None, path: Path, choice: _Choice
) -> Callable[[Claim], bool]:
    """Which claims to export. Those that are not among the cards have confidence 0."""
    if not history.standing:
        hint = "" if path.suffix == ".ttl" else " Predictions become RDF only from .ttl."
        raise SparqlmineError(
            f"There are no verdicts for {path}. Run `sparqlmine review`, fill in a CSV's verdict "
            f"column, or name their file with --verdicts.{hint}"
        )
    if choice.least and cards is None:
        raise UsageError("Verdicts have no confidence. Give the predictions file, with --accepted.")
    confidence = dict(zip(cards.claims, cards.confidences, strict=True)) if cards else {}
    choice.check((claim.predicate for claim in history.standing), path)
    return lambda claim: choice.takes(claim.predicate, confidence.get(claim, 0))


def _changes(
    history: VerdictHistory,
    cards: PredictionFile | None,
    takes: Callable[[Claim], bool],
    settings: ExportSettings,
    names: Names,
    *,
    from_verdicts: bool,
) -> Exported:
    """An update holds only the edits of the cards. A list of facts from a file of verdicts has
    all of that file's."""
    target = Path(settings.output)
    format = output_format(target, CHANGE_FORMATS, history.paths, FACTS)
    is_update = format in UPDATE_FORMATS
    only_cards = cards is not None and (is_update or not from_verdicts)
    decisions = Decisions(history, cards, takes, only_cards=only_cards)
    if is_update and cards is None:
        require_one_review(decisions)
    graph = next((graph_name(typed, names) for typed in listed(settings.graph)), None)
    side = INSERTIONS if settings.accepted else DELETIONS if settings.wrong else ""
    file = change_file(
        decisions, format, side=side, undo=settings.undo, graph=graph, prefixes=names.prefixes
    )
    write_text(target, file.text, FACTS)
    return Exported(file.what, file.size, [*file.notes, history.note])


def _sheet(path: Path, target: Path, choice: _Choice, named: Path | None) -> Exported:
    file = read_predictions(path)
    history = FoundVerdicts.of(path, file, named)
    choice.check((claim.predicate for claim in file.claims), path)
    output_format(target, ["csv"], history.paths, PREDICTIONS)
    found = [one for one in file if choice.takes(one.predicate, one.confidence)]
    are_findings = any(claim.kind for claim in file.claims)
    columns = FINDING_COLUMNS if are_findings else COLUMNS
    text = as_csv(found, history.standing, columns, has_paths=any(one.via for one in found))
    write_text(target, text, PREDICTIONS)
    what = "finding" if are_findings else "prediction"
    return Exported(what, len(found), [_WHATEVER_THE_VERDICT, history.note])


def _statements(path: Path, target: Path, choice: _Choice, prefixes: dict[str, str]) -> Exported:
    records = Records(path)
    relations = {
        name: records.one(name, RDF + "predicate") for name in records.of_class(*STATEMENT_CLASSES)
    }
    choice.check(relations.values(), path)
    kept = {
        name
        for name, relation in relations.items()
        if choice.takes(relation, float(records.one(name, SM + "confidence")))
    }
    quads = list(map(as_quad, only_predictions(path, records, kept)))
    write_text(target, rdf_text(quads, target.suffix[1:].lower(), prefixes), PREDICTIONS)
    what = "finding" if records.of_class(SM + "Finding") else "prediction"
    return Exported(what, len(kept), [_WHATEVER_THE_VERDICT])


def _rules(path: Path, target: Path, choice: _Choice, separately: bool) -> Exported:
    kind = RULES if target.suffix.lower() == ".anyburl" else EXPORTED_RULES
    chosen = output_format(target, ("rq", "ttl", "anyburl"), kind=kind)
    read = read_rules(path, Names(), Scope())
    choice = choice.under(read[0].base if read else DEFAULT_BASE)
    choice.check((one.rule.head.predicate for one in read), path)
    stated = [one for one in read if choice.takes(one.rule.head.predicate, one.confidence)]
    if not stated:
        raise SparqlmineError(f"{path} has no rule to export. Try a lower --min-confidence.")
    if chosen == "anyburl":
        lines = list(
            anyburl_lines(((one.rule, one.figures) for one in stated), Names(stated[0].base))
        )
        write_text(target, lines, kind)
        return Exported("rule", len(lines), read.notes)
    notes, plain = read.notes, [one for one in stated if not one.concludes_a_path]
    if len(plain) < len(stated):
        notes.append(
            f"Rules that conclude a named path were left out: {len(stated) - len(plain):,}. The "
            "graph has no such predicate. Review their predictions, and export the accepted ones."
        )
    if not plain:
        raise SparqlmineError(f"{path} has no rule to export. {notes[-1]}")
    write_text(
        target, (as_construct if chosen == "rq" else as_shacl)(plain, separately=separately), kind
    )
    heads = (one.rule.head.predicate for one in plain)
    return Exported("rule", len(plain), notes + note_on_base(heads))
