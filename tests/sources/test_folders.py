"""Which files of a folder are read, and how the summary names the others."""

import gzip
import json
import shutil
import zipfile
from contextlib import chdir

import pytest

import sparqlmine
from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.predictions.reading import read_predictions
from tests.support.graphs import CITIES, ROOT
from tests.support.in_process import run
from tests.support.verdicts import record

PREDICT = "predict kb.ttl --scorer max --min-support 5 --min-head-size 5 --min-confidence 0"
PROSE = "This data set may be used\nby anyone, for any purpose, at no cost.\nCite us, please.\n"


def with_two_facts_each(folder, names):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(exist_ok=True)
        rows = [(f"ex:s{number}-{row}", "ex:p", "ex:o") for row in range(2)]
        line = "<{}> <{}> <{}> .\n" if name.endswith(".nt") else "{}\t{}\t{}\n"
        (folder / name).write_text("".join(line.format(*row) for row in rows))


def read(*source, **options):
    """The number of facts, and the lines of the summary that name what was passed over."""
    summary = sparqlmine.mine(list(source), **options).summary
    lines = [note for note in summary.notes if note.startswith("Passed over")]
    return summary.contents.facts, "\n".join(lines)


def test_no_data_file_is_skipped_for_a_word_in_its_name(tmp_path):
    names = [
        *("gram-negative.nt", "gram-positive.nt", "gram.nt", "test_negatives.tsv"),
        *("license-holders.nt", "license.tsv", "notice.txt", "readme-files.txt"),
        *("changelog/2020.nt", "_facts.nt"),
    ]
    with_two_facts_each(tmp_path, names)
    assert read(tmp_path) == (2 * len(names), "")


@pytest.mark.parametrize(
    ("positives", "negatives"),
    [
        ("test.tsv", "test_negatives.tsv"),
        ("fb.valid.txt", "fb.valid.neg.txt"),
        ("dev_pos.nt", "dev_neg.nt"),
        ("train.tsv", "negatives/train.tsv"),
    ],
)
def test_negatives_beside_their_positives_are_passed_over(tmp_path, positives, negatives):
    with_two_facts_each(tmp_path, [positives, negatives])
    assert read(tmp_path) == (2, f"Passed over as a benchmark's negatives: {tmp_path / negatives}")
    assert read(tmp_path, tmp_path / negatives) == (4, "")


@pytest.mark.parametrize("options", [{}, {"input_format": "nt"}])
@pytest.mark.parametrize("is_zipped", [False, True])
def test_every_other_file_is_named(tmp_path, options, is_zipped):
    source = tmp_path / "data"
    source.mkdir()
    with_two_facts_each(source, ["a.nt", ".old/a.nt"])
    others = {"LICENSE-MIT.txt": PROSE, "README": PROSE, "about.md": PROSE, "empty.nt": ""}
    for name, text in others.items():
        (source / name).write_text(text)
    if is_zipped:
        source = tmp_path / shutil.make_archive(source, "zip", source)
    facts, passed_over = read(source, **options)
    assert facts == 2
    for name in (".old", *others):
        assert str(source / name) in passed_over


@pytest.mark.parametrize("command", ["profile", "gain", "evaluate facts --scorer max"])
def test_other_commands_name_them_too_and_those_of_the_ontology(tmp_path, command):
    with_two_facts_each(tmp_path, ["data/about.md", "schema/a.nt", "schema/about.md"])
    shutil.copy(CITIES, tmp_path / "data")
    summary = run(*command.split(), "data", "--ontology", "schema", cwd=tmp_path).stderr
    assert "Passed over as of no known format: data/about.md, schema/about.md\n" in summary


def test_a_great_many_pictures_are_named_by_their_pattern(tmp_path):
    with_two_facts_each(tmp_path, ["a.nt", *(f"{number}.png" for number in range(60))])
    assert read(tmp_path) == (2, f"Passed over as of no known format: 60 files {tmp_path}/*.png")


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """A folder with a graph, and every kind of output that could be taken for data."""
    folder = tmp_path_factory.mktemp("outputs")
    shutil.copy(CITIES, folder / "kb.ttl")
    for command in (
        f"{PREDICT} -o p.ttl --save-rules r.tsv",
        f"{PREDICT} -o p.csv --save-rules r.json",
        "triads kb.ttl --method apriori -o t.ttl --save-pairs pairs.csv --save-sets .",
        "semantify kb.ttl -o s.ttl --save-model model.json",
        "audit kb.ttl -o findings.csv --save-shapes shapes.ttl",
        "export p.ttl --rules -o shacl.ttl",
        *(f"export p.ttl -o exported.{ending}" for ending in ("ttl", "nt", "rdf", "jsonld", "csv")),
    ):
        run(*command.split(), cwd=folder)
    triples = [one.triple for one in read_predictions(folder / "p.ttl")]
    record(folder / "p.verdicts.ttl", dict.fromkeys(triples, "accepted"), "me")
    return folder


def test_our_outputs_are_passed_over_and_named(outputs):
    facts, passed_over = read(outputs)
    assert facts == read(CITIES)[0]
    named = passed_over.removeprefix("Passed over as sparqlmine's own output: ").split(", ")
    assert set(named) == {str(path) for path in outputs.iterdir() if path.name != "kb.ttl"}


def test_our_outputs_are_known_after_they_were_edited(outputs, tmp_path):
    sheet = (outputs / "p.csv").read_text("utf-8-sig").replace(",\n", ",yes\n")
    edited = {
        "filled.csv": f"My review\n{sheet}".encode(),
        "filled.txt": sheet.replace(",", "\t").encode("utf-16"),
        "cut.csv": b"subject;predicate;object;verdict\nex:a;ex:p;ex:b;no\n",
        "model.json": json.dumps(
            json.loads((outputs / "model.json").read_bytes()), indent=1
        ).encode(),
    }
    for name in ("findings.csv", "pairs.csv", "dbp2.csv", "r.tsv", "shacl.ttl", "shapes.ttl"):
        edited[f"{name}.gz"] = gzip.compress((outputs / name).read_bytes())
    for name, content in edited.items():
        (tmp_path / name).write_bytes(content)
    shutil.copytree(ROOT / "tests/stored/1", tmp_path / "earlier")
    with zipfile.ZipFile(tmp_path / "sent.zip", "w") as archive:
        archive.write(outputs / "findings.csv", "findings.csv")
    with pytest.raises(SparqlmineError, match="no data but sparqlmine's own output"):
        read(tmp_path)


def test_a_pattern_may_match_our_outputs(outputs):
    with chdir(outputs):
        facts, passed_over = read("kb.ttl", "shapes.ttl", "model.json", "p.csv")
    assert facts == read(CITIES)[0]
    assert passed_over.endswith("own output: model.json, p.csv, shapes.ttl")


@pytest.mark.parametrize("name", ["accepted.ttl", "accepted.csv"])
def test_accepted_facts_are_data(outputs, tmp_path, name):
    shutil.copy(CITIES, tmp_path)
    accepted = sparqlmine.export(outputs / "p.verdicts.ttl", tmp_path / name).count
    assert accepted
    assert read(tmp_path) == (read(CITIES)[0] + accepted, "")
