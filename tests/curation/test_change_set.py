"""A change set makes exactly the edits that its cards showed, and its undo takes them back."""

import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparqlmine
from sparqlmine import Quad, SparqlmineError
from sparqlmine.formats.verdicts.file import beside
from sparqlmine.terms.literals import literal_with
from sparqlmine.terms.names import OWL, XSD
from tests.support.evidence import families
from tests.support.graphs import EX
from tests.support.updating import (
    InOxigraph,
    InRdflib,
    accept_all,
    as_n_quads,
    changed,
    exported,
    faulty_register,
    require_round_trip,
)
from tests.support.verdicts import fill_in, record

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # inside rdflib's Dataset
ENGINES = pytest.mark.parametrize("engine", [InOxigraph, InRdflib])
BANNED = f"?x <{EX}banned> ?y => not ?x <{EX}banned> ?y"


def saved(quads, path):
    path.write_text(as_n_quads(quads), "utf-8")
    return path


@ENGINES
@pytest.mark.parametrize("graphs", [[""], [EX + "g1", EX + "g2"]], ids=["default", "named"])
def test_all_findings_are_applied_and_undone(tmp_path, engine, graphs):
    before = faulty_register(graphs)
    found = sparqlmine.audit(saved(before, tmp_path / "graph.nq"))
    after = changed(before, [one.edit for one in found])
    require_round_trip(engine(), before, after, *accept_all(found, tmp_path / "found.csv"))
    assert {quad.graph for quad in before ^ after} == set(graphs)
    assert any(quad.blank_nodes for quad in before - after)
    assert any(quad.predicate == OWL + "sameAs" for quad in after)


def test_a_second_audit_no_longer_has_the_mended_faults(tmp_path):
    before = faulty_register([""])
    found = sparqlmine.audit(saved(before, tmp_path / "before.nq"))
    mended = {one.claim for one in found if one.edit.deletes or one.edit.inserts}
    after = changed(before, [one.edit for one in found])
    again = sparqlmine.audit(saved(after, tmp_path / "after.nq"))
    assert len(mended) > 12
    assert not mended & {one.claim for one in again}
    assert Quad(EX + "person18", EX + "status", '"permanent"') in after
    assert Quad(EX + "person23", EX + "height", f'"180.0"^^<{XSD}decimal>') in after


SUFFIXES = ["", "@en", "@de-CH", f"^^<{XSD}string>", f"^^<{EX}unit>"]
NUMBERS = [("180.50", "decimal"), ("007", "int"), ("1.0E2", "double"), ("+5", "integer")]
LITERALS = st.builds(
    literal_with, st.text('aé"\\u0#{}<>\n\t 😀', max_size=6), st.sampled_from(SUFFIXES)
) | st.sampled_from([literal_with(text, f"^^<{XSD}{name}>") for text, name in NUMBERS])
ROUND = st.dictionaries(
    st.integers(0, 5),
    st.tuples(LITERALS, st.sets(st.sampled_from([EX + "g1", EX + "g2"]), min_size=1)),
    min_size=1,
)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(first=ROUND, second=ROUND)
def test_each_round_undoes_only_itself_whatever_the_literals(tmp_path_factory, first, second):
    folder = tmp_path_factory.mktemp("rounds")
    (folder / "banned.txt").write_text(BANNED)
    kept = {Quad(EX + "a", EX + "knows", EX + "b", EX + graph) for graph in ("g1", "g2")}
    for name, values in [("first", first), ("second", second)]:
        before = kept | {
            Quad(f"{EX}{name}{subject}", EX + "banned", literal, graph)
            for subject, (literal, graphs) in values.items()
            for graph in graphs
        }
        source = saved(before, folder / f"{name}.nq")
        found = sparqlmine.audit(source, constraints=folder / "banned.txt")
        assert {quad for one in found for quad in one.edit.deletes} == before - kept
        found.save(cards := folder / f"{name}.ttl")
        record(folder / "all.verdicts.ttl", {one.claim: "accepted" for one in found})
        for engine in (InOxigraph, InRdflib):
            require_round_trip(engine(), before, kept, *exported(cards))


def test_predictions_go_to_the_graph_of_their_subject(tmp_path):
    before = set()
    for number in range(30):
        adult, kid, graph = f"{EX}adult{number}", f"{EX}kid{number}", f"{EX}g{number % 2}"
        before.add(Quad(adult, EX + "raised", kid, graph))
        before.add(Quad(adult, EX + "child", f"{EX}kid{number + 100}", graph))
    rules = ["?x ex:raised ?y => ?x ex:child ?y"]
    source = saved(before, tmp_path / "graph.nq")
    found = sparqlmine.predict(source, rules=rules, scorer="max", min_confidence=0)
    raised = (quad for quad in before if quad.predicate == EX + "raised")
    after = before | {quad._replace(predicate=EX + "child") for quad in raised}
    require_round_trip(InOxigraph(), before, after, *accept_all(found, tmp_path / "p.csv"))
    with pytest.raises(SparqlmineError, match="named graph that its card records"):
        sparqlmine.export(tmp_path / "p.csv", tmp_path / "x.ru", graph=EX + "g0")
    with pytest.raises(SparqlmineError, match="more than once"):
        sparqlmine.export(tmp_path / "p.csv", tmp_path / "x.ru", graph=[EX + "g0", EX + "g1"])


