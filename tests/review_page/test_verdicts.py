"""Verdicts as data: their file, spreadsheets, later runs and samples."""

import csv
import os

import pyshacl
import pytest
import rdflib

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.evaluation.sampling import Draw
from sparqlmine.formats.prediction_reading import read_predictions
from sparqlmine.formats.verdicts import VerdictFile, beside, read_verdicts
from tests.support.commands import run
from tests.support.graphs import CITIES, ROOT

pytestmark = pytest.mark.filterwarnings("ignore:Dataset.default_context")  # pySHACL uses it


def outcomes(path):
    return {verdict.fact: verdict.outcome for verdict in read_verdicts(path)}


def test_a_file_reads_the_same_however_it_was_saved(predictions):
    def listed(one):
        return one.triple, one.confidence, one.rule, one.sentence, one.command

    expected = list(read_predictions(predictions))
    rdflib.Graph().parse(predictions).serialize(resaved := predictions.with_name("resaved.ttl"))
    crlf = predictions.with_name("crlf.ttl")
    crlf.write_bytes(predictions.read_bytes().replace(b"\n", b"\r\n"))
    for path in (predictions, resaved, crlf, predictions.with_suffix(".csv")):
        file = read_predictions(path)
        assert list(map(listed, file)) == list(map(listed, expected))
        assert " → ".join(file.labels(7)) == expected[7].sentence
    assert list(read_predictions(crlf)) == expected


def test_the_file_conforms_and_can_be_saved_again_by_other_tools(predictions):
    a, b, *_ = (one.triple for one in read_predictions(predictions))
    file = VerdictFile(path := beside(predictions))
    file.record({a: "accepted"}, 'O"Brien\n')
    file.undo(file.record({a: "rejected", b: "rejected"}, "me", by_rule=True))
    file.note_sample(5, 0, "digest")
    graph = rdflib.Graph().parse(path)
    assert pyshacl.validate(graph, shacl_graph=str(ROOT / "ontology/shapes.ttl"))[0]
    graph.serialize(path, format="nt", encoding="utf-8")
    file.record({b: "unsure"}, "me")
    assert outcomes(path) == {a: "accepted", b: "unsure"}


def test_a_line_cut_by_a_crash_is_dropped_at_any_length(predictions):
    a, b, c, *_ = (one.triple for one in read_predictions(predictions))
    file = VerdictFile(path := beside(predictions))
    file.record({a: "accepted"}, "é")
    saved = path.stat().st_size
    file.record({b: "rejected"}, "é")
    text = path.read_bytes()
    for length in range(saved, len(text) - 2, 3):
        path.write_bytes(text[:length])
        VerdictFile(path).record({c: "unsure"}, "me")
        assert outcomes(path) == {a: "accepted", c: "unsure"}


def test_two_programs_share_a_file(predictions):
    a, b, *_ = (one.triple for one in read_predictions(predictions))
    first, second = VerdictFile(beside(predictions)), VerdictFile(beside(predictions))
    first.record({a: "accepted"}, "one")
    second.record({b: "accepted"}, "two")
    first.record({b: "rejected"}, "one")
    assert outcomes(first.path) == {a: "accepted", b: "rejected"}


