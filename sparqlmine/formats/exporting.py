"""Decides what an export holds, from its settings and from the kinds of its two files."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pyoxigraph import NamedNode

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.change_set import ChangeSet
from sparqlmine.formats.fact_export import as_quickstatements, as_triple
from sparqlmine.formats.files import csv_text, output_format, write_text
from sparqlmine.formats.foreign_rules import anyburl_lines
from sparqlmine.formats.overwriting import EXPORTED_RULES, FACTS, PREDICTIONS, RULES
from sparqlmine.formats.prediction_reading import claims_and_routes, read_predictions
from sparqlmine.formats.prediction_table import COLUMNS, FINDING_COLUMNS, as_csv
from sparqlmine.formats.rdf_export import RDF_FORMATS, only_predictions, write_rdf
from sparqlmine.formats.rule_export import as_construct, as_shacl
from sparqlmine.formats.rule_reading import read_rules
from sparqlmine.formats.spreadsheets import is_sheet
from sparqlmine.formats.turtle import STATEMENT_CLASSES, Records
from sparqlmine.formats.verdict_file import is_verdict_file
from sparqlmine.formats.verdict_history import FoundVerdicts, VerdictHistory
from sparqlmine.formats.verdicts import SUFFIX
from sparqlmine.predictions.record import Claim
from sparqlmine.rules.rule import Atom
from sparqlmine.settings import ExportSettings, listed
from sparqlmine.sources.files.data_file import DataFile, extension, is_rdf
from sparqlmine.sources.files.table import Table
from sparqlmine.terms.graph_choice import DEFAULT_GRAPH, graph_name
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, RDF, SM, Names
from sparqlmine.terms.scope import Scope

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
    path, target = Path(settings.file), Path(settings.output)
    rules, verdicts = settings.rules, settings.verdicts
    asked = [name for name in ("accepted", "wrong", "undo", "rules") if getattr(settings, name)]
    if len(asked) > 1:
        raise UsageError(f"--{asked[0]} and --{asked[1]} ask for different things. Choose one.")
    is_merge, of_verdicts = target.name.lower().endswith(SUFFIX), bool(asked and not rules)
    for read in (path, *([Path(verdicts)] if verdicts and not is_merge else [])):
        if target.exists() and read.exists() and target.samefile(read):
            raise UsageError(f"{target} is also the input, and would be lost. Choose another name.")
    declared = DataFile.at(path).prefixes(DEFAULT_BASE) if extension(path) == ".ttl" else {}
    names = Names(prefixes=PREFIXES | declared)
    choice = _Choice(frozenset(map(names.iri, listed(settings.relations))), settings.min_confidence)
    kind, ending = _kind_of(path), target.suffix.lower()
    if (settings.graph or settings.undo) and ending != ".ru":
        flag = "--undo" if settings.undo else "--graph"
        raise UsageError(f"{flag} is for a SPARQL update. End the output's name in .ru.")
    if not of_verdicts and (rules or kind == "rules" or ending in (".rq", ".anyburl")):
        return _rules(path, target, choice, settings.separately)
    if kind == "rules":
        raise UsageError(f"{path} holds no predictions or verdicts, which --{asked[0]} needs.")
    named = Path(verdicts) if verdicts else None
    if named and not (is_merge and named == target):
        DataFile.at(named)  # it must exist
    of_verdicts |= kind == "verdicts" or ending in (".ru", ".qs")
    if not (is_merge or of_verdicts or (kind == "sheet" and ending != ".csv")):
        if output_format(target, ("csv", *RDF_FORMATS), kind=PREDICTIONS) == "csv":
            return _sheet(path, target, choice, named)
        return _statements(path, target, choice, declared)
    history, routes = _verdicts(path, kind, named)
    takes, note = _chosen(history, path, kind, choice), history.note
    if is_merge:
        claims = list(filter(takes, history.standing))
        return Exported("verdict", history.copy_to(target, claims), [note])
    done = _write_changes(ChangeSet(history, routes, takes), settings, names)
    return replace(done, notes=[*done.notes, note])


def _kind_of(path: Path) -> str:
    if is_sheet(path):
        columns = Table(DataFile.at(path, "table"), column="(?:predicate|verdict)").column_names
        return "sheet" if columns else "rules"
    if is_verdict_file(path):
        return "verdicts"
    if is_rdf(path):
        for quad in DataFile.at(path).quads(DEFAULT_BASE):
            if quad.object == NamedNode(SM + "Run"):
                return "predictions"
    return "rules"


def _verdicts(path: Path, kind: str, named: Path | None) -> tuple[VerdictHistory, dict[Atom, str]]:
    """With the routes that the predictions record, for the verdicts that have none."""
    if kind != "verdicts":
        claims, routes, of_run = claims_and_routes(path)
        return FoundVerdicts(path, claims, named, of_run), routes
    routes = {}
    for ending in (".ttl", ".csv"):
        with suppress(SparqlmineError):  # there may be no predictions beside the verdicts
            routes |= claims_and_routes(path.with_name(path.name.removesuffix(SUFFIX) + ending))[1]
    return VerdictHistory([path, *filter(Path.exists, [named] if named else [])]), routes


def _chosen(
    history: VerdictHistory, path: Path, kind: str, choice: _Choice
) -> Callable[[Claim], bool]:
    """Which claims to export. Those that are not among these predictions have confidence 0."""
    if not history.standing:
        raise SparqlmineError(
            f"There are no verdicts for {path}. Run `sparqlmine review`, fill in a CSV's verdict "
            "column, or name their file with --verdicts. Predictions become RDF only from .ttl."
        )
    if choice.least and kind == "verdicts":
        raise UsageError("Verdicts have no confidence. Give the predictions file, with --accepted.")
    file = read_predictions(path) if choice.least else None
    confidence = dict(zip(file.claims, file.confidences, strict=True)) if file else {}
    choice.check((claim.predicate for claim in history.standing), path)
    return lambda claim: choice.takes(claim.predicate, confidence.get(claim, 0))


def _write_changes(changes: ChangeSet, settings: ExportSettings, names: Names) -> Exported:
    """An update holds the whole change set. Any other file holds one of its two sides."""
    target, notes = Path(settings.output), list(changes.notes)
    formats = (*RDF_FORMATS, "csv", *(() if settings.wrong else ("ru", "qs")))
    chosen = output_format(target, formats, kind=FACTS)
    facts = [[fact] for fact in changes.deleted] if settings.wrong else changes.added_triples()
    triples = sorted({triple for fact in facts for triple in fact})
    notes[:0] = _note_on_base(iri for triple in triples for iri in triple)
    added, deleted = len(changes.added), len(changes.deleted)
    if chosen == "ru":
        if not settings.graph:
            raise UsageError("An update needs --graph IRI, or --graph default. Add one.")
        graph = graph_name(settings.graph, names)
        write = changes.undo if settings.undo else changes.update
        write_text(target, write(None if graph == DEFAULT_GRAPH else graph), FACTS)
        does = "undoes the update that adds" if settings.undo else "adds"
        notes.append(
            f"It {does} the accepted facts ({added:,}) and deletes the wrong ({deleted:,})."
        )
        return Exported("change", added + deleted, notes)
    if chosen in RDF_FORMATS:
        write_rdf(list(map(as_triple, triples)), target, names.prefixes, FACTS)
    else:
        text = csv_text(Atom._fields, triples) if chosen == "csv" else as_quickstatements(triples)
        write_text(target, text, FACTS)
    if deleted and not settings.wrong:
        notes.append(
            f"The facts confirmed wrong ({deleted:,}) are not in it. --wrong exports them."
        )
    return Exported("wrong fact" if settings.wrong else "accepted fact", len(facts), notes)


def _sheet(path: Path, target: Path, choice: _Choice, named: Path | None) -> Exported:
    file = read_predictions(path)
    history = FoundVerdicts.of(path, file, named)
    choice.check((claim.predicate for claim in file.claims), path)
    found = [one for one in file if choice.takes(one.predicate, one.confidence)]
    are_findings = any(claim.kind for claim in file.claims)
    columns = FINDING_COLUMNS if are_findings else COLUMNS
    text = as_csv(found, history.standing, columns, has_paths=any(one.via for one in found))
    write_text(target, text, PREDICTIONS)
    what = "finding" if are_findings else "prediction"
    return Exported(what, len(found), [_WHATEVER_THE_VERDICT, history.note])


def _note_on_base(iris: Iterable[str]) -> list[str]:
    own = [iri for iri in iris if iri.startswith(DEFAULT_BASE)]
    note = (
        "The source had bare names or relative IRIs, which are exported like <{}>. If your graph "
        "has other IRIs for them, run again from the source with --base."
    )
    return [note.format(min(own))] if own else []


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
    write_rdf(list(only_predictions(path, records, kept)), target, prefixes, PREDICTIONS)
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
    return Exported("rule", len(plain), notes + _note_on_base(heads))
