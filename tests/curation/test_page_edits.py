"""The page shows what accepting a card does, and lets the curator choose or type another edit."""

import pytest
from playwright.sync_api import expect

import sparqlmine
from sparqlmine.terms.names import XSD
from tests.auditing.generated import with_faults, written
from tests.support.page import matches, reviewed
from tests.support.updating import exported


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return sparqlmine.audit(written(tmp_path_factory.mktemp("audit") / "g.ttl", with_faults()))


@pytest.fixture
def cards(findings, tmp_path):
    findings.save(tmp_path / "f.ttl")
    return tmp_path / "f.ttl"


def search(page, text):
    page.fill("[name=search]", text)
    page.press("Escape")


@pytest.mark.parametrize(("keys", "is_mended"), [("a", True), ("2a", False)])
def test_a_fault_is_mended_unless_the_curator_chooses_to_delete(review, cards, keys, is_mended):
    page = review(cards)
    search(page, "permanant")
    expect(page.locator("#edits .chosen .delete")).to_contain_text("permanant")
    expect(page.locator("#edits .chosen .insert")).to_contain_text("permanent")
    page.press(*keys)
    reviewed(page, 1)
    update, _ = exported(cards)
    assert '"permanant"' in update
    assert ('"permanent"' in update) == is_mended


def test_a_typed_value_is_checked_while_its_card_is_in_front(review, cards):
    page = review(cards)
    search(page, "1970-02-30")
    page.press("e", *"soon", "Enter")
    expect(page.locator("#error")).to_contain_text("'soon' is no valid xsd:date")
    reviewed(page, 0)
    page.press("e", *"1970-02-28", "Enter")
    reviewed(page, 1)
    assert f'"1970-02-28"^^<{XSD}date>' in exported(cards)[0].partition("INSERT")[2]


def test_a_blank_node_is_named_by_what_it_holds_and_a_constraint_in_words(review, cards):
    page = review(cards)
    search(page, "Contract")
    expect(page.locator("#card h2")).to_contain_text("until 1989")
    assert "?" not in page.inner_text("#card")


def test_the_count_follows_the_verdicts_and_the_status_shows_on_a_tablet(review, cards, findings):
    page = review(cards)
    page.set_viewport_size({"width": 820, "height": 700})
    page.press("r")
    matches(page, len(findings) - 1)
    expect(page.locator("#status")).to_be_in_viewport(ratio=1)
    expect(page.locator("#status")).to_have_text("Saved: rejected")


def test_search_finds_a_pasted_row_and_tells_of_hidden_matches(review, cards, findings):
    page, wrong = review(cards), next(one for one in findings if one.kind == "wrong")
    page.select_option("[name=kind]", "duplicate")
    search(page, "\t".join([*wrong.triple, "wrong", "0.9"]))
    matches(page, 0)
    page.click("text=Show 1 more that the filters hide")
    expect(page.locator("#card h2")).to_have_text(" → ".join(wrong.labels))
