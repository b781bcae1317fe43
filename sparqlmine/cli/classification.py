"""The command `evaluate classification`."""

import sparqlmine
from sparqlmine.cli.flags import TableReport
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import interval, print_json, print_table
from sparqlmine.settings import ClassificationSettings


def classification(settings: ClassificationSettings, report: TableReport) -> None:
    """Tell true test triples from false ones, with thresholds from the validation split."""
    found = sparqlmine.evaluate_classification.run(settings)
    if report.json:
        print_json(found)
    else:
        print_table(
            f"{found.accuracy.total:,} test triples, scorer {found.scorer}",
            ["Figure", "Value (95% interval)"],
            [
                ["Accuracy", interval(found.accuracy)],
                ["F1", f"{found.f1:.1%}"],
                ["Accuracy by the relation alone", interval(found.baseline)],
            ],
        )
        rows = []
        for relation, result in list(found.by_relation.items())[: report.rows]:
            accuracy = result.accuracy
            threshold = f"{result.threshold:.3g}"
            rows.append([relation, f"{accuracy.total:,}", threshold, interval(accuracy)])
        header = ["Relation", "Triples", "Threshold", "Accuracy (95% interval)"]
        print_table("By relation", header, rows)
    for note in found.notes:
        remark(note)
