import csv
import shutil

import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.curation.history import VerdictHistory
from sparqlmine.formats.files import write_text
from sparqlmine.formats.predictions.reading import read_predictions
from sparqlmine.formats.predictions.table import as_row
from tests.support.graphs import CITIES, EX, ROOT
from tests.support.verdicts import fill_in, on_disk, record

LABELS = """
@prefix ex: <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
ex:Linz rdfs:label "=HYPERLINK(\\"x\\")" . ex:Danube rdfs:label "Do\\"nau\\n\\u001b[2J\\\\" .
"""


@pytest.fixture
def labelled(tmp_path):
    (tmp_path / "labels.ttl").write_text(LABELS)
    return sparqlmine.semantify([CITIES, tmp_path / "labels.ttl"], min_confidence=0)


@pytest.mark.parametrize("ending", ["ttl", "csv"])
def test_a_file_alone_explains_its_predictions(labelled, tmp_path, ending):
    path = tmp_path / f"predictions.{ending}"
    labelled.save(path)
    assert list(map(as_row, read_predictions(path))) == list(map(as_row, labelled))
    for subject, value in (("ex:Bonn", "Rhine"), ("bonn", f"<{EX}Rhine>")):
        text = str(sparqlmine.explain(path, subject, value)[0])
        assert text.startswith("Bonn → river → Rhine\n")
        assert "Bonn links to Rhine" in text
        assert "in the graph: Bonn → river → nothing" in text
    with pytest.raises(SparqlmineError, match="Did you mean 'Bonn'"):
        sparqlmine.explain(path, "Bon")


def test_the_csv_is_best_first_and_its_labels_stay_text(labelled, tmp_path):
    labelled.save(tmp_path / "predictions.csv")
    with (tmp_path / "predictions.csv").open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines))
    confidences = [float(row["confidence"]) for row in rows]
    assert confidences == sorted(confidences, reverse=True)
    linz = next(
        row for row in rows if (row["subject"], row["object"]) == (EX + "Linz", EX + "Danube")
    )
    assert (linz["subject_label"], linz["object_label"]) == ('\'=HYPERLINK("x")', 'Do"nau [2J\\')
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


@pytest.mark.parametrize("ending", ["tsv", "ttl"])
def test_every_rule_file_reads_back_and_verifies(tmp_path, ending):
    mined = sparqlmine.mine(CITIES, min_head_size=1, standard_confidence=True)
    for rules in (mined, sparqlmine.semantify(CITIES).rules, sparqlmine.mine(CITIES)):
        rules.save(tmp_path / f"rules.{ending}")
        result = sparqlmine.verify(tmp_path / f"rules.{ending}", CITIES)
        assert list(result.rules) == list(rules)
        assert (result.differences, result.unstated) == ([], 0)


def test_verify_shows_what_differs(tmp_path):
    rule = "?y ex:capital ?x => ?x ex:country ?y"
    (tmp_path / "rules.tsv").write_text(
        f"rule\tsupport\tpca_confidence\thead_coverage\n{rule}\t9\t1.0\t0.36\n"
    )
    (difference,) = sparqlmine.verify(tmp_path / "rules.tsv", CITIES).differences
    assert (difference.rule, difference.figure, difference.stated, difference.counted) == (
        rule,
        "support",
        "9",
        "8",
    )


def test_a_rule_file_may_declare_prefixes_and_names_its_bad_line(tmp_path):
    path = tmp_path / "mine.rules"
    path.write_text(
        f"PREFIX c: <{EX}>\r\n\r\n?a c:capital ?b => ?b c:country ?a  # capitals\r\n", "utf-8-sig"
    )
    assert sparqlmine.verify(path, CITIES).rules[0].support == 8
    path.write_text("# one\n?a ex:capital => ?b ex:country ?a\n")
    with pytest.raises(SparqlmineError, match=r"mine\.rules, line 2"):
        sparqlmine.verify(path, CITIES)


RULE_ROWS = [
    ["Rule", "Support", "PCA confidence", "Note"],
    ["?y ex:capital ?x => ?x ex:country ?y", "8", "1,0", '"Sure'],
    ["?z ex:river ?x & ?z ex:country ?y => ?x ex:flowsThrough ?y", "16", "0,94", "für Flüsse"],
]


@pytest.mark.parametrize(
    ("title", "separator", "encoding"),
    [("", ",", "utf-8-sig"), ("sep=;\n", ";", "cp1252"), ("My rules\n\n", "\t", "utf-16")],
)
def test_a_rule_table_as_a_spreadsheet_saves_it(tmp_path, title, separator, encoding):
    with (tmp_path / "rules.csv").open("w", encoding=encoding, newline="") as file:
        file.write(title)
        csv.writer(file, delimiter=separator).writerows(RULE_ROWS)
    result = sparqlmine.verify(tmp_path / "rules.csv", CITIES)
    assert (len(result.rules), result.differences, result.unstated) == (2, [], 0)


def test_a_stray_quote_drops_no_rule(tmp_path):
    (tmp_path / "rules.tsv").write_text("\n".join(map("\t".join, RULE_ROWS)), "utf-8")
    assert len(sparqlmine.verify(tmp_path / "rules.tsv", CITIES).rules) == 2


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def parts():
        yield "new"
        raise KeyboardInterrupt

    (tmp_path / "out.ttl").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_text(tmp_path / "out.ttl", parts())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_overwritten_but_our_own_output_is(tmp_path):
    shutil.copy(CITIES, tmp_path)
    with pytest.raises(SparqlmineError, match="also an input"):
        sparqlmine.semantify(tmp_path / "cities.ttl").save(tmp_path / "cities.ttl")
    texts = []
    for _ in range(2):
        found = sparqlmine.semantify(sorted(tmp_path.glob("*.ttl")))
        found.save(tmp_path / "predictions.ttl")
        found.rules.save(tmp_path / "rules.ttl")
        texts.append((tmp_path / "predictions.ttl").read_text("utf-8"))
    assert texts[0] == texts[1]


