"""An output replaces only an earlier one of its kind that nobody has changed."""

import shutil
from contextlib import chdir

import pytest
from typer.testing import CliRunner

import sparqlmine
from sparqlmine.cli.main import application
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.files import write_text
from sparqlmine.formats.prediction_reading import read_predictions
from tests.support.graphs import CITIES, ROOT
from tests.support.verdicts import record

PREDICT = "predict kb.ttl --scorer max --min-support 5 --min-head-size 5 --min-confidence 0"
MINE = "mine kb.ttl --min-head-size 5"
OUTPUTS = [
    *(f"{MINE} -o out.{ending}" for ending in ("tsv", "ttl", "anyburl")),
    *(f"{PREDICT} -o out.{ending}" for ending in ("csv", "ttl")),
    f"{PREDICT} -o p2.ttl --save-rules out.tsv",
    f"{MINE} --skip-bad-lines out.txt",
    *(f"export p.ttl -o out.{ending}" for ending in ("csv", "ttl", "rq")),
    *(f"export v.ttl -o out.{end}" for end in ("ttl", "nt", "nq", "trig", "rdf", "jsonld", "csv")),
    "export v.ttl --graph default -o out.ru",
    "export p.ttl --rules -o out.ttl",
    "triads kb.ttl --method apriori -o p2.ttl --save-pairs out.csv",
    "triads kb.ttl --method apriori -o p2.ttl --save-sets . # dbp0.csv",
    "triads kb.ttl --method apriori -o p2.ttl --save-sets . # dbp2.csv",
]


def run(command):
    done = CliRunner().invoke(
        application(), command.partition("#")[0].split(), catch_exceptions=False
    )
    assert done.exit_code == 0, done.output


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("written")):
        shutil.copy(CITIES, "kb.ttl")
        run(f"{PREDICT} -o p.ttl --save-rules r.tsv")
        run(f"{PREDICT} -o p.csv")
    facts = [one.triple for one in read_predictions(folder / "p.ttl")]
    record(folder / "v.ttl", dict.fromkeys(facts, "accepted"), "me")
    return folder


@pytest.fixture(autouse=True)
def folder(written, tmp_path, monkeypatch):
    """The copies have no extended attributes, as after an editor has saved them."""
    shutil.copytree(written, tmp_path, copy_function=shutil.copyfile, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def save_as_new(path, content):
    path.unlink()
    path.write_bytes(content)


def assert_kept(path, command):
    before = path.read_bytes()
    with pytest.raises(UsageError, match=r"would be lost|same file"):
        run(command)
    assert path.read_bytes() == before


@pytest.mark.parametrize("command", OUTPUTS)
def test_a_rerun_replaces_its_own_output_but_not_a_changed_one(folder, command):
    path = folder / command.split()[-1]
    run(command)
    own, node = path.read_bytes(), path.stat().st_ino
    run(command)
    assert path.read_bytes() == own
    assert path.stat().st_ino != node or "--skip" in command
    save_as_new(path, own)
    run(command)
    for changed in (own + b"my note\n", b"my own file\n"):
        save_as_new(path, changed)
        assert_kept(path, command)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode(),
        lambda text: f"\ufeffMy review\r\n{text[1:]}".encode(),
        lambda text: f"\ufeff\r\n{text[1:]}".encode(),
        lambda text: ("sep=;\r\n" + text[1:].replace(",", ";")).encode(),
        lambda text: text[1:].encode("utf-16"),
        lambda text: "\ufeffsubject_label,object_label,verdict\r\nLinz,Danube,yes\r\n".encode(),
        lambda text: text.replace(",yes", "yes!,").encode(),
    ],
)
def test_verdicts_survive_however_the_sheet_was_saved(folder, resave):
    text = (folder / "p.csv").read_bytes().decode().replace(",\r\n", ",yes\r\n", 1)
    save_as_new(folder / "p.csv", resave(text))
    assert_kept(folder / "p.csv", f"{PREDICT} -o p.csv")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("kb.ttl", f"{PREDICT} -o kb.ttl"),
        ("kb.ttl", f"{MINE} --skip-bad-lines kb.ttl"),
        ("r.tsv", f"{PREDICT} --rules r.tsv --save-rules r.tsv"),
        ("r.tsv", "verify r.tsv kb.ttl -o r.tsv"),
        ("p.csv", f"{PREDICT} --verdicts p.csv -o p.csv"),
        ("p.csv", "export p.ttl --verdicts p.csv -o p.csv"),
        ("p.csv", "export v.ttl -o p.csv"),
        ("p.ttl", "export v.ttl -o p.ttl"),
        ("p.ttl", f"{MINE} -o p.ttl"),
        ("v.ttl", f"{PREDICT} -o v.ttl"),
        ("r.tsv", f"{MINE} -o r.tsv --skip-bad-lines r.tsv"),
    ],
)
def test_an_input_or_another_kind_of_output_is_kept(folder, name, command):
    assert_kept(folder / name, command)


