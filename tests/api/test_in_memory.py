"""Triples that a program holds go in, and results come back in the same names."""

import json
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import rdflib

import sparqlmine
from sparqlmine import SparqlmineError, UsageError

PAIRS = [(f"Ann {n}", f"Zoë/{n}%20") for n in range(6)]
TRIPLES = [(a, "is parent of", b) for a, b in PAIRS] + [(b, "has parent", a) for a, b in PAIRS[2:]]
MISSING = [(b, "has parent", a) for a, b in PAIRS[:2]]
FRAME = pd.DataFrame(TRIPLES, columns=["head", "relation", "tail"])
Edge = namedtuple("Edge", "relation target source")


def predict(source, **options):
    return sparqlmine.predict(source, scorer="max", min_head_size=1, **options)


@pytest.mark.parametrize(
    "make",
    [
        lambda: FRAME,
        lambda: FRAME[["tail", "head", "relation"]].assign(weight=0.5, tags=[["a"]] * len(FRAME)),
        lambda: FRAME.astype("category"),
        lambda: FRAME.to_records(index=False),
        lambda: FRAME.to_dict("records"),
        lambda: FRAME.itertuples(),
        lambda: pd.DataFrame(TRIPLES),
        lambda: pd.DataFrame(TRIPLES, columns=["who", "does", "whom"]),
        lambda: pd.DataFrame([*TRIPLES, (None, np.nan, pd.NA)]),
        lambda: np.array(TRIPLES),
        lambda: set(TRIPLES),
        lambda: (list(triple) for triple in TRIPLES),
        lambda: [Edge(relation, value, subject) for subject, relation, value in TRIPLES],
        lambda: SimpleNamespace(triples=np.array(TRIPLES), mapped_triples=None),
    ],
)
def test_any_table_in_memory_gives_predictions_in_its_own_names(make):
    assert [one.triple for one in predict(make())] == MISSING


def test_every_part_of_a_result_has_the_names(tmp_path):
    FRAME.to_csv(path := tmp_path / "family.csv", index=False)
    for source in (FRAME, path):
        found = predict(source)
        assert found[0].reasons[0].facts == (TRIPLES[0],)
        assert found[0].rules[0].rule.head.predicate == "has parent"
        assert [tuple(row[:3]) for row in found.to_pandas().to_numpy()] == MISSING
        assert set(found.rules.to_pandas()["head"]) == {"has parent", "is parent of"}
        assert "urn:" not in found.to_pandas().to_csv() + found.rules.to_pandas().to_csv()
        assert next(found.with_iris()).object == "urn:sparqlmine:name:Ann%200"
        assert found.graph.to_networkx().has_edge(*PAIRS[0], "is parent of")
        again = predict(source, rules=list(found[0].rules))
        assert [one.triple for one in again] == MISSING
        assert not sparqlmine.verify(found.rules, source).differences
    found.save(saved := tmp_path / "found.ttl")
    assert sparqlmine.explain(saved, MISSING[0][0])[0].triple == MISSING[0]


def test_a_base_asks_for_iris():
    assert predict(FRAME, base="http://kb.example/")[0].object == "http://kb.example/Ann%200"


@pytest.mark.parametrize("dtype", [np.int64, float])
def test_integer_ids_come_back_as_integers(dtype):
    ids = [(n, 0, n + 10) for n in range(5)] + [(n + 10, 1, n) for n in range(1, 5)]
    found = predict(np.array(ids, dtype), heads=1)
    assert [one.triple for one in found] == [(10, 1, 0)]
    assert found.to_pandas()["subject"].dtype == np.int64
    assert json.loads("".join(found.rules.serialize("json")))["rules"][0]["head"] == ["?x", 1, "?y"]


@pytest.mark.parametrize(
    "name", ["wd:Q1", "<b>", "?", "# 1", '"Heroes"', "a\tb\nc", "nan", "e\u0301", " a", "St ."]
)
def test_an_odd_name_comes_back_as_it_went_in(name):
    triples = [*TRIPLES, (name, "is parent of", "Bo"), ("Cy", "is parent of", name)]
    expected = {("Bo", "has parent", name), (name, "has parent", "Cy"), *MISSING}
    assert {one.triple for one in predict(triples)} == expected


def test_the_terms_of_rdflib_keep_their_meaning():
    ex, label = rdflib.Namespace("http://example.org/"), rdflib.Literal("A\nb", lang="en")
    graph = sparqlmine.open_graph([(ex.a, ex.knows, ex.b), (ex.a, rdflib.RDFS.label, label)])
    assert graph.contents.facts == 1
    assert graph.labels([str(ex.a)])[str(ex.a)].split() == ["A", "b"]


