"""An Excel workbook gives what the same table gives as text."""

import csv
import datetime
import sys

import openpyxl
import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import CITIES, EX

HEADER = ("Subject", "Relation", "Object")
ROWS = [("Köln", "in", "Germany"), ("Portland, Oregon", "in", "USA"), ("Ann", "born", "Köln")]
NOTES = [("Made by", "Ann", "in May")]


def workbook(path, hidden=(), merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(path)
    return path


def facts(source, **options):
    graph = sparqlmine.open_graph(source, **options)
    triples = graph.read()
    return {
        tuple(map(graph.names.label, (subject, relation, value)))
        for relation in triples.by_predicate
        for subject, value in triples.pairs(relation)
    }


@pytest.mark.parametrize(
    "layout",
    [
        {"Facts": ROWS},
        {"Facts": [HEADER, *ROWS]},
        {"Facts": [("Towns",), (), *((None, *row) for row in [HEADER, *ROWS])]},
        {"Notes": NOTES, "Facts": [HEADER, *ROWS], "Empty": []},
        {"Notes": [("Made in May",)], "Facts": ROWS},
        {"Facts": ROWS, "Old": [HEADER, ("a", "b", "c")], "hidden": ["Old"]},
    ],
)
def test_the_sheet_with_the_table_is_read(tmp_path, layout):
    assert facts(workbook(tmp_path / "a.xlsx", **layout)) == set(ROWS)


def test_named_columns_choose_the_sheet_and_the_summary_names_the_others(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Notes=NOTES, Facts=[("who", "what", "where"), *ROWS])
    graph = sparqlmine.open_graph(path, columns="who,what,where")
    assert graph.contents.tables[0].startswith("a.xlsx: sheet 'Facts' (not read: 'Notes'), ")
    assert facts(tmp_path, columns="who,what,where") == set(ROWS)


def test_the_lock_file_of_an_open_workbook_is_no_data(tmp_path):
    workbook(tmp_path / "a.xlsx", Facts=ROWS)
    (tmp_path / "~$a.xlsx").write_bytes(b"\x03Ann" + b" " * 161)
    assert facts(tmp_path) == set(ROWS)


def test_two_sheets_of_facts_are_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", May=[HEADER, *ROWS[:2]], June=[HEADER, *ROWS[2:]])
    with pytest.raises(SparqlmineError, match="'May' and 'June'"):
        facts(path)


def test_numbers_dates_and_merged_cells_are_read_as_they_look(tmp_path):
    rows = [HEADER, (7, "born", datetime.date(1990, 5, 1)), (None, "height", 1.5)]
    path = workbook(tmp_path / "a.xlsx", merged=["A2:A3"], Facts=rows)
    assert facts(path) == {("7", "born", "1990-05-01"), ("7", "height", "1.5")}


def test_an_error_cell_is_no_name(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Facts=[HEADER, *ROWS, ("Bo", "born", "#N/A")])
    with pytest.raises(SparqlmineError, match="row 5"):
        facts(path)


def test_the_extra_is_named_if_it_is_missing(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(SparqlmineError, match=r"\.\[excel\]"):
        facts(workbook(tmp_path / "a.xlsx", Facts=ROWS))


def test_candidates(tmp_path):
    rows = [("ex:Linz", "ex:river", "ex:Danube"), ("ex:Linz", "ex:country", "ex:Germany")]
    path = workbook(tmp_path / "a.xlsx", Ask=[HEADER, *rows])
    from_workbook = sparqlmine.predict(CITIES, candidates=path, scorer="max")
    from_rows = sparqlmine.predict(CITIES, candidates=rows, scorer="max")
    assert [one.object for one in from_workbook] == [EX + "Danube", EX + "Germany"]
    assert [one.confidence for one in from_workbook] == [one.confidence for one in from_rows]


def test_verdicts(tmp_path):
    sparqlmine.semantify(CITIES, scorer="max", min_support=3).save(tmp_path / "found.csv")
    with (tmp_path / "found.csv").open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines))
    rows[1]["verdict"] = True
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    path = workbook(tmp_path / "judged.xlsx", Notes=NOTES, Judged=table)
    sparqlmine.export(path, tmp_path / "accepted.nt", accepted=True)
    lines = (tmp_path / "accepted.nt").read_text("utf-8").splitlines()
    accepted = "<{subject}> <{predicate}> <{object}> .".format(**rows[1])
    assert [line for line in lines if not line.startswith("#")] == [accepted]
