"""Verdicts as data: their file, spreadsheets, later runs and samples."""

import os
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pyshacl
import pytest
import rdflib
from pyoxigraph import parse

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.curation.history import FoundVerdicts, VerdictHistory
from sparqlmine.evaluation.sampling import Draw
from sparqlmine.formats.predictions.reading import read_predictions
from sparqlmine.formats.verdicts.file import beside
from sparqlmine.formats.verdicts.verdict import NEVER, Verdict
from sparqlmine.results.record import Claim
from tests.support.evidence import families
from tests.support.findings import faults
from tests.support.graphs import CITIES, ROOT
from tests.support.in_process import run
from tests.support.verdicts import fill_in, on_disk, record

pytestmark = pytest.mark.filterwarnings("ignore:Dataset.default_context")  # pySHACL uses it


def found_for(path):
    return FoundVerdicts.of(path, read_predictions(path), None)


def holding(path):
    return {claim.fact: own.words for claim, own in found_for(path).standing.items()}


def judge(path, fact, outcome):
    """As the page does."""
    return found_for(path).record([Verdict(NEVER, Claim(*fact), outcome, "me")])


def exported(path, **options):
    """The triples of the export, by their local names."""
    sparqlmine.export(path, target := path.with_name("out.nt"), **options)
    return {
        tuple(str(t).strip("<>").rpartition("/")[2] for t in q.triple) for q in parse(path=target)
    }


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
    a, b, *_ = read_predictions(predictions).facts
    record(path := beside(predictions), {a: "accepted"}, 'O"Brien\n', seen=NEVER, twins="^<a:p>")
    time = record(path, {a: "rejected", b: "rejected"}, unread=True)
    record(path, {(gap := ("_:b", "a:p", "", "missing")): "accepted"})
    history = VerdictHistory([], path)
    history.undo(time)
    history.note_sample(5, 0, "digest")
    graph = rdflib.Graph().parse(path)
    assert pyshacl.validate(graph, shacl_graph=str(ROOT / "ontology/shapes.ttl"))[0]
    graph.serialize(path, format="nt", encoding="utf-8")
    history.record([Verdict(NEVER, Claim(*b), "unsure", "me")])
    assert on_disk(path) == {a: "accepted", b: "unsure", gap: "accepted"}


def test_a_line_cut_by_a_crash_is_dropped_at_any_length(predictions):
    a, b, c, *_ = read_predictions(predictions).facts
    record(path := beside(predictions), {a: "accepted"}, "é")
    saved = path.stat().st_size
    record(path, {b: "rejected"}, "é")
    text = path.read_bytes()
    for length in [*range(0, 40, 3), *range(saved, len(text) - 2, 5)]:
        path.write_bytes(text[:length])
        record(path, {c: "unsure"})
        assert on_disk(path) == {c: "unsure"} | ({a: "accepted"} if length >= saved else {})


def test_programs_that_write_at_once_see_all_of_each_other(predictions):
    claims = read_predictions(predictions).claims[:60]
    histories = [VerdictHistory([], beside(predictions)) for _ in range(2)]

    def work(n):
        for claim in claims[n::2]:
            histories[n].record([Verdict(NEVER, claim, "accepted", f"reviewer {n}")])

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, range(2)))
    for history in histories:
        history.refresh()
        assert history.standing.keys() == set(claims)


def test_reviewers_who_disagree_make_a_dispute_which_is_not_exported(predictions):
    a, b, c, d, *_ = read_predictions(predictions).facts
    record(path := beside(predictions), dict.fromkeys((a, b, c, d), "accepted"), "Ada")
    record(path, {a: "rejected", b: "unsure"}, "Bob")
    for name in ("Ada", "Bob"):
        record(path, {c: "rejected"}, name, unread=True)
    assert on_disk(path) == {a: "disputed", b: "accepted", c: "accepted", d: "accepted"}
    done = sparqlmine.export(predictions, path.with_name("a.nt"), accepted=True)
    assert done.count == 3
    assert "reviewers disagree: 1" in done.notes[0]
    record(path, {a: "rejected"}, "Ada")
    assert on_disk(path)[a] == "rejected"


