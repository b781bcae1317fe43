"""The files of AMIE and AnyBURL."""

import pytest

import sparqlmine
from tests.support.in_process import run

FACTS = "ann\tspouse(s)\tbob\nbob\tchild\tcy\nann\tchild\tcy\neve\tspouse(s)\tbob\nann\tborn\tParis,_Texas\neve\tborn\tParis,_Texas\n"
AMIE = """Loading files...
Using HeadCoverage as pruning metric with minimum threshold 0.01
Rule\tHead Coverage\tStandard Confidence\tPca Confidence\tSupport\tBody Size\tPca Body Size\tFunctional Variable
?f  child  ?b  ?a  spouse(s)  ?f   => ?a  child  ?b\t0,500000\t-1,000000\t1,000000\t1\t-1\t1\t-1
?a  born  Paris,_Texas   => ?a  child  cy\t0,5\t0,5\t1,0\t1\t2\t1\t-1
?a  born  Paris,_Texas  bob  child  ?b   => ?a  child  ?b\t0,5\t0,5\t1,0\t1\t2\t1\t-1
?a  born  ?b   => ?a  child  ?a\t0,5\t0,5\t1,0\t1\t2\t1\t-1
Mining done in 0,01 s
4 rules mined.
"""
ANYBURL = """2\t1\t0.5\tchild(X,Y) <= spouse(s)(X,A), child(A,Y)
2\t1\t0.5\tchild(X,cy) <= born(X,Paris,_Texas)
1\t1\t1.0\tborn(X,Paris,_Texas) <= child(X,A), child(B,A), spouse(s)(C,B)
3\t2\t0.6\tchild(X,cy) <=
"""
DATALOG = """Loading files...
Rule\tHead Coverage\tStandard Confidence\tPca Confidence\tSupport\tBody Size\tPca Body Size\tFunctional Variable
child(?a,?b) <= child(?f,?b), spouse(s)(?a,?f)\t0.500000\t0.500000\t1.000000\t1\t2\t1\t-1
born(?a,Paris,_Texas) => child(?a,cy)\t0.500000\t0.500000\t1.000000\t1\t2\t1\t-1
born(?a,Paris,_Texas) child(bob,?b) => child(?a,?b)\t0.500000\t0.500000\t1.000000\t1\t2\t1\t-1
Mining done in 0.01 s
"""
AMIE_AS_ANYBURL = "1\t1\t1.000000\tchild(X,Y) <= child(A,Y), spouse(s)(X,A)\n"


@pytest.fixture
def facts(tmp_path):
    (path := tmp_path / "facts.tsv").write_text(FACTS)
    return path


@pytest.mark.parametrize(("text", "count"), [(AMIE, 3), (ANYBURL, 3)], ids=["amie", "anyburl"])
def test_their_rules_are_verified_applied_and_exported(facts, text, count):
    (rules := facts.with_name("rules.txt")).write_text(text)
    checked = sparqlmine.verify(rules, facts)
    assert (len(checked.rules), checked.differences, checked.unstated) == (count, [], 0)
    assert "1 of the rules were skipped" in checked.rules.summary.notes[0]
    found = sparqlmine.predict(facts, rules=rules, scorer="max")
    assert [one.sentence for one in found.explanations()] == ["eve → child → cy"]
    assert sparqlmine.export(rules, facts.with_name("rules.rq")).count == count
    rules.write_text(text.replace("1\t2\t1", "2\t2\t1").replace("2\t1\t0.5", "2\t2\t1"))
    assert sparqlmine.verify(rules, facts).differences


def test_chains_are_written_as_anyburl_writes_them(facts):
    (rules := facts.with_name("rules.txt")).write_text(ANYBURL)
    sparqlmine.export(rules, written := facts.with_name("rules.anyburl"))
    assert written.read_text().splitlines() == ANYBURL.splitlines()[:3]
    run("mine", facts, "--min-head-size", 1, "--min-support", 1, "--constants", "-o", written)
    assert set(ANYBURL.splitlines()[:2]) <= set(written.read_text().splitlines())


def test_written_counts_are_those_of_the_rule_as_anyburl_means_it(facts):
    """With x = y allowed, as in AMIE, the body would hold for nine pairs."""
    facts.write_text("a\tin\tg\nb\tin\tg\nc\tin\tg\na\tknows\tb\nb\tknows\tc\n")
    sparqlmine.mine(facts, min_head_size=1).save(written := facts.with_name("rules.anyburl"))
    assert f"6\t2\t{2 / 6}\tknows(X,Y) <= in(X,A), in(Y,A)\n" in written.read_text()
    assert not sparqlmine.verify(written, facts).differences


def test_amies_datalog_gives_the_rules_of_its_default_format(facts):
    (default := facts.with_name("default.txt")).write_text(AMIE)
    (datalog := facts.with_name("datalog.txt")).write_text(DATALOG)
    checked = sparqlmine.verify(datalog, facts)
    assert list(checked.rules) == list(sparqlmine.verify(default, facts).rules)
    assert (checked.differences, checked.unstated) == ([], 0)


@pytest.mark.parametrize("log", ["", "Loading files...\n", "Starting the mining phase... "])
def test_amie_puts_the_pca_body_size_where_anyburl_has_the_body_size(facts, log):
    (rules := facts.with_name("rules.txt")).write_text(log + AMIE_AS_ANYBURL)
    checked = sparqlmine.verify(rules, facts)
    assert (checked.differences, checked.unstated) == ([], 0)
    assert (checked.rules[0].pca_body_size, checked.rules[0].rule.unequal) == (1, ())


@pytest.mark.parametrize("town", ["New York", "A & B", "<Category:Rome>", "=>", '"a b"@en'])
def test_amies_constants_are_read_as_the_table_has_them(facts, town):
    facts.write_text(FACTS.replace("Paris,_Texas", town).replace("born", "born in"))
    text = AMIE.replace("Paris,_Texas", town).replace("born", "born in")
    (rules := facts.with_name("rules.txt")).write_text(text)
    checked = sparqlmine.verify(rules, facts)
    assert (len(checked.rules), checked.differences) == (3, [])


def test_amies_rules_with_a_variable_for_a_literal_are_skipped(facts):
    facts.write_text(FACTS.replace("Paris,_Texas", '"Paris"'))
    joined = "?a  born  ?f  ?b  born  ?f   => ?a  child  ?b\t0,5\t0,5\t1,0\t1\t2\t1\t-1\n"
    (rules := facts.with_name("rules.txt")).write_text(
        AMIE.replace("Paris,_Texas", '"Paris"') + joined
    )
    checked = sparqlmine.verify(rules, facts)
    assert (len(checked.rules), checked.differences) == (3, [])
    assert "2 of the rules were skipped" in checked.rules.summary.notes[0]


def test_amies_header_may_share_a_line_with_its_log(facts):
    glued = AMIE.replace("Rule\t", "Starting the mining phase... Rule\t")
    (rules := facts.with_name("rules.txt")).write_text(
        glued.replace("\n?f", "\nUsing 1 threads\n?f")
    )
    assert len(sparqlmine.verify(rules, facts).rules) == 3