def fill_in(sheet, words, delimiter=","):
    with sheet.open(encoding="utf-8-sig", newline="") as text:
        rows = list(csv.DictReader(text))
    for row, word in zip(rows, words, strict=False):
        row["verdict"] = word
        row["confidence"] = row["confidence"].replace(".", "," if delimiter == ";" else ".")
    with sheet.open("w", encoding="utf-8", newline="") as text:
        writer = csv.DictWriter(text, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return [(row["subject"], row["predicate"], row["object"]) for row in rows]


@pytest.mark.parametrize("delimiter", ",;")
def test_a_filled_in_spreadsheet_is_read_as_verdicts_and_never_replaced(predictions, delimiter):
    sheet = predictions.with_suffix(".csv")
    assert "\n=" not in sheet.read_text("utf-8").replace(",", "\n").replace('"', "")
    facts = fill_in(sheet, ["Yes", " reject ", "", "?"], delimiter)
    expected = {facts[0]: "accepted", facts[1]: "rejected", facts[3]: "unsure"}
    assert outcomes(sheet) == expected
    assert [sparqlmine.export(sheet, beside(sheet)).count for _ in range(2)] == [3, 0]
    assert outcomes(beside(sheet)) == expected
    for path in (sheet, beside(sheet)):
        assert "would be lost" in run("predict", CITIES, "-o", path, status=2).stderr
    VerdictFile(beside(sheet)).record({facts[0]: "rejected"}, "later")
    os.utime(sheet, (0, 0))
    assert sparqlmine.export(sheet, sheet.with_name("facts.nt")).count == 0


def test_an_unclear_verdict_is_named(predictions):
    fill_in(sheet := predictions.with_suffix(".csv"), ["yes", "x"])
    with pytest.raises(SparqlmineError, match="line 3: the verdict 'x' is unclear"):
        read_verdicts(sheet)


@pytest.mark.parametrize("command", ["semantify", "predict", "triads"])
def test_a_later_run_leaves_rejected_facts_out(tmp_path, command):
    def facts(**options):
        return [
            one.triple
            for one in getattr(sparqlmine, command)(CITIES, min_confidence=0.1, **options)
        ]

    a, b, *rest = facts()
    VerdictFile(path := tmp_path / "v.ttl").record({a: "rejected", b: "accepted"}, "me")
    assert facts(verdicts=path) == [b, *rest]
    with pytest.raises(SparqlmineError, match="no such file"):
        facts(verdicts=tmp_path / "absent.ttl")


def test_only_an_unbroken_start_of_the_sample_counts(predictions):
    listing, file = read_predictions(predictions), VerdictFile(beside(predictions))
    file.note_sample(10, 3, listing.digest)
    units = [[listing.facts[p] for p in unit] for unit in Draw(listing, 10, 3).units]
    file.record({fact: "accepted" for unit in units[:2] + units[3:] for fact in unit}, "me")
    file.record(dict.fromkeys(units[2], "rejected"), "me", by_rule=True)
    report = sparqlmine.evaluate_verdicts(predictions.with_suffix(".csv"))
    assert (report.unit, report.judged, report.precision_at_1.total) == ("links", 2, 2)
    sparqlmine.export(
        predictions, fewer := predictions.with_name("fewer.ttl"), relations="ex:actor"
    )
    with pytest.raises(SparqlmineError, match="other predictions"):
        sparqlmine.evaluate_verdicts(fewer, verdicts=file.path)


def test_a_file_that_was_damaged_for_a_while_loses_nothing(predictions):
    a, b, c, *_ = (one.triple for one in read_predictions(predictions))
    file = VerdictFile(path := beside(predictions))
    file.record({a: "accepted", b: "rejected"}, "me")
    text = path.read_bytes()
    path.write_bytes(b"a slip in an editor\n")
    with pytest.raises(SparqlmineError):
        file.record({c: "unsure"}, "me")
    path.write_bytes(text)
    file.record({c: "unsure"}, "me")
    assert outcomes(path) == {a: "accepted", b: "rejected", c: "unsure"}


def test_saving_a_spreadsheet_again_brings_no_old_verdict_back(predictions):
    a, b, *_ = (one.triple for one in read_predictions(predictions))
    file, sheet = VerdictFile(beside(predictions)), predictions.with_suffix(".csv")
    file.record({a: "accepted"}, "me")
    file.record({b: "rejected"}, "me", by_rule=True)
    sparqlmine.export(predictions, sheet)
    assert [verdict.by_rule for verdict in read_verdicts(sheet)] == [False, True]
    file.record({a: "rejected"}, "me")
    os.utime(sheet, (4e9, 4e9))
    assert sparqlmine.export(sheet, sheet.with_name("facts.nt")).count == 0
    assert sparqlmine.export(sheet, file.path).count == 0
    fill_in(sheet, ["accepted", "accepted"])
    assert sparqlmine.export(sheet, file.path).count == 1
    assert outcomes(file.path) == {a: "rejected", b: "accepted"}


def test_an_unclosed_quote_swallows_no_verdicts(predictions):
    sheet = predictions.with_suffix(".csv")
    sheet.write_text(
        'subject,predicate,object,note,verdict\na:a,a:p,a:b,"so,yes\na:a,a:p,a:c,,no\n'
    )
    with pytest.raises(SparqlmineError, match="Check its quotes"):
        read_verdicts(sheet)


def test_verdicts_are_exported_by_relation(predictions):
    facts = fill_in(sheet := predictions.with_suffix(".csv"), ["yes"] * 1000)
    own = [fact for fact in facts if fact[1] == facts[0][1]]
    assert (
        sparqlmine.export(sheet, beside(sheet), relations=own[0][1]).count == len(own) < len(facts)
    )
    with pytest.raises(SparqlmineError, match=r"\.ttl"):
        sparqlmine.export(predictions, sheet.with_name("facts.rq"), accepted=True)
