"""`export`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pyoxigraph import NamedNode, Triple

from sparqlmine.api.options import Iris, listed
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats import verdicts as verdict_files
from sparqlmine.formats.fact_export import as_quickstatements, as_update
from sparqlmine.formats.files import csv_text, output_format, write_text
from sparqlmine.formats.foreign_rules import anyburl_lines
from sparqlmine.formats.prediction_listing import read_listing
from sparqlmine.formats.prediction_reading import read_explanations
from sparqlmine.formats.prediction_writing import predictions_as_csv
from sparqlmine.formats.rdf_export import RDF_FORMATS, only_predictions, write_rdf
from sparqlmine.formats.rule_export import as_construct, as_shacl
from sparqlmine.formats.rule_reading import read_rules
from sparqlmine.formats.turtle import Prefixes, Records
from sparqlmine.formats.verdicts import Verdict
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import DataFile, extension, is_rdf
from sparqlmine.sources.source import PathLike
from sparqlmine.terms.graph_choice import DEFAULT_GRAPH
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, RDF, SM, Names
from sparqlmine.terms.scope import Scope


@dataclass(frozen=True)
class Exported:
    what: str
    """accepted fact, prediction, rule or verdict."""
    count: int


@dataclass(frozen=True)
class _Choice:
    relations: frozenset[str]
    least: float

    def takes(self, relation: str, confidence: float) -> bool:
        return confidence >= self.least and (not self.relations or relation in self.relations)

    def check(self, present: Iterable[str], path: Path) -> None:
        if lacking := self.relations.difference(present):
            raise SparqlmineError(f"{path} has nothing of <{min(lacking)}>. Check --relation.")


def export(
    file: PathLike,
    output: PathLike,
    *,
    accepted: bool = False,
    rules: bool = False,
    verdicts: PathLike | None = None,
    relations: Iris | None = None,
    min_confidence: float = 0,
    graph: str | None = None,
    separately: bool = False,
) -> Exported:
    """Write accepted facts, predictions or rules, in the format of the output's extension."""
    path, target = Path(file), Path(output)
    if not 0 <= min_confidence <= 1:
        raise UsageError(f"--min-confidence is {min_confidence}. Give a share from 0 to 1.")
    if accepted and rules:
        raise UsageError("--accepted and --rules ask for different things. Choose one.")
    if target.exists() and path.exists() and target.samefile(path):
        raise UsageError(f"{target} is also the input, and would be lost. Choose another name.")
    declared = DataFile.at(path).prefixes(DEFAULT_BASE) if extension(path) == ".ttl" else {}
    names = Names(prefixes=PREFIXES | declared)
    choice = _Choice(frozenset(map(names.iri, listed(relations))), min_confidence)
    kind, ending = _kind_of(path), target.suffix.lower()
    if graph and ending != ".ru":
        raise UsageError("--graph is for a SPARQL update. End the output's name in .ru.")
    if not accepted and (rules or kind == "rules" or ending in (".rq", ".anyburl")):
        return _rules(path, target, choice, separately)
    if kind == "rules":
        raise UsageError(f"{path} holds no predictions or verdicts, which --accepted needs.")
    judged = _verdicts(path, kind, verdicts)
    if target.name.lower().endswith(verdict_files.SUFFIX):
        return _merge(_chosen(judged, path, kind, choice), target)
    if (
        accepted
        or kind == "verdicts"
        or ending in (".ru", ".qs")
        or (kind == "sheet" and ending != ".csv")
    ):
        facts = sorted(
            v.fact
            for v in _chosen(judged, path, kind, choice)
            if v.outcome == verdict_files.ACCEPTED
        )
        _write_facts(facts, target, names, graph)
        return Exported("accepted fact", len(facts))
    if output_format(target, ("csv", *RDF_FORMATS)) != "csv":
        return _statements(path, target, choice, declared)
    found = read_explanations(path)
    choice.check((one.predicate for one in found), path)
    found = [one for one in found if choice.takes(one.predicate, one.confidence)]
    write_text(target, predictions_as_csv(found, {f: v.words for f, v in judged.items()}))
    return Exported("prediction", len(found))