def test_a_generator_serves_every_pass_of_one_opened_graph():
    graph = sparqlmine.open_graph(rows := iter(TRIPLES))
    assert len(predict(graph)) == len(predict(graph, engine="sparql")) == 2
    with pytest.raises(UsageError, match="generator more than once"):
        predict(rows)


def test_columns_can_be_named():
    frame = FRAME.set_axis(["a", "b", "c"], axis=1)[["b", "c", "a"]].assign(d=1)
    assert [one.triple for one in predict(frame, columns=["a", "b", "c"])] == MISSING
    with pytest.raises(SparqlmineError, match="columns"):
        predict(frame)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, ""])
def test_a_missing_cell_is_no_name(gap, tmp_path):
    triples = [*TRIPLES, ("Al", "is parent of", gap)]
    with pytest.raises(SparqlmineError, match=r"empty cell at position 10.*dropna"):
        predict(triples)
    assert len(predict(triples, skip_bad_lines=tmp_path / "skipped")) == 2


@pytest.mark.parametrize(
    "source", [PAIRS, [*TRIPLES, "abc"], [*TRIPLES, tuple("abcd")], [FRAME, FRAME], [1, 2, 3]]
)
def test_a_row_that_is_no_triple_is_refused(source):
    with pytest.raises(SparqlmineError, match="which is no triple"):
        sparqlmine.open_graph(source)


def test_predictions_are_a_sequence():
    found = predict([*TRIPLES, ("Cy", "is parent of", "Bo")])
    listed = list(found)
    assert len(listed) == 3
    assert [found[n] for n in range(-3, 3)] == listed * 2
    for part in (slice(2), slice(1, None), slice(None, None, -2), slice(5, 9)):
        assert found[part] == listed[part]
    with pytest.raises(IndexError):
        found[3]


def test_rules_are_written_as_json_and_read_back(tmp_path):
    rules = sparqlmine.mine(FRAME, min_head_size=1)
    for _ in range(2):  # an earlier output may be replaced
        rules.save(path := tmp_path / "rules.json")
    saved = json.loads(path.read_text())
    assert path.read_text() == "".join(rules.serialize("json"))
    assert saved["rules"][0]["body"] == [["?y", "is parent of", "?x"]]
    assert [one["support"] for one in saved["rules"]] == [4, 4]
    checked = sparqlmine.verify(path, FRAME)
    assert (list(checked.rules), checked.differences, checked.unstated) == (list(rules), [], 0)
    assert sparqlmine.export(path, tmp_path / "rules.rq").count == 2
    path.write_text(path.read_text()[:-40])
    with pytest.raises(SparqlmineError, match="damaged"):
        sparqlmine.verify(path, FRAME)


def test_serialize_refuses_a_format_that_it_lacks():
    found = predict(FRAME)
    for result, format in ((found, "json"), (found, "tsv"), (found.rules, "csv")):
        with pytest.raises(UsageError, match=f"The format is '{format}'. Give t"):
            result.serialize(format)


@pytest.mark.parametrize("index", [False, True])
def test_the_numbers_that_pandas_saves_with_unnamed_columns_are_no_triple(tmp_path, index):
    pd.DataFrame(TRIPLES).to_csv(table := tmp_path / "saved.csv", index=index)
    assert [one.triple for one in predict(table)] == MISSING
    assert [one.triple for one in predict(TRIPLES, candidates=table)] == TRIPLES


def test_a_first_row_of_the_ids_0_1_and_2_is_a_fact(tmp_path):
    (table := tmp_path / "ids.csv").write_text("0,1,2\n3,1,4\n")
    assert sparqlmine.mine(table).summary.contents.facts == 2


def test_common_slips_in_python_are_named():
    with pytest.raises(SparqlmineError, match="cannot be of type dict"):
        predict(FRAME.to_dict("list"))
    with pytest.raises(UsageError, match="Put the triple in a list"):
        predict(FRAME, candidates=TRIPLES[0])
    with pytest.raises(TypeError, match="to_pandas"):
        predict(FRAME)["subject"]


def test_rules_that_a_format_cannot_hold_do_not_become_an_empty_file(tmp_path):
    with pytest.raises(SparqlmineError, match="no space in a name"):
        sparqlmine.mine(FRAME, min_head_size=1).save(tmp_path / "rules.anyburl")
    assert not list(tmp_path.iterdir())
    assert not "".join(sparqlmine.mine(FRAME).serialize("anyburl"))
