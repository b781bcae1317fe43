import json
import re
import subprocess
import sys
from functools import partial

import pytest
from pyoxigraph import RdfFormat, Store, parse

from tests.support import commands
from tests.support.graphs import CITIES, triples, write
from tests.support.in_process import run


def test_results_go_to_standard_output_and_the_summary_to_standard_error():
    done = commands.run("semantify", CITIES)
    assert len(list(parse(done.stdout, RdfFormat.TURTLE))) > 100
    for line in (
        "Read ",
        "Set aside",
        "Engine       sparql",
        "Scorer       bound",
        "Linz → river → Danube",
    ):
        assert line in done.stderr
    text = CITIES.read_text("utf-8")
    quiet = commands.run("mine", "-", "--quiet", "--min-head-size", 1, input=text)
    assert quiet.stdout.startswith("rule\tsupport\tpca_body_size\tpca_confidence\thead_coverage")
    assert quiet.stderr == ""


def test_load_mine_verify_and_write_back(tmp_path):
    store, rules = tmp_path / "store", tmp_path / "rules.tsv"
    run("load", CITIES, "--store", store)
    run("mine", store, "--min-head-size", 1, "-o", rules)
    assert " 0 differ" in run("verify", rules, store).stderr
    assert run("predict", store, "--rules", rules, "--write-back").stdout == ""
    assert [g.value for g in Store.read_only(str(store)).named_graphs()] == [
        "urn:sparqlmine:predictions:predict"
    ]
    run("load", write(tmp_path / "more.nt", triples("Poland capital Warsaw")), "--store", store)
    assert "support: stated 8, counted 9" in run("verify", rules, store, status=1).stdout


@pytest.mark.parametrize(
    ("command", "words", "key"),
    [
        (["profile"], "Unsemantified", "links"),
        (["gain", "--min-support", 3], "Rules with a link", "weighted_average_gain"),
        (["evaluate", "links"], "Precision at 3", "scorers"),
        (["evaluate", "facts"], "By relation", "scorers"),
    ],
)
def test_reports_come_as_tables_and_as_json(command, words, key):
    assert words in run(*command, CITIES).stdout
    assert json.loads(run(*command, CITIES, "--json").stdout)[key]


def test_explain_and_evaluate_release_take_a_file_of_predictions(tmp_path):
    old = tmp_path / "old.ttl"
    count = json.loads(run("semantify", CITIES, "-o", old, "--json").stdout)["predictions"]
    assert "because Linz links to Danube" in run("explain", old, "Linz").stdout
    later = write(tmp_path / "later.nt", triples("Linz river Danube"))
    assert f"confirms 1 of {count} " in run("evaluate", "release", old, CITIES, later).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["mine", "absent.nt"], 1, "absent.nt: no such file"),
        (["mine", CITIES, "--head", "ex:contry"], 1, "Did you mean ex:country"),
        (["mine", CITIES, "-o", "absent/rules.tsv"], 1, "folder that does not exist"),
        (["mine", CITIES, "-o", "rules.xls"], 2, "must end in .tsv or .ttl"),
        (["mine", CITIES, "--min-pca", 10], 2, "from 0 to 1"),
        (["semantify", CITIES, "--write-back"], 2, "needs a store"),
        (["semantify", CITIES, "--link-predicate", "http://a/> } DROP"], 2, "not a valid IRI"),
        (["verify", CITIES, CITIES], 1, "describes no rules"),
        (["explain", CITIES, "Linz"], 1, "holds no predictions"),
    ],
)
def test_bad_input_gives_one_line_and_a_status(tmp_path, arguments, status, message):
    done = run(*arguments, status=status, cwd=tmp_path)
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_help_shows_no_value_for_a_switch():
    shown = run("mine", "--help").stdout
    assert re.search(r"--quiet\s+Show", re.sub(r"\x1b\[[\d;]*m", "", shown))


def test_help_imports_nothing_heavy():
    code = "import sys, sparqlmine.cli.main; print({'numpy', 'rdflib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_small_run_imports_neither_numba_nor_rdflib():
    code = (
        "import sys; from sparqlmine.cli.main import _status; "
        "print(_status(), {'numba', 'rdflib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, "mine", CITIES, "--quiet"])
    assert printed.splitlines()[-1] == b"0 set()"


def test_ranking_reads_tables_by_their_columns_and_format(tmp_path):
    rows = [(f"a{n}", f"b{n}") for n in range(30)]
    facts = [(a, "spouse", b) for a, b in rows] + [(b, "spouse", a) for a, b in rows]
    for name, own in (("train", facts[:-3]), ("test", facts[-3:])):
        (tmp_path / f"{name}.tsv").write_text("".join(f"{s}\t{r}\t{o}\n" for s, r, o in own))
        (tmp_path / f"{name}.data").write_text("".join(f"{o}\t{s}\t{r}\n" for s, r, o in own))
    rank = partial(run, "evaluate", "ranking", "--json", cwd=tmp_path)
    plain = rank("--train", "train.tsv", "--test", "test.tsv")
    flags = ["--columns", "2,3,1", "--input-format", "tsv"]
    assert rank("--train", "train.data", "--test", "test.data", *flags).stdout == plain.stdout
    assert json.loads(plain.stdout)["queries"] == 6