def _kind_of(path: Path) -> str:
    if extension(path) == ".csv":
        return "sheet"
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
    if extension(own) == ".csv":
        found += verdict_files.read_verdicts(own)
    elif named or (kind != "verdicts" and own.exists()):
        file = verdict_files.VerdictFile(DataFile.at(own).path)
        found = [*(file.news_among(found) if kind == "sheet" else found), *file.current.values()]
    return verdict_files.latest(found)


def _merge(verdicts: list[Verdict], target: Path) -> Exported:
    file = verdict_files.VerdictFile(target)
    new = [v for v in file.news_among(verdicts) if file.current.get(v.fact, v) <= v]
    file.add(new)
    return Exported("verdict", len(new))


def _chosen(judged: dict[Atom, Verdict], path: Path, kind: str, choice: _Choice) -> list[Verdict]:
    """Also those on an earlier run's proposals, unless they are chosen by confidence."""
    if not judged:
        raise SparqlmineError(
            f"There are no verdicts for {path}. Run `sparqlmine review`, fill in a CSV's verdict "
            "column, or name their file with --verdicts. Predictions become RDF only from .ttl."
        )
    if choice.least and kind == "verdicts":
        raise UsageError("Verdicts have no confidence. Give the predictions file, with --accepted.")
    confidence = {e.fact: e.confidence for e in read_listing(path).entries} if choice.least else {}
    choice.check((fact.predicate for fact in judged), path)
    return [v for f, v in judged.items() if choice.takes(f.predicate, confidence.get(f, 0))]


def _write_facts(facts: list[Atom], target: Path, names: Names, graph: str | None) -> None:
    chosen = output_format(target, (*RDF_FORMATS, "csv", "ru", "qs"))
    if chosen == "ru" and not graph:
        raise UsageError("An update needs --graph IRI, or --graph default. Add one.")
    writers: dict[str, Callable[[], Iterator[str]]] = {
        "csv": lambda: csv_text(Atom._fields, facts),
        "ru": lambda: as_update(facts, None if graph == DEFAULT_GRAPH else names.iri(graph or "")),
        "qs": lambda: as_quickstatements(facts),
    }
    if chosen in writers:
        write_text(target, writers[chosen]())
    else:
        prefixes = Prefixes(names.prefixes, (iri for fact in facts for iri in fact)).used
        write_rdf((Triple(*map(NamedNode, fact)) for fact in facts), target, prefixes)


def _statements(path: Path, target: Path, choice: _Choice, prefixes: dict[str, str]) -> Exported:
    records = Records(path)
    relations = {
        name: records.one(name, RDF + "predicate") for name in records.of_class(SM + "Prediction")
    }
    choice.check(relations.values(), path)
    kept = {
        name
        for name, relation in relations.items()
        if choice.takes(relation, float(records.one(name, SM + "confidence")))
    }
    write_rdf(only_predictions(path, records, kept), target, prefixes)
    return Exported("prediction", len(kept))


def _rules(path: Path, target: Path, choice: _Choice, separately: bool) -> Exported:
    chosen, stated = (
        output_format(target, ("rq", "ttl", "anyburl")),
        list(read_rules(path, Names(), Scope())),
    )
    choice.check((one.rule.head.predicate for one in stated), path)
    stated = [one for one in stated if choice.takes(one.rule.head.predicate, one.confidence)]
    if not stated:
        raise SparqlmineError(f"{path} has no rule to export. Try a lower --min-confidence.")
    if chosen == "anyburl":
        lines = list(anyburl_lines(((one.rule, one.figures) for one in stated), Names()))
        write_text(target, lines)
        return Exported("rule", len(lines))
    write_text(
        target, (as_construct if chosen == "rq" else as_shacl)(stated, separately=separately)
    )
    return Exported("rule", len(stated))