def test_verdicts_are_found_under_any_name_and_those_of_other_graphs_are_not(predictions):
    a, b, *_ = read_predictions(predictions).facts
    record(beside(predictions), {a: "accepted"})
    record(predictions.with_name("other.verdicts.ttl"), {("a:a", "a:p", "a:b"): "accepted"})
    predictions.with_name("junk.csv").write_bytes(b"\0\xff\xfe\0 not a table")
    sparqlmine.export(predictions, copy := predictions.with_name("copy.ttl"))
    judge(copy, b, "accepted")
    assert not beside(copy).exists()
    said = run("export", copy, "--accepted", "-o", copy.with_name("a.nt")).stderr
    assert "2 accepted facts" in said
    assert "p.verdicts.ttl (2)" in said
    assert "other" not in said
    assert "whatever their verdicts" in run("export", copy, "-o", copy.with_name("b.nt")).stderr


def test_the_verdicts_of_a_run_are_found_in_another_folder(tmp_path):
    first = next(iter(families(tmp_path))).triple
    record(path := tmp_path / "v.ttl", {first: "accepted"})
    (tmp_path / "later").mkdir()
    families(tmp_path, verdicts=path).save(later := tmp_path / "later/b.ttl")
    assert holding(later) == {first: "accepted"}


@pytest.mark.parametrize("delimiter", ",;")
def test_a_filled_in_spreadsheet_is_read_as_verdicts_and_never_replaced(predictions, delimiter):
    sheet = predictions.with_suffix(".csv")
    assert "\n=" not in sheet.read_text("utf-8").replace(",", "\n").replace('"', "")
    facts = fill_in(sheet, ["Yes", " reject ", "", "?"], delimiter)
    expected = {facts[0]: "accepted", facts[1]: "rejected", facts[3]: "unsure"}
    assert on_disk(sheet) == holding(predictions) == expected
    assert [sparqlmine.export(sheet, beside(sheet)).count for _ in range(2)] == [3, 0]
    assert on_disk(beside(sheet)) == expected
    for path in (sheet, beside(sheet)):
        assert "would be lost" in run("predict", CITIES, "-o", path, status=2).stderr


def test_saving_a_sheet_again_overrides_no_later_verdict(predictions):
    a, *_ = fill_in(sheet := predictions.with_suffix(".csv"), ["yes"])
    judge(predictions, a, "rejected")
    fill_in(sheet, [])
    os.utime(sheet, (4e9, 4e9))
    assert holding(sheet) == holding(sheet.rename(sheet.with_name("q.csv"))) == {a: "rejected"}


def test_only_the_changed_cells_of_a_sheet_count(predictions):
    a, b, c, d, e, *_ = read_predictions(predictions).facts
    undone = judge(predictions, a, "accepted")
    for fact, outcome in [(b, "accepted"), (b, "rejected"), (c, "accepted"), (d, "accepted")]:
        judge(predictions, fact, outcome)
    sparqlmine.export(predictions, sheet := predictions.with_name("mailed.csv"))
    assert on_disk(sheet) == holding(predictions)
    found_for(predictions).undo(undone)
    for fact in (d, e):
        judge(predictions, fact, "rejected")
    fill_in(sheet, [None, "yes", "", None, "yes"])
    os.utime(sheet, (0, 0))
    expected = {b: "accepted", c: "unsure", d: "rejected", e: "disputed"}
    assert holding(sheet) == holding(predictions) == expected
    judge(predictions, e, "rejected")
    assert holding(sheet)[e] == "rejected"


def test_a_named_reviewer_in_a_sheet_disputes_another(predictions):
    judge(predictions, a := read_predictions(predictions).facts[0], "accepted")
    sparqlmine.export(predictions, sheet := predictions.with_suffix(".csv"))
    for reviewer, outcome in (("Bob", "disputed"), ("me", "rejected")):
        fill_in(sheet, ["no"], reviewer=reviewer)
        assert holding(sheet) == {a: outcome}


def test_a_verdict_in_a_sheet_covers_its_tie_and_brings_the_stored_inverse(tmp_path):
    both = {("adult0", "child", "kid0"), ("kid0", "parent", "adult0")}
    families(tmp_path).save(sheet := tmp_path / "p.csv")
    families(tmp_path, heads="ex:child").save(alone := tmp_path / "q.csv")
    fill_in(alone, ["yes"])
    assert exported(alone) == both
    fill_in(sheet, ["no"])
    assert list(on_disk(sheet).values()) == ["rejected", "rejected"]


