"""The commands that work on a file of results: `explain`, `review`, `export` and so on."""

import sparqlmine
from sparqlmine.cli.flags import Report
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import counted, interval, print_json
from sparqlmine.settings import (
    ExplainSettings,
    ExportSettings,
    PublishSettings,
    ReviewSettings,
    VerdictSettings,
)


def explain(settings: ExplainSettings, report: Report) -> None:
    """Say in plain words why facts about a subject were proposed."""
    found = sparqlmine.explain.run(settings)
    if report.json:
        print_json({"predictions": found})
    else:
        print("\n\n".join(map(str, found)))


def review(settings: ReviewSettings) -> None:
    """Accept and reject predictions or findings in your browser."""
    server = sparqlmine.review.run(settings)
    print(server.url, flush=True)
    for note in (*server.notes, "Press Ctrl-C to stop."):
        remark(note)
    server.wait()


def export(settings: ExportSettings) -> None:
    """Write a change set, accepted facts, predictions or rules in another format."""
    done = sparqlmine.export.run(settings)
    remark(f"Wrote {counted(done.count, done.what)} to {settings.output}")
    for note in done.notes:
        remark(note)


def publish(settings: PublishSettings) -> None:
    """Put predictions in a named graph, in place of those of an earlier run."""
    remark(f"Published to the graph <{sparqlmine.publish.run(settings)}>")


def verdicts(settings: VerdictSettings, report: Report) -> None:
    """Estimate precision from your verdicts on a random sample."""
    found = sparqlmine.evaluate_verdicts.run(settings)
    for note in found.notes:
        remark(note)
    if report.json:
        print_json(found)
        return
    print(f"Sample          {found.size:,} of {found.population:,} {found.unit}")
    rest = "; the others count once all before them are judged" if found.judged < found.size else ""
    print(f"Judged          {found.judged:,}{rest}")
    print(f"Unsure          {found.unsure:,}, left out")
    shares = {1: found.precision_at_1, 3: found.precision_at_3}
    for k, share in shares.items():
        if k == 1 or found.unit != "predictions":
            print(f"Precision at {k}  {interval(share)}, from {share.right:,} of {share.total:,}")
