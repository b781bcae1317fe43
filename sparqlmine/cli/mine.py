"""The commands `load`, `mine` and `verify`."""

from dataclasses import replace
from itertools import groupby
from typing import Literal

import sparqlmine
from sparqlmine.cli.flags import Report
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import (
    BEST_FEW,
    counted,
    deliver,
    open_checked,
    print_json,
    summarize,
    summary_figures,
    written_to,
)
from sparqlmine.options.declaring import option
from sparqlmine.options.values import File, paths_in
from sparqlmine.settings import Forcing, LoadSettings, MineSettings, VerifySettings


class RuleOutput(Report, Forcing, panel="Output"):
    """Where `verify` puts the rules that it has counted."""

    output: File | None = option(
        "Save the rules with their counts, as .tsv, .ttl, .json or .anyburl."
    )


class MineOutput(RuleOutput, panel="Output"):
    """Where `mine` puts its rules."""

    format: Literal["tsv", "ttl", "json"] = option("For standard output.", "tsv")


def load(settings: LoadSettings) -> None:
    """Add files, or a slice of files or an endpoint, to an Oxigraph store."""
    triples = sparqlmine.load.run(settings)
    remark(f"Loaded {counted(triples, 'triple')} into {settings.store}")
    for note in triples.notes:
        remark(note)


def mine(settings: MineSettings, out: MineOutput) -> None:
    """Mine closed Horn rules, as AMIE does.

    The defaults are AMIE's: --min-head-size 100, --min-head-coverage 0.01 and --min-pca 0.1.
    """
    graph = open_checked(settings, [(out.output, sparqlmine.Rules.formats, sparqlmine.Rules.kind)])
    rules = sparqlmine.mine.run(replace(settings, source=graph))
    deliver(rules, out.output, None if out.json else out.format)
    if out.json:
        print_json(summary_figures(rules) | {"rules": len(rules)})
    written = written_to(out.output)
    if written.lower().endswith(".anyburl"):
        written += " as far as its format can hold them"
    best = (
        f"{rule.pca_confidence:.2f}  {rules.readable(rule)}  (support {rule.support:,})"
        for rule in rules.strongest(BEST_FEW)
    )
    summarize(rules.summary, {"Rules": f"{len(rules):,}{written}"}, best)


def verify(settings: VerifySettings, out: RuleOutput) -> None:
    """Count rules or constraints again with SPARQL. Exits with 1 if any count differs."""
    outputs = [(out.output, sparqlmine.Rules.formats, sparqlmine.Rules.kind)]
    graph = open_checked(settings, outputs, paths_in(settings.rules))
    result = sparqlmine.verify.run(replace(settings, source=graph))
    has_new_counts = result.unstated and result.rules
    deliver(result.rules, out.output, "tsv" if has_new_counts and not out.json else None)
    total = len(result.rules) + len(result.constraints)
    differing = len({difference.rule for difference in result.differences})
    if out.json:
        figures = {"rules": total, "differing": differing, "unstated": result.unstated}
        print_json(figures | {"differences": result.differences, "constraints": result.constraints})
    else:
        for counts in result.constraints if result.unstated else ():
            print(f"{counts.description}\n  {counts.exceptions:,} of {counts.cases:,} cases fail")
        for rule, differences in groupby(result.differences, lambda one: one.rule):
            print(rule)
            for one in differences:
                print(f"  {one.figure}: stated {one.stated}, counted {one.counted}")
    outcome = f"{total - differing - result.unstated:,} agree, {differing:,} differ"
    if result.unstated:
        outcome += f", {result.unstated:,} had no figures to compare"
    summarize(result.rules.summary, {"Rules": outcome})
    if differing:
        raise SystemExit(1)