class TestStoredFiles:
    """tests/stored holds files as each format version wrote them. They are never written again."""

    FOLDER = ROOT / "tests/stored/1"

    @pytest.mark.parametrize("ending", ["ttl", "csv"])
    def test_predictions_keep_opening(self, ending):
        found = list(read_predictions(self.FOLDER / f"predictions.{ending}"))
        assert {one.sentence for one in found} == {
            "Vltava → flows through → Czechia",
            "Danube → flows through → Slovakia",
        }
        assert all(one.reasons and one.scorer == "max" for one in found)

    def test_the_evidence_of_format_1_becomes_remarks(self):
        found = read_predictions(self.FOLDER / "calibrated.ttl")
        assert [one.evidence for one in found] == [
            ("composer8 is the composer value of 7 others", "composer8 also links back to film0"),
            ("actor49 is the actor value of 10 others", "actor49 also links back to film20"),
        ]
        assert all(found.rules)

    @pytest.mark.parametrize("ending", ["ttl", "csv"])
    def test_predictions_of_format_2_keep_opening(self, ending):
        (answer,) = read_predictions(ROOT / f"tests/stored/2/quoted.{ending}")
        assert (answer.reasons[0].mention, answer.rule) == ("Ann Aa", "")
        tied = read_predictions(ROOT / f"tests/stored/2/tied.{ending}")
        assert [(one.subject_label, one.predicate_label) for one in tied if one.tie] == [
            ("adult0", "child"),
            ("kid0", "parent"),
        ]
        assert [one.sentence for one in tied if one.repair] == ["kid1 → parent → adult1"]

    @pytest.mark.parametrize("ending", ["ttl", "tsv"])
    def test_rules_keep_opening(self, ending):
        result = sparqlmine.verify(self.FOLDER / f"rules.{ending}", CITIES)
        assert (len(result.rules), result.differences, result.unstated) == (2, [], 0)

    def test_verdicts_keep_opening_and_growing(self, tmp_path):
        (path := tmp_path / "v.ttl").write_bytes(
            (self.FOLDER / "predictions.verdicts.ttl").read_bytes()
        )
        record(path, {("a:Rhine", "a:p", "a:o"): "unsure"})
        history = VerdictHistory([path])
        assert {
            (claim.subject.rpartition("/")[2], own.words, own.decisive.reviewer)
            for claim, own in history.standing.items()
        } == {
            ("Vltava", "accepted", "curator"),
            ("Danube", "rejected by rule", "curator"),
            ("a:Rhine", "unsure", "me"),
        }
        assert [sample[1:3] for sample in history.samples] == [(2, 1)]

    def test_a_sheet_keeps_its_verdicts_and_revives_no_old_one(self, tmp_path):
        (sheet := tmp_path / "p.csv").write_bytes((self.FOLDER / "predictions.csv").read_bytes())
        a, b = fill_in(sheet, ["yes", "yes"])
        assert sparqlmine.export(sheet, tmp_path / "a.nt").count == 2
        for outcome in ("accepted", "rejected"):
            record(path := tmp_path / "p.verdicts.ttl", {a: outcome})
        assert on_disk(path, sheet) == {a: "rejected", b: "accepted"}

    def test_verdicts_and_sheets_of_format_2_keep_opening(self, tmp_path):
        folder = ROOT / "tests/stored/2"
        assert list(on_disk(folder / "findings.verdicts.ttl").values()) == ["accepted"] * 4
        in_sheet = {claim.kind: words for claim, words in on_disk(folder / "sheet.csv").items()}
        assert in_sheet == {"duplicate": "accepted", "wrong": "rejected", "missing": "accepted"}
        options = {"verdicts": folder / "findings.verdicts.ttl", "graph": "default"}
        assert sparqlmine.export(folder / "findings.ttl", tmp_path / "a.ru", **options).count == 1
        assert (tmp_path / "a.ru").read_text().startswith(f"DELETE DATA {{\n<{EX}Bonn> <{EX}code>")

    @pytest.mark.parametrize("name", ["findings.ttl", "sheet.csv"])
    def test_the_edits_and_verdicts_of_format_3_keep_opening(self, tmp_path, name):
        folder = ROOT / "tests/stored/3"
        verdicts = folder / "findings.verdicts.ttl"
        assert list(on_disk(verdicts).values()) == ["accepted"] * 4
        sparqlmine.export(folder / name, tmp_path / "a.ru", verdicts=verdicts)
        update = (tmp_path / "a.ru").read_text("utf-8")
        assert f'DELETE DATA {{\n<{EX}Bonn> <{EX}code> "DEB0N"' in update
        assert f"INSERT DATA {{\n<{EX}Cracow> <http://www.w3.org/2002/07/owl#sameAs>" in update
        predictions = list(read_predictions(folder / "predictions.ttl"))
        assert predictions
        assert all(one.edit.inserts[0].triple == one.triple for one in predictions)

    def test_a_later_format_asks_for_an_upgrade(self, tmp_path):
        text = (self.FOLDER / "predictions.ttl").read_text("utf-8")
        (tmp_path / "later.ttl").write_text(
            text.replace("formatVersion 1", "formatVersion 99"), "utf-8"
        )
        with pytest.raises(SparqlmineError, match="Upgrade"):
            list(read_predictions(tmp_path / "later.ttl"))
