"""`evaluate_classification`."""

from collections import Counter

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.predict import answered
from sparqlmine.api.steps.keywords import takes
from sparqlmine.evaluation.classification import ClassificationReport, Example, classify
from sparqlmine.formats.predictions.candidate_table import read_split
from sparqlmine.results.record import STATED, UNKNOWN_TERM
from sparqlmine.settings import ClassificationSettings, GraphSettings, PredictSettings

_SPLITS = ("valid", "valid_negatives", "test", "test_negatives")
_NOTES = {
    STATED: "are also in the training split, and were scored without themselves",
    UNKNOWN_TERM: "have a term that the training split lacks, and so confidence 0",
}


@takes(ClassificationSettings)
def evaluate_classification(settings: ClassificationSettings) -> ClassificationReport:
    """Train on `train`, choose each relation's threshold on `valid`, and classify `test`.

    The confidences are those that `predict` gives for `candidates`.

    >>> true, false = [("ex:Linz", "ex:river", "ex:Danube")], [("ex:Linz", "ex:river", "ex:Graz")]
    >>> splits = "examples/cities.ttl", true, false, true, false
    >>> sparqlmine.evaluate_classification(*splits).accuracy.value
    1.0
    """
    with open_graph.run(settings.converted(GraphSettings, source=settings.train)) as graph:
        rows = []
        splits = []  # the name of each row's split
        for split in _SPLITS:
            flag = "--" + split.replace("_", "-")
            split_rows = read_split(getattr(settings, split), graph.names, settings, flag)
            rows += split_rows
            splits += [split] * len(split_rows)
        found = answered(graph, settings.converted(PredictSettings, source=graph), rows)
    validation: list[Example] = []
    test: list[Example] = []
    statuses: Counter[str] = Counter()
    for split, one in zip(splits, found.with_iris(), strict=True):
        relation = str(graph.sources.name_of(one.predicate, graph.names))
        example = Example(relation, one.confidence, not split.endswith("negatives"))
        (test if split.startswith("test") else validation).append(example)
        statuses[one.status] += split.startswith("test")
    notes = [f"{statuses[s]:,} test triples {why}." for s, why in _NOTES.items() if statuses[s]]
    true, false = (
        {row for split, row in zip(splits, rows, strict=True) if split == wanted}
        for wanted in ("test", "test_negatives")
    )
    both = len(true & false)
    if both:
        notes.append(f"{both:,} test triples are given both as true and as false.")
    return classify(validation, test, found.run.scorer, notes + graph.sources.faults.notes())
