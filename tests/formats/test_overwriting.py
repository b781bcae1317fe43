"""An output replaces only an earlier one of its kind that nobody has changed."""

import os
import shutil
import stat
from contextlib import chdir

import pytest
from typer.testing import CliRunner

import sparqlmine
from sparqlmine.cli.main import application
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.files import write_text
from sparqlmine.formats.predictions.reading import read_predictions
from tests.support import commands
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


def assert_kept(path, command, message="would be lost|same file"):
    before = path.read_bytes()
    with pytest.raises(UsageError, match=message):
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
    assert_kept(folder / "both.ttl", PREDICT.replace("kb.ttl", "both.ttl") + " -o both.ttl --force")


@pytest.mark.parametrize(
    "command", ["export v.ttl -o facts.csv", f"{PREDICT} -o facts.csv", f"{MINE} -o facts.tsv"]
)
def test_a_file_that_only_looks_like_ours_is_kept_until_it_is_forced(folder, command):
    run(command)
    path = folder / command.split()[-1]
    ours = path.read_bytes()
    path.write_bytes(b"".join(ours.splitlines(keepends=True)[:-1]))
    assert_kept(path, command, "--force")
    run(f"{command} --force")
    assert path.read_bytes() == ours
    run(command)


def test_a_table_is_known_without_extended_attributes(folder, monkeypatch):
    monkeypatch.delattr(os, "setxattr", raising=False)
    monkeypatch.delattr(os, "getxattr", raising=False)
    monkeypatch.setenv("SPARQLMINE_CACHE", str(folder / "new cache"))
    write_text(folder / "new.csv", ["a,b\r\n"])
    write_text(folder / "new.csv", ["c,d\r\n"])
    assert (folder / "new.csv").read_bytes() == b"\xef\xbb\xbfc,d\r\n"


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="the system has no extended attributes")
def test_a_table_is_known_without_a_cache_folder(folder, monkeypatch):
    monkeypatch.setenv("SPARQLMINE_CACHE", str(folder / "kb.ttl" / "no folder"))
    write_text(folder / "new.tsv", ["first"])
    write_text(folder / "new.tsv", ["second"])
    assert (folder / "new.tsv").read_text() == "second"


def test_force_is_a_keyword_in_python_and_holds_for_one_call(folder):
    rules = sparqlmine.mine("kb.ttl", min_head_size=5)
    writers = {
        "mine.tsv": lambda **force: rules.save("mine.tsv", **force),
        "mine.csv": lambda **force: sparqlmine.export("v.ttl", "mine.csv", **force),
    }
    for name, write in writers.items():
        (folder / name).write_text("my own file")
        with pytest.raises(UsageError, match="with `force"):
            write()
        write(force=True)
        assert "my own file" not in (folder / name).read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("kb.ttl", f"{PREDICT} -o kb.ttl"),
        ("kb.ttl", "mine . -o kb.ttl"),
        ("kb.ttl", "audit kb.ttl --save-shapes kb.ttl"),
        ("r.tsv", "verify r.tsv kb.ttl -o r.tsv"),
        ("p.csv", f"{PREDICT} --verdicts p.csv -o p.csv"),
        ("p.csv", "export p.csv -o p.csv"),
    ],
)
def test_force_never_replaces_an_input(folder, name, command):
    assert_kept(folder / name, f"{command} --force", "also (an|the) input")


def test_force_never_replaces_the_file_behind_standard_input(folder):
    with (folder / "kb.ttl").open() as source:
        done = commands.run("mine", "-", "-o", "kb.ttl", "--force", stdin=source, status=2)
    assert "also an input" in done.stderr


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_partial_file_has_the_mode_of_the_output(folder, mode):
    def parts():
        yield "private"
        (partial,) = folder.glob(".*.partial")
        assert stat.S_IMODE(partial.stat().st_mode) == mode

    (folder / "p.csv").chmod(mode)
    write_text(folder / "p.csv", parts())
    assert stat.S_IMODE((folder / "p.csv").stat().st_mode) == mode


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
