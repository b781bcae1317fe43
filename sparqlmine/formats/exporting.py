"""Decides what an export holds, from its settings and from the kinds of its two files."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pyoxigraph import NamedNode

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats import verdicts as verdict_files
from sparqlmine.formats.fact_export import as_quickstatements, as_triple, as_update
from sparqlmine.formats.files import csv_text, output_format, write_text
from sparqlmine.formats.foreign_rules import anyburl_lines
from sparqlmine.formats.overwriting import EXPORTED_RULES, FACTS, PREDICTIONS, RULES
from sparqlmine.formats.path_facts import UNKNOWN, triples_of
from sparqlmine.formats.prediction_reading import read_predictions, routes_in
from sparqlmine.formats.prediction_table import COLUMNS, FINDING_COLUMNS, as_csv
from sparqlmine.formats.rdf_export import RDF_FORMATS, only_predictions, write_rdf
from sparqlmine.formats.rule_export import as_construct, as_shacl
from sparqlmine.formats.rule_reading import read_rules
from sparqlmine.formats.spreadsheets import is_sheet
from sparqlmine.formats.turtle import STATEMENT_CLASSES, Records
from sparqlmine.formats.verdicts import Verdict
from sparqlmine.predictions.record import Claim
from sparqlmine.rules.rule import Atom
from sparqlmine.settings import ExportSettings, listed
from sparqlmine.sources.files.data_file import DataFile, extension, is_rdf
from sparqlmine.sources.files.table import Table
from sparqlmine.sources.source import PathLike
from sparqlmine.terms.graph_choice import DEFAULT_GRAPH, graph_name
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, RDF, SM, Names
from sparqlmine.terms.scope import Scope


@dataclass(frozen=True)
class Exported:
    what: str
    """accepted fact, prediction, rule or verdict."""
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
    path, target, graph = Path(settings.file), Path(settings.output), settings.graph
    accepted, rules, verdicts = settings.accepted, settings.rules, settings.verdicts
    if accepted and rules:
        raise UsageError("--accepted and --rules ask for different things. Choose one.")
    is_merge = target.name.lower().endswith(verdict_files.SUFFIX)
    for read in (path, *([Path(verdicts)] if verdicts and not is_merge else [])):
        if target.exists() and read.exists() and target.samefile(read):
            raise UsageError(f"{target} is also the input, and would be lost. Choose another name.")
    declared = DataFile.at(path).prefixes(DEFAULT_BASE) if extension(path) == ".ttl" else {}
    names = Names(prefixes=PREFIXES | declared)
    choice = _Choice(frozenset(map(names.iri, listed(settings.relations))), settings.min_confidence)
    kind, ending = _kind_of(path), target.suffix.lower()
    if graph and ending != ".ru":
        raise UsageError("--graph is for a SPARQL update. End the output's name in .ru.")
    if not accepted and (rules or kind == "rules" or ending in (".rq", ".anyburl")):
        return _rules(path, target, choice, settings.separately)
    if kind == "rules":
        raise UsageError(f"{path} holds no predictions or verdicts, which --accepted needs.")
    judged = _verdicts(path, kind, verdicts)
    if is_merge:
        return _merge(_chosen(judged, path, kind, choice), target)
    if (
        accepted
        or kind == "verdicts"
        or ending in (".ru", ".qs")
        or (kind == "sheet" and ending != ".csv")
    ):
        chosen = _chosen(judged, path, kind, choice)
        facts = sorted(v.fact for v in chosen if v.outcome == verdict_files.ACCEPTED)
        routes = _routes(judged, path, kind)
        return _write_facts([triples_of(f, routes.get(f, "")) for f in facts], target, names, graph)
    if output_format(target, ("csv", *RDF_FORMATS), kind=PREDICTIONS) != "csv":
        return _statements(path, target, choice, declared)
    found = list(read_predictions(path))
    choice.check((one.predicate for one in found), path)
    found = [one for one in found if choice.takes(one.predicate, one.confidence)]
    words = {Claim(*fact): verdict.words for fact, verdict in judged.items()}
    columns = FINDING_COLUMNS if any(one.kind for one in found) else COLUMNS
    write_text(
        target, as_csv(found, words, columns, has_paths=any(one.via for one in found)), PREDICTIONS
    )
    return Exported("prediction", len(found))


def _kind_of(path: Path) -> str:
    if is_sheet(path):
        columns = Table(DataFile.at(path, "table"), column="(?:predicate|verdict)").column_names
        return "sheet" if columns else "rules"
    if verdict_files.is_verdict_file(path):
        return "verdicts"
    if is_rdf(path):
        for quad in DataFile.at(path).quads(DEFAULT_BASE):
            if quad.object == NamedNode(SM + "Run"):
                return "predictions"
    return "rules"


def _verdicts(path: Path, kind: str, named: PathLike | None) -> dict[Atom, Verdict]:
    own = Path(named) if named else verdict_files.beside(path)
    found = list(verdict_files.in_sheet(path)) if kind == "sheet" else []
    if kind == "verdicts":
        found = verdict_files.read_verdicts(path)
    if is_sheet(own):
        found += verdict_files.read_verdicts(own)
    elif named or (kind != "verdicts" and own.exists()):
        file = verdict_files.VerdictFile(DataFile.at(own).path)
        found = [*(file.news_among(found) if kind == "sheet" else found), *file.current.values()]
    return verdict_files.latest(found)


def _routes(judged: dict[Atom, Verdict], path: Path, kind: str) -> dict[Atom, str]:
    """The route of each judged fact of a path. The predictions have it if the verdict does not."""
    found = {} if kind == "verdicts" else routes_in(path)
    stem = path.name.removesuffix(verdict_files.SUFFIX)
    for ending in (".ttl", ".csv") if kind == "verdicts" else ():
        with suppress(SparqlmineError):  # there may be no predictions beside the verdicts
            found |= routes_in(path.with_name(stem + ending))
    found = {fact: verdict.via for fact, verdict in judged.items() if verdict.via} | found
    paths = {fact.predicate for fact in found}
    return {fact: found.get(fact, UNKNOWN) for fact in judged if fact.predicate in paths}


def _merge(verdicts: list[Verdict], target: Path) -> Exported:
    file = verdict_files.VerdictFile(target)
    new = [v for v in file.news_among(verdicts) if file.current.get(v.fact, v) <= v]
    file.add(new)
    return Exported("verdict", len(new))


def _chosen(judged: dict[Atom, Verdict], path: Path, kind: str, choice: _Choice) -> list[Verdict]:
    """The verdicts to export. Those on an earlier run's predictions have confidence 0 here."""
    if not judged:
        raise SparqlmineError(
            f"There are no verdicts for {path}. Run `sparqlmine review`, fill in a CSV's verdict "
            "column, or name their file with --verdicts. Predictions become RDF only from .ttl."
        )
    if choice.least and kind == "verdicts":
        raise UsageError("Verdicts have no confidence. Give the predictions file, with --accepted.")
    file = read_predictions(path) if choice.least else None
    confidence = dict(zip(file.facts, file.confidences, strict=True)) if file else {}
    choice.check((fact.predicate for fact in judged), path)
    return [v for f, v in judged.items() if choice.takes(f.predicate, confidence.get(f, 0))]


def _write_facts(
    facts: list[list[Atom]], target: Path, names: Names, graph: str | None
) -> Exported:
    """Each fact is given as its triples, of which that of a path has several."""
    chosen = output_format(target, (*RDF_FORMATS, "csv", "ru", "qs"), kind=FACTS)
    if chosen == "ru" and not graph:
        raise UsageError("An update needs --graph IRI, or --graph default. Add one.")
    named = graph_name(graph or DEFAULT_GRAPH, names)
    triples = sorted({triple for fact in facts for triple in fact})
    writers: dict[str, Callable[[], Iterator[str]]] = {
        "csv": lambda: csv_text(Atom._fields, triples),
        "ru": lambda: as_update(facts, None if named == DEFAULT_GRAPH else named),
        "qs": lambda: as_quickstatements(triples),
    }
    if chosen in writers:
        write_text(target, writers[chosen](), FACTS)
    else:
        write_rdf(list(map(as_triple, triples)), target, names.prefixes, FACTS)
    return Exported("accepted fact", len(facts), _note_on_base(iri for t in triples for iri in t))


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
    return Exported("prediction", len(kept))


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