@pytest.mark.parametrize("name", ["f.ttl", "f.csv"])
def test_an_accepted_finding_is_never_an_accepted_fact(tmp_path, name):
    faults(tmp_path).save(sheet := tmp_path / "f.csv")
    faults(tmp_path).save(tmp_path / "f.ttl")
    fill_in(sheet, ["yes", "no", "yes", "yes", "yes"])
    sparqlmine.export(sheet, beside(sheet))
    assert exported(tmp_path / name, accepted=True) == set()
    wrong = {("ran", "editor", "Toru"), ("Toru", "edited", "ran")}
    assert exported(tmp_path / name, wrong=True) == wrong
    notes = sparqlmine.export(tmp_path / name, tmp_path / "a.ru", graph="default").notes
    assert "INSERT" not in (tmp_path / "a.ru").read_text()
    assert "by hand: 1" in " ".join(notes)


def test_an_unclear_verdict_is_named(predictions):
    fill_in(predictions.with_suffix(".csv"), ["yes", "x"])
    with pytest.raises(SparqlmineError, match="line 3: the verdict 'x' is unclear"):
        holding(predictions)


def test_only_an_unbroken_start_of_the_sample_counts(predictions):
    listing, path = read_predictions(predictions), beside(predictions)
    VerdictHistory([], path).note_sample(10, 3, listing.digest)
    units = [[listing.facts[p] for p in unit] for unit in Draw(listing, 10, 3).units]
    record(path, {fact: "accepted" for unit in units[:2] + units[3:] for fact in unit})
    record(path, dict.fromkeys(units[2], "rejected"), unread=True)
    report = sparqlmine.evaluate_verdicts(predictions.with_suffix(".csv"))
    assert (report.unit, report.judged, report.precision_at_1.total) == ("links", 2, 2)
    sparqlmine.export(
        predictions, fewer := predictions.with_name("fewer.ttl"), relations="ex:actor"
    )
    with pytest.raises(SparqlmineError, match="other predictions"):
        sparqlmine.evaluate_verdicts(fewer, verdicts=path)


def test_a_busy_port_leaves_the_sample_alone(predictions):
    with sparqlmine.review(predictions, sample=5, browser=False) as server:
        before, port = beside(predictions).read_bytes(), urlsplit(server.url).port
        arguments = ("--sample", 60, "--port", port, "--no-browser")
        assert "--port" in run("review", predictions, *arguments, status=2).stderr
    assert beside(predictions).read_bytes() == before


def test_a_file_that_was_damaged_for_a_while_loses_nothing(predictions):
    a, b, *_ = read_predictions(predictions).facts
    record(path := beside(predictions), {a: "accepted"})
    history, text = VerdictHistory([], path), path.read_bytes()
    path.write_bytes(b"a slip in an editor\n")
    with pytest.raises(SparqlmineError):
        history.record(verdicts := [Verdict(NEVER, Claim(*b), "unsure", "me")])
    path.write_bytes(text)
    history.record(verdicts)
    assert on_disk(path) == {a: "accepted", b: "unsure"}


def test_an_unclosed_quote_swallows_no_verdicts(predictions):
    sheet = predictions.with_suffix(".csv")
    sheet.write_text(
        'subject,predicate,object,note,verdict\na:a,a:p,a:b,"so,yes\na:a,a:p,a:c,,no\n'
    )
    with pytest.raises(SparqlmineError, match="Check its quotes"):
        on_disk(sheet)


def test_verdicts_are_exported_by_relation(predictions):
    facts = fill_in(sheet := predictions.with_suffix(".csv"), ["yes"] * 1000)
    own = [fact for fact in facts if fact[1] == facts[0][1]]
    assert (
        sparqlmine.export(sheet, beside(sheet), relations=own[0][1]).count == len(own) < len(facts)
    )
    with pytest.raises(SparqlmineError, match=r"\.ttl"):
        sparqlmine.export(predictions, sheet.with_name("facts.rq"), accepted=True)
