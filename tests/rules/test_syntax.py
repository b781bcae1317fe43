import re
from contextlib import suppress
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparqlmine import SparqlmineError
from sparqlmine.rules.rule import Atom, Rule
from sparqlmine.rules.syntax import parse_rule, rule_text
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope

NAMES = Names()


def parse(text):
    return parse_rule(text, NAMES, Scope())


def test_names_of_variables_and_order_of_atoms_do_not_matter():
    one = parse("?b ex:child ?c ∧ ?a ex:spouse ?b ⇒ ?a <http://example.org/child> ?c .")
    assert one == parse("?y ex:spouse ?x & ?x ex:child ?z => ?y ex:child ?z")
    assert rule_text(one, NAMES.short) == "?x ex:spouse ?z & ?z ex:child ?y => ?x ex:child ?y"
    assert one == parse("?a  ex:spouse  ?b  ?b  ex:child  ?c   => ?a  ex:child  ?c")
    assert one != parse("?z ex:spouse ?x & ?z ex:child ?y => ?x ex:child ?y")


def test_a_long_rule_gets_distinct_variables_but_links_and_types_do_not_count():
    assert len(parse("?x h ?z & ?z r ?w & ?y r ?w => ?x h ?y").unequal) == 6
    assert not parse("?x dbo:wikiPageWikiLink ?y & ?x h ?z & ?z r ?y & ?x a C => ?x h ?y").unequal


@settings(max_examples=300)
@given(
    st.one_of(
        st.text(min_size=1),
        st.sampled_from(
            ["?what", "spouse(s)", "born in", "a", "&", "=>", "dbo:x", "#1", "<b>", "Re: x"]
        ),
    )
)
def test_any_name_from_a_table_survives_being_written_and_read(name):
    iri = NAMES.base + quote(name)
    rule = Rule.canonical(Atom("?x", iri, "?y"), [Atom("?y", iri, "?x")])
    assert parse(rule_text(rule, NAMES.short)) == rule


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("?x p ?y", "needs one =>"),
        ("p(x,y) => q(x,y)", "is not a subject, a relation and an object"),
        ("?x p ?z => ?x q ?y", "occurs only once"),
        ("?x p ?y => ?x p ?y", "occurs twice"),
        ("?x p ?x & ?x r ?y => ?x q ?y", "two different ends"),
        ("?x p ?y => ?x q ?x", "two different variables"),
        ("?x p ?z & ?z p ?x & ?y p ?w & ?w p ?y => ?x q ?y", "does not join"),
        ("?x p ?y & ?x != ?q => ?x q ?y", "variable of the rule"),
        ("?x p ?y} => ?x q ?y}", "not a variable"),
        ("?x <http://a/{b}> ?y => ?x q ?y", "not a valid IRI"),
        (" & ".join(f"?x p{n} ?y" for n in range(9)) + " => ?x q ?y", "8 body atoms at most"),
    ],
)
def test_a_bad_rule_says_what_is_wrong(text, problem):
    with pytest.raises(SparqlmineError, match=re.escape(problem)):
        parse(text)


@settings(max_examples=500)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["?x", "?y", "?z", "?w", "p", "a", "!=", "<", "<>", "ex:"]),
            min_size=2,
            max_size=4,
        ),
        max_size=4,
    )
)
def test_any_text_is_a_rule_that_reads_back_or_a_clear_error(parts):
    rule = None
    with suppress(SparqlmineError):
        rule = parse(" & ".join(map(" ".join, parts)) + " => ?x q ?y")
    assert rule is None or parse(rule_text(rule, NAMES.short)) == rule
