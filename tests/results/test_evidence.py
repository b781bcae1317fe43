"""What a prediction says of itself: its rule's cases, its quotation, its ties and its literals."""

import csv
import json

import pyshacl
import pytest
import rdflib
from pyoxigraph import Store

import sparqlmine
from sparqlmine.curation.history import VerdictHistory
from sparqlmine.curation.page.desk import Desk
from sparqlmine.formats.predictions.reading import read_predictions
from sparqlmine.formats.predictions.table import as_row
from sparqlmine.formats.verdicts.file import beside
from sparqlmine.results.remarks import Quotation
from sparqlmine.results.wording import Wording
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope
from tests.support.evidence import QUOTED, described_books, families, source
from tests.support.graphs import CITIES, EX, ROOT
from tests.support.in_process import run
from tests.support.verdicts import on_disk

pytestmark = pytest.mark.filterwarnings("ignore:Dataset.default_context")  # pySHACL uses it
ENGINES = pytest.mark.parametrize("engine", ["index", "sparql"])


def saved(found, folder):
    """Saves both formats, and checks that they conform and read back as they were."""
    for name in ("p.ttl", "p.csv"):
        found.save(folder / name)
        assert list(map(as_row, read_predictions(folder / name))) == list(map(as_row, found))
    conforms, _, report = pyshacl.validate(
        found.to_rdflib(), shacl_graph=str(ROOT / "ontology/shapes.ttl")
    )
    assert conforms, report
    return folder / "p.ttl", folder / "p.csv"


def local(fact):
    return " ".join(term.removeprefix(EX) for term in fact)


@ENGINES
def test_a_reason_counts_the_cases_that_lack_the_head(tmp_path, engine):
    lines = [f"ex:a{n} ex:visited ex:c{n} ." for n in range(10)]
    lines += [f"ex:a{n} ex:livesIn ex:c{n} ." for n in range(3)]
    rule = "?x ex:visited ?y => ?x ex:livesIn ?y"
    found = sparqlmine.predict(source(tmp_path, lines), rules=[rule], scorer="max", engine=engine)
    for path in saved(found, tmp_path):
        (reason,) = sparqlmine.explain(path, "ex:a5")[0].reasons
        assert reason.text.endswith(
            "holds in 3 of the 3 cases that the graph can check; "
            "in 7 more, the graph has no value to compare)"
        )
    found.rules.save(tmp_path / "rules.ttl")
    cited = set(found.to_rdflib().objects(None, rdflib.PROV.wasDerivedFrom))
    assert cited < set(rdflib.Graph().parse(tmp_path / "rules.ttl").subjects())


def test_a_quotation_is_the_first_reason_everywhere(tmp_path):
    found = sparqlmine.predict(described_books(tmp_path), min_confidence=0.3)
    for path in saved(found, tmp_path):
        (one,) = sparqlmine.explain(path, "ex:book0", "ex:writer0")
        assert f"\n  because the text about Book 0 says: “{QUOTED}”\n" in str(one)
        assert (one.reasons[0].mention, one.rule) == ("Ann Aa", "")
        assert any("is the author value of" in remark for remark in one.evidence)


def test_a_long_sentence_is_shortened_around_its_mention():
    long = Quotation(EX + "a", "first " + "word " * 500, "The\nName", ",\x1b and" * 500 + " last.")
    text = Wording({}, Names(), Scope()).quotation_reason(long).text
    assert text.startswith("the text about a says: “… word word")
    assert "word [[The Name]], and, and" in text
    assert text.endswith(" …”")
    assert len(text) < 400


def test_an_answer_keeps_its_share_and_the_keys_of_its_json(tmp_path):
    found = sparqlmine.predict(CITIES, subject="ex:Linz", relation="ex:river")
    best = next(iter(found))
    assert f"share {best.share:.2f}" in str(best)
    printed = run("explain", saved(found, tmp_path)[0], "ex:Linz", "--json").stdout
    first = json.loads(printed)["predictions"][0]
    assert (first["share"], first["known_values"], first["known_iris"]) == (best.share, "", [])
    assert first["reasons"] == list(map(str, best.reasons)) != []


@ENGINES
def test_inverses_are_tied_and_repairs_are_marked(tmp_path, engine):
    found = families(tmp_path, engine=engine)
    by_fact = {local(one.triple): one for one in found}
    assert {fact for fact, one in by_fact.items() if one.repair} == {"kid1 parent adult1"}
    assert found.repairs == 1
    assert found.strongest(len(found)) == [one for one in found if not one.repair]
    assert "already states adult1 → child → kid1" in str(by_fact["kid1 parent adult1"])
    first, second = by_fact["adult0 child kid0"], by_fact["kid0 parent adult0"]
    assert [one for one in found if one.tie] == [first, second]
    assert first.tie == second.tie
    assert "same as the prediction kid0 → parent → adult0" in str(first)
    assert "kid0 knows adult0" in by_fact  # a parent is known, but most who are known are not one
    saved(found, tmp_path)


