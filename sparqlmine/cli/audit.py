"""The command `audit`."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import Literal

import sparqlmine
from sparqlmine.cli.flags import Report
from sparqlmine.cli.reporting import (
    BEST_FEW,
    Output,
    deliver,
    open_checked,
    print_json,
    summarize,
    summary_figures,
    written_to,
)
from sparqlmine.errors import UsageError
from sparqlmine.options.declaring import option
from sparqlmine.options.values import File, Iri, Url, paths_in
from sparqlmine.settings import AuditSettings, Forcing


class AuditOutputs(Report, Forcing, panel="Output"):
    """Where `audit` puts its findings and constraints."""

    output: File | None = option("A .ttl or .csv file.")
    format: Literal["ttl", "csv"] = option("For standard output.", "ttl")
    save_shapes: File | None = option("Save the constraints as SHACL shapes, in a .ttl file.")
    write_back: bool = option("Put the findings in a named graph of the source.", False)
    output_graph: Iri | None = option("That graph; urn:sparqlmine:predictions:audit by default.")
    update_url: Url | None = option("For --write-back, if updates have their own URL.")


def audit(settings: AuditSettings, out: AuditOutputs) -> None:
    """Find wrong facts, missing values and duplicate entities."""
    from sparqlmine.api.returned.findings import Findings
    from sparqlmine.api.returned.predictions import write_target
    from sparqlmine.formats.predictions.named_graph import require_ours
    from sparqlmine.formats.rules.shapes import SHAPES
    from sparqlmine.terms.graph_choice import PREDICTION_GRAPHS

    if (out.output_graph or out.update_url) and not out.write_back:
        raise UsageError("--output-graph and --update-url go with --write-back. Add that.")
    files: list[Output] = [
        (out.output, Findings.formats, Findings.kind),
        (out.save_shapes, ("ttl",), SHAPES),
    ]
    graph = open_checked(settings, files, paths_in(settings.verdicts, settings.constraints))
    if out.write_back:
        wanted = graph.names.iri(out.output_graph or PREDICTION_GRAPHS + "audit")
        require_ours(write_target(graph, out.update_url or graph.sources.store), wanted)
    found = sparqlmine.audit.run(replace(settings, source=graph))
    if out.save_shapes:
        found.save_shapes(out.save_shapes)
    deliver(found, out.output, None if out.json or out.write_back else out.format)
    targets = [str(out.output)] if out.output else []
    if out.write_back:
        targets.append(f"the graph <{found.write_back(out.update_url, out.output_graph)}>")
    kinds = Counter(one.kind for one in found)
    if out.json:
        figures = {"constraints": len(found.constraints), "findings": len(found), "kinds": kinds}
        print_json(summary_figures(found) | figures)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common()) or "0"
    lines = {
        "Constraints": f"{len(found.constraints):,}{written_to(out.save_shapes)}",
        "Findings": counts + written_to(" and ".join(targets)),
    }
    best = (f"{one.confidence:.2f}  {one.sentence}\n        {one.reasons[0]}" for one in found)
    summarize(found.summary, lines, islice(best, BEST_FEW))
