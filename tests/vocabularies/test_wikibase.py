"""A Wikibase is understood on any host."""

import pytest

import sparqlmine
from tests.support.turtle import brief, turtle
from tests.support.verdicts import fill_in

LABELS = {"P1": "instance of", "P2": "born in", "P3": "country", "P4": "citizen of"}
LABELS |= {"P5": "born", "P6": "died"}
RULE = "?x wdt:P2 ?z & ?z wdt:P3 ?y => ?x wdt:P4 ?y"


def claim(item, prop, value, rank="Normal"):
    node = f"wds:{item}-{prop}"
    line = f"wd:{item} p:{prop} {node} . {node} ps:{prop} {value} ; wikibase:rank wikibase:{rank}Rank ."
    return line + f" wd:{item} wdt:{prop} {value} ." * (rank == "Normal")


def date(item, prop, year, precision=11):
    value = f'"{year}-01-01T00:00:00Z"^^xsd:dateTime'
    node = f"wdv:{item}-{prop}"
    in_full = f"{node} wikibase:timeValue {value} ; wikibase:timePrecision {precision} ."
    return f"{claim(item, prop, value)} wds:{item}-{prop} psv:{prop} {node} . {in_full}"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Of the people Q1000 to Q1003, only the first simply lacks a citizenship."""
    host = "https://base.example.org"
    spaces = {"wd": "entity/", "wds": "entity/statement/", "wdv": "value/", "p": "prop/"}
    spaces |= {"wdt": "prop/direct/", "wdno": "prop/novalue/"}
    spaces |= {"ps": "prop/statement/", "psv": "prop/statement/value/"}
    lines = [f"@prefix {name}: <{host}/{end}> ." for name, end in spaces.items()]
    lines += [
        f'wd:{p} rdfs:label "{label}"@en ; wikibase:directClaim wdt:{p} .'
        for p, label in LABELS.items()
    ]
    lines += [claim(f"Q{100 + n}", "P3", f"wd:Q{10 + n % 5}") for n in range(20)]
    for n in range(200):
        person = f"Q{1000 + n}"
        lines += [claim(person, "P1", "wd:Q5"), claim(person, "P2", f"wd:Q{100 + n % 20}")]
        lines += [claim(person, "P4", f"wd:Q{10 + n % 5}")] * (n > 3)
        born = {10: (1800, 7), 11: (1800, 11)}.get(n, (1700 + n, 11))
        lines += [date(person, "P5", *born), date(person, "P6", 1760 + n + n % 7)]
    lines += ["wd:Q1001 a wdno:P4 .", claim("Q1002", "P4", f"<{host}/.well-known/genid/1f>")]
    lines.append(claim("Q1003", "P4", "wd:Q13", "Deprecated"))
    return turtle(tmp_path_factory.mktemp("base"), lines)


def test_statement_nodes_make_no_rules(base):
    rules = sparqlmine.mine(base)
    assert RULE in map(rules.text, rules)
    relations = {atom.predicate for one in rules for atom in (one.rule.head, *one.rule.body)}
    assert all("/prop/direct/" in relation for relation in relations)


def test_only_a_true_gap_gets_a_value_which_quickstatements_can_add(base, tmp_path):
    found = sparqlmine.predict(base, rules=[RULE], scorer="max", only_missing=True)
    assert brief(found) == {("Q1000", "P4", "Q10")}
    found.save(sheet := tmp_path / "p.csv")
    fill_in(sheet, ["accept"])
    sparqlmine.export(sheet, tmp_path / "changes.qs")
    assert (tmp_path / "changes.qs").read_text().split() == ["Q1000", "P4", "Q10"]


def test_a_century_is_not_after_a_death_and_an_unknown_value_is_no_gap(base):
    doubted = {subject for subject, _, _ in brief(sparqlmine.audit(base))}
    assert {"Q1000", "Q1011"} <= doubted
    assert not doubted & {"Q1001", "Q1002", "Q1010"}


def test_the_dates_of_a_kgtk_table_are_read(tmp_path):
    rows = ["node1\tlabel\tnode2"]
    for n in range(60):
        born = (
            "^2000-01-01T00:00:00Z/7"
            if n == 3
            else f"^{1990 if n == 4 else 1900 + n}-02-03T00:00:00Z/11"
        )
        rows += [
            f"Q{n}\tP569\t{born}",
            f"Q{n}\tP570\t^{1930 + n}-00-00T00:00:00Z/9",
            f"Q{n}\tP31\tQ500",
        ]
    (table := tmp_path / "claims.tsv").write_text("\n".join(rows))
    found = sparqlmine.audit(table)
    assert {one.subject for one in found if "is after" in one.reasons[0].text} == {"Q4"}