def test_the_ontology_ties_relations_with_too_few_facts_to_show_it(tmp_path):
    lines = ["ex:a ex:met ex:b ; ex:knows ex:b . ex:c ex:met ex:d ."]
    rules = ["?x ex:met ?y => ?x ex:knows ?y", "?y ex:met ?x => ?x ex:knows ?y"]

    def ties(*axioms):
        graph = source(tmp_path, [*lines, *axioms])
        found = sparqlmine.predict(graph, rules=rules, scorer="max", min_confidence=0)
        return {local(one.triple) for one in found if one.tie}

    assert ties() == set()
    assert ties("ex:knows a owl:SymmetricProperty .") == {"c knows d", "d knows c"}


@ENGINES
def test_a_literal_is_a_known_value(tmp_path, engine):
    lines = [f"ex:a{n} ex:shot ex:p{n} ." for n in range(3)]
    lines.append('ex:a0 ex:director ex:p0 . ex:a1 ex:director "Jo \\"J\\" Doe"@en .')
    options = {"rules": ["?x ex:shot ?y => ?x ex:director ?y"], "scorer": "max", "engine": engine}
    graph = source(tmp_path, lines)
    for path in saved(sparqlmine.predict(graph, **options), tmp_path):
        assert str(sparqlmine.explain(path, "ex:a1")[0]).endswith('→ Jo "J" Doe')
    (missing,) = sparqlmine.predict(graph, only_missing=True, **options)
    assert missing.subject == EX + "a2"


LITERALS = [
    '"m"',
    '"a # b & \\"c\\" => d,\\te"@en',
    '"1"^^<http://www.w3.org/2001/XMLSchema#integer>',
]


@pytest.mark.parametrize("literal", LITERALS)
def test_a_predicted_literal_is_judged_exported_and_written_back(tmp_path, literal):
    lines = [f"ex:a{n} ex:code {literal} ." for n in range(30)]
    lines += [f"ex:a{n} ex:grade {literal} ; ex:near ex:a0 ." for n in range(1, 30)]
    graph, rules = source(tmp_path, lines), tmp_path / "own.rules"
    rules.write_text(f"?x ex:code {literal} => ?x ex:grade {literal} # a comment\n")
    found = sparqlmine.predict(graph, rules=rules, scorer="max")
    (fact,) = (one.triple for one in found)
    assert fact == (EX + "a0", EX + "grade", literal)
    turtle, sheet = saved(found, tmp_path)
    assert read_predictions(turtle)[0].reasons[0].facts == ((EX + "a0", EX + "code", literal),)
    for name in ("r.tsv", "r.ttl"):
        found.rules.save(tmp_path / name)
        assert list(sparqlmine.verify(tmp_path / name, graph).rules) == list(found.rules)

    with sheet.open(encoding="utf-8-sig", newline="") as text:
        header, row = csv.reader(text)
    with (tabs := tmp_path / "filled.txt").open("w", encoding="utf-8", newline="") as text:
        csv.writer(text, delimiter="\t").writerows([header, [*row[:-1], "yes"]])
    assert list(on_disk(tabs)) == [fact]

    desk = Desk(read_predictions(sheet), VerdictHistory([], beside(turtle)), "me")
    (card,) = desk.cards([0])["cards"]
    assert card["object_page"] is None
    desk.judge(card["claim"], "accepted")
    assert sparqlmine.explain(turtle, "a0", literal)[0].triple == fact
    sparqlmine.export(turtle, tmp_path / "facts.ttl", accepted=True)
    sparqlmine.export(turtle, tmp_path / "facts.ru", graph="default")
    later = tmp_path / "later.ttl"
    for added, confirmed in (("", 0), (f"ex:a0 ex:grade {literal} .", 1)):
        later.write_text(f"{graph.read_text('utf-8')} ex:a0 ex:knows ex:a1 . {added}", "utf-8")
        assert sparqlmine.evaluate_release(turtle, later).confirmed.right == confirmed
    loaded, updated, written = Store(), Store(), Store()
    loaded.load(path=tmp_path / "facts.ttl")
    updated.update((tmp_path / "facts.ru").read_text())
    found.write_back(written)
    for store in (loaded, updated):
        assert [str(quad.object) for quad in store] == [literal]
    assert written.query(f"ASK {{ GRAPH ?g {{ ?p <{rdflib.RDF.object}> {literal} }} }}")


def test_a_text_s_own_brackets_do_not_look_like_a_mention():
    quotation = Quotation(EX + "a", "As [[1]] says, ", "Bo", " wrote it.")
    text = Wording({}, Names(), Scope()).quotation_reason(quotation).text
    assert "As [ [1] ] says, [[Bo]] wrote" in text