def test_the_verdicts_on_another_graph_stay_out(tmp_path):
    found = families(tmp_path)
    found.save(cards := tmp_path / "p.ttl")
    private = (EX + "patient", EX + "has", EX + "illness")
    record(tmp_path / "other.verdicts.ttl", {found[0].triple: "accepted", private: "accepted"})
    update, _ = exported(cards)
    assert found[0].object in update
    assert "patient" not in update


def test_a_relative_file_of_verdicts_is_found_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    accepted = families(tmp_path)[0].triple
    record(tmp_path / "old.verdicts.ttl", {accepted: "accepted"})
    (tmp_path / "rerun").mkdir()
    families(tmp_path, verdicts="old.verdicts.ttl").save("rerun/p.ttl")
    monkeypatch.chdir(tmp_path / "rerun")
    assert accepted.object in exported(tmp_path / "rerun/p.ttl")[0]


def test_accepted_only_inserts_and_wrong_only_deletes(tmp_path):
    found = sparqlmine.audit(saved(faulty_register([""]), tmp_path / "graph.nq"))
    accept_all(found, sheet := tmp_path / "found.csv")
    inserting, deleting = exported(sheet, accepted=True)[0], exported(sheet, wrong=True)[0]
    assert ("INSERT" in inserting, "DELETE" in inserting) == (True, False)
    assert ("INSERT" in deleting, "DELETE" in deleting) == (False, True)


def test_quickstatements_remove_and_add(tmp_path):
    item, claims = "http://www.wikidata.org/entity/Q", "http://www.wikidata.org/prop/direct/P"
    wrong, right = (item + "1", claims + "2", item + "3"), (item + "1", claims + "2", item + "4")
    record(verdicts := tmp_path / "w.ttl", {(*wrong, "wrong"): "accepted", right: "accepted"})
    sparqlmine.export(verdicts, tmp_path / "a.qs")
    sparqlmine.export(verdicts, tmp_path / "undo.qs", undo=True)
    assert (tmp_path / "a.qs").read_text() == "-Q1\tP2\tQ3\nQ1\tP2\tQ4\n"
    assert (tmp_path / "undo.qs").read_text() == "-Q1\tP2\tQ4\nQ1\tP2\tQ3\n"


@pytest.fixture
def sheet(tmp_path):
    """One finding, on a fact with letters that Western code pages lack."""
    (tmp_path / "banned.txt").write_text(BANNED)
    source = saved({Quad(EX + "Łódź", EX + "banned", f'"7"^^<{XSD}int>')}, tmp_path / "graph.nq")
    sparqlmine.audit(source, constraints=tmp_path / "banned.txt").save(tmp_path / "f.csv")
    return tmp_path / "f.csv"


def test_a_sheet_in_a_code_page_keeps_its_iris(sheet):
    fill_in(sheet, ["accept"])
    sheet.write_bytes(sheet.read_text("utf-8").encode("cp1252", "replace"))
    assert f'<{EX}Łódź> <{EX}banned> "7"^^<{XSD}int>' in exported(sheet)[0]


def test_a_row_that_matches_no_card_is_an_error(sheet):
    fill_in(sheet, ["accept"], predicate=EX + "other")
    with pytest.raises(SparqlmineError, match="line 2: this row matches no card"):
        exported(sheet)


def test_a_typed_value_takes_the_place_and_the_datatype_of_the_wrong_one(sheet):
    fill_in(sheet, ["accept"], right_value="eight")
    with pytest.raises(SparqlmineError, match="'eight' is no valid xsd:int"):
        exported(sheet)
    fill_in(sheet, ["accept"], right_value="8")
    before, after = ({Quad(EX + "Łódź", EX + "banned", f'"{n}"^^<{XSD}int>')} for n in "78")
    require_round_trip(InRdflib(), before, after, *exported(sheet))


def test_an_edit_too_long_for_one_cell_is_whole(tmp_path):
    def dates(datatype):
        literal = '"2001-01-01T00:00:{:02}"^^<{}>'.format
        return {Quad(f"{EX}e{n}", EX + "at", literal(n % 60, XSD + datatype)) for n in range(400)}

    found = sparqlmine.audit(saved(dates("dateTimes"), tmp_path / "graph.nq"))
    texts = accept_all(found, tmp_path / "f.csv")
    require_round_trip(InOxigraph(), dates("dateTimes"), dates("dateTime"), *texts)
    with (tmp_path / "f.csv").open(encoding="utf-8") as lines:
        (row,) = csv.DictReader(lines)
    assert row["edit_part_2"]
    assert max(map(len, row.values())) < 32_767


def test_a_disputed_card_changes_nothing(tmp_path):
    found = families(tmp_path)
    found.save(cards := tmp_path / "p.ttl")
    alone = next(one for one in found if not one.tie)
    record(beside(cards), {alone.triple: "accepted"}, "Ada")
    assert "INSERT" in exported(cards)[0]
    record(beside(cards), {alone.triple: "rejected"}, "Bob")
    assert "INSERT" not in exported(cards)[0]