def test_a_data_set_that_is_the_source_is_kept(folder):
    run("triads kb.ttl --method apriori -o t.ttl --save-sets sets")
    assert_kept(folder / "sets/dbp0.csv", "triads sets/dbp0.csv -o t.ttl --save-sets sets")


@pytest.mark.parametrize("earlier", ["p.ttl", ROOT / "tests/stored/1/predictions.ttl"])
def test_facts_that_were_added_to_our_output_are_kept(folder, earlier):
    (folder / "both.ttl").write_bytes((folder / earlier).read_bytes() + CITIES.read_bytes())
    assert_kept(folder / "both.ttl", PREDICT.replace("kb.ttl", "both.ttl") + " -o both.ttl")


def test_files_without_a_checksum_are_replaced_if_they_hold_only_our_own(folder):
    shutil.copytree(ROOT / "tests/stored/1", folder, dirs_exist_ok=True)
    for predictions, rules in (("predictions.ttl", "rules.ttl"), ("predictions.csv", "rules.tsv")):
        run(f"{PREDICT} -o {predictions} --save-rules {rules}")
        assert len(list(read_predictions(folder / predictions))) == len(
            list(read_predictions(folder / "p.ttl"))
        )


def test_a_file_that_is_saved_during_the_run_is_kept(folder):
    def parts():
        (folder / "late.csv").write_text("mine")
        yield "ours"

    with pytest.raises(UsageError, match="would be lost"):
        write_text(folder / "late.csv", parts())
    assert (folder / "late.csv").read_text() == "mine"


def test_a_skipped_line_that_was_mended_is_kept(folder):
    (folder / "a.tsv").write_text("a\tp\tb\nc\tp\n")
    for _ in range(2):
        run("mine a.tsv --skip-bad-lines bad.txt")
    (folder / "bad.txt").write_text((folder / "bad.txt").read_text().replace("c\tp", "c\tp\td"))
    assert_kept(folder / "bad.txt", "mine a.tsv --skip-bad-lines bad.txt")


def test_verdicts_are_never_added_to_another_file(folder):
    (folder / "notes.ttl").write_text("a note with no line break")
    with pytest.raises(SparqlmineError):
        sparqlmine.review("p.ttl", verdicts="notes.ttl", sample=1, browser=False)
    assert (folder / "notes.ttl").read_text() == "a note with no line break"


@pytest.mark.parametrize("name", ["plot.png", "plot.svg", "plot.pdf", "ranks.txt", "ranks.jsonl"])
def test_plots_and_rankings(folder, name):
    command = f"evaluate facts kb.ttl --scorer max --min-support 2 --plot {name}"
    if name.startswith("ranks"):
        command = f"evaluate ranking --train kb.ttl --test t.tsv --save-rankings {name}"
        (folder / "t.tsv").write_text("ex:Linz\tex:river\tex:Danube\n")
    run(command)
    save_as_new(folder / name, (folder / name).read_bytes())
    run(command)
    save_as_new(folder / name, b"my own file\n")
    assert_kept(folder / name, command)
