"""The commands `semantify`, `predict` and `triads`, which differ only in how they propose."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import sparqlmine
from sparqlmine.cli.flags import Report
from sparqlmine.cli.reporting import (
    BEST_FEW,
    Output,
    counted,
    deliver,
    open_checked,
    print_json,
    summarize,
    summary_figures,
    written_to,
)
from sparqlmine.errors import UsageError
from sparqlmine.options.declaring import option
from sparqlmine.options.values import File, Folder, Iri, Url, paths_in
from sparqlmine.settings import Forcing, PredictSettings, SemantifySettings, TriadSettings

if TYPE_CHECKING:
    from sparqlmine import Graph, Predictions


class Outputs(Report, Forcing, panel="Output"):
    """Where a command puts its predictions, rules and model."""

    output: File | None = option("A .ttl or .csv file.")
    format: Literal["ttl", "csv"] | None = option(
        "For standard output; ttl, or csv for --candidates.",
    )
    save_rules: File | None = option("Save the rules as .tsv, .ttl or .json.")
    save_model: File | None = option("Save the trained model as .json, for --model.")
    write_back: bool = option("Put the predictions in a named graph of the source.", False)
    output_graph: Iri | None = option("That graph; urn:sparqlmine:predictions:COMMAND by default.")
    update_url: Url | None = option("For --write-back, if updates have their own URL.")


class TriadOutputs(Outputs, panel="Output"):
    """The further tables that `triads` can save."""

    save_pairs: File | None = option("Save every open pair with its score, as .csv.")
    save_sets: Folder | None = option("Save the data sets dbp0 to dbp3 as CSV.")


def semantify(settings: SemantifySettings, outputs: Outputs) -> None:
    """Propose relations for the links that no fact explains."""
    graph = _open("semantify", settings, outputs)
    _report(sparqlmine.semantify.run(replace(settings, source=graph)), outputs)


def predict(settings: PredictSettings, outputs: Outputs) -> None:
    """Propose missing facts, with no need of links; or score given triples and questions."""
    graph = _open("predict", settings, outputs)
    found = sparqlmine.predict.run(replace(settings, source=graph))
    if settings.candidates is not None:
        outputs = replace(outputs, format=outputs.format or "csv")
    _report(found, outputs, is_question=settings.is_question)


def triads(settings: TriadSettings, outputs: TriadOutputs) -> None:
    """Propose connections between entities that a third one joins."""
    from sparqlmine.formats.overwriting import DATA_SET, PAIRS
    from sparqlmine.formats.predictions.triad_tables import check_sets, set_paths

    tables: list[Output] = [(outputs.save_pairs, ("csv",), PAIRS)]
    for folder in paths_in(outputs.save_sets):
        check_sets(folder, ())
        tables += [(path, ("csv",), DATA_SET) for path in set_paths(folder) if folder.is_dir()]
    graph = _open("triads", settings, outputs, tables)
    found = sparqlmine.triads.run(replace(settings, source=graph))
    if outputs.save_pairs:
        found.save_pairs(outputs.save_pairs)
    if outputs.save_sets:
        found.save_sets(outputs.save_sets)
    _report(found, outputs, {"Pairs": outputs.save_pairs, "Data sets": outputs.save_sets})


def _open(
    command: str,
    settings: SemantifySettings | TriadSettings,
    outputs: Outputs,
    tables: Iterable[Output] = (),
) -> "Graph":
    """Open the graph, and refuse any output that could not be written at the end."""
    from sparqlmine.api.returned.predictions import Predictions, write_target
    from sparqlmine.api.returned.rules import Rules
    from sparqlmine.formats.overwriting import MODEL
    from sparqlmine.formats.predictions.named_graph import require_ours
    from sparqlmine.terms.graph_choice import PREDICTION_GRAPHS

    for one in outputs.changed(Outputs):
        if one.name in ("output_graph", "update_url") and not outputs.write_back:
            raise UsageError(f"{one.flag} goes with --write-back. Add that.")
    inputs = paths_in(settings.verdicts, settings.model)
    if isinstance(settings, SemantifySettings):
        inputs += paths_in(settings.rules, getattr(settings, "candidates", None))
    if outputs.save_model and settings.scorer != "calibrated":
        raise UsageError(f"--scorer {settings.scorer} trains no model. Drop --save-model.")
    files: list[Output] = [
        (outputs.output, Predictions.formats, Predictions.kind),
        (outputs.save_rules, Rules.formats, Rules.kind),
        (outputs.save_model, ("json",), MODEL),
    ]
    graph = open_checked(settings, [*files, *tables], inputs)
    if outputs.write_back:
        wanted = graph.names.iri(outputs.output_graph or PREDICTION_GRAPHS + command)
        # A store is checked through the open handle, since it must not be opened for writing yet.
        require_ours(write_target(graph, outputs.update_url or graph.sources.store), wanted)
    return graph


def _report(
    found: "Predictions",
    outputs: Outputs,
    saved: Mapping[str, File | None] = {},
    *,
    is_question: bool = False,
) -> None:
    """Write the results and the summary. `saved` names the files that are already written."""
    if outputs.save_model:
        found.save_model(outputs.save_model)
    deliver(found.rules, outputs.save_rules, None)
    prints = not (outputs.json or outputs.write_back)
    if is_question and prints and not (outputs.output or outputs.format):
        print("\n\n".join(map(str, found)))
    else:
        deliver(found, outputs.output, (outputs.format or "ttl") if prints else None)
    targets = [str(outputs.output)] if outputs.output else []
    if outputs.write_back:
        targets.append(f"the graph <{found.write_back(outputs.update_url, outputs.output_graph)}>")
    if outputs.json:
        figures = {"rules": len(found.rules), "predictions": len(found), "scorer": found.run.scorer}
        answers = {"answers": list(found)} if is_question else {}
        print_json(summary_figures(found) | figures | {"repairs": found.repairs} | answers)
    saved = {"Model": outputs.save_model, **saved}
    lines = {
        "Rules": f"{len(found.rules):,}{written_to(outputs.save_rules)}",
        "Scorer": found.run.scorer,
        **{title: f"written to {path}" for title, path in saved.items() if path},
        "Predictions": _describe(found, targets),
    }
    if found.repairs:
        lines["Repairs"] = f"{found.repairs:,} of these only restore a fact's inverse or twin"
    if found.types:
        lines["Types"] = f"{found.types:,} of these give an entity a class"
    best = found.strongest(0 if is_question else BEST_FEW)
    summarize(found.summary, lines, (f"{one.confidence:.2f}  {one.sentence}" for one in best))


def _describe(found: "Predictions", targets: list[str]) -> str:
    text = f"{len(found):,}"
    question = {"semantify": "link", "triads": "pair"}.get(found.run.command)
    if question:
        text += f" on {counted(found.questions, question)}"
    least = float(found.run.settings["min-confidence"])
    if least:
        text += f" with confidence {least:g} or more"
    return text + written_to(" and ".join(targets))
