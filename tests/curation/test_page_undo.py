"""The page's undo belongs to one reviewer and goes by fact. A later verdict always holds."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import sparqlmine
from sparqlmine.curation.page.desk import GROUP_SAMPLE
from sparqlmine.formats.verdicts.file import beside
from tests.support.evidence import families, source
from tests.support.graphs import EX, TYPE
from tests.support.page import reviewed, sheet_of, shows, undo
from tests.support.servers import free_port
from tests.support.verdicts import on_disk


def same_tab(page, path, reviewer="me"):
    """Stop the page's server, and start another on its port."""
    page.server.close()
    port = urlsplit(page.server.url).port
    return sparqlmine.review(path, browser=False, reviewer=reviewer, port=port)


@pytest.fixture
def repairs(tmp_path):
    lines = [f"ex:a{n} ex:child ex:k{n} ." for n in range(200)]
    lines += [f"ex:k{n} ex:parent ex:a{n} ." for n in range(30, 200)]
    rules = ["?x ex:child ?y => ?y ex:parent ?x"]
    sparqlmine.predict(source(tmp_path, lines), rules=rules, scorer="max").save(tmp_path / "p.ttl")
    return tmp_path / "p.ttl"


def test_after_a_rerun_the_undo_names_the_card_that_it_withdraws(review, tmp_path):
    page = review(path := sheet_of(tmp_path, [(f"s{n}", "p", "x") for n in range(3)]))
    page.press("a")
    reviewed(page, 1)
    header, *rows = path.read_text().replace("0.9,", "0.1,").splitlines()
    path.write_text("\n".join([header, *rows[::-1]]))
    with same_tab(page, path) as server:
        page.goto(server.url)
        undo(page, "s0")
        expect(page.locator("#card h2")).to_have_text("s0 → p → x")
    assert not on_disk(beside(path))


def test_undoing_a_repeated_verdict_leaves_the_first(review, predictions, found):
    page = review(predictions)
    page.press("a", "k", "a")
    undo(page)
    assert on_disk(beside(predictions)) == {found[0].triple: "accepted"}


def test_a_second_reviewer_in_the_same_tab_has_nothing_to_undo(review, predictions, found):
    page = review(predictions, "Ada")
    page.press("a")
    reviewed(page, 1)
    with same_tab(page, predictions, "Bob") as server:
        page.goto(server.url)
        undo(page, "Nothing to undo")
    assert on_disk(beside(predictions)) == {found[0].triple: "accepted"}


def test_a_group_is_accepted_after_its_sample_and_undone_as_a_whole(review, repairs):
    page = review(repairs)
    page.click("text=Read a sample")
    expect(page.locator("#group")).to_contain_text(f"{GROUP_SAMPLE} to go")
    page.press(*"a" * (GROUP_SAMPLE - 1), "r")
    expect(page.locator("#group")).to_contain_text("one by one")
    undo(page)
    page.press("a")
    page.reload()
    page.click("text=Accept the other 10")
    reviewed(page, 30)
    assert list(on_disk(beside(repairs)).values()).count("accepted as a group") == 10
    undo(page, "Undone: 10 accepted as a group")
    assert list(on_disk(beside(repairs)).values()) == ["accepted"] * GROUP_SAMPLE


def test_all_relations_have_no_sample_and_no_offer(review, repairs):
    page = review(repairs)
    page.click("text=Read a sample")
    page.select_option("[name=relation]", "")
    expect(page.locator("#group")).to_contain_text("one relation at a time")
    assert page.locator("#group button").count() == 0


def test_a_verdict_that_arrives_late_does_not_replace_a_later_one(review, predictions, found):
    first = review(predictions)
    first.server.close()
    first.press_at_once("a")
    expect(first.locator("#error")).to_contain_text("Not saved yet: 1")
    first.hasty.close()
    second = review(predictions, port=free_port())
    shows(second, found[0])
    second.press("r")
    reviewed(second, 1)
    again = review(predictions, port=urlsplit(first.server.url).port)
    expect(again.locator("#status")).to_contain_text("A later verdict of yours holds")
    assert on_disk(beside(predictions)) == {found[0].triple: "rejected"}


@pytest.mark.parametrize("concedes", ["Ada", "Bob"])
def test_either_reviewer_can_concede_on_a_premise(review, tmp_path, concedes):
    families(tmp_path).save(path := tmp_path / "p.ttl")
    ada, bob = review(path, "Ada"), review(path, "Bob")
    ada.click("text=Mark as wrong")
    bob.click("text=It is right after all")
    for page in (ada, bob):
        expect(page.locator("#card .disputed")).to_be_visible()
    if concedes == "Ada":
        ada.click("text=It is right after all")
    else:
        bob.click("text=Mark as wrong")
    ((premise, outcome),) = on_disk(beside(path)).items()
    assert premise.predicate == EX + "raised"
    assert outcome == {"Ada": "rejected", "Bob": "accepted"}[concedes]


def test_the_types_of_one_class_are_a_group(review, tmp_path):
    rows = [f"{EX}s{n},{TYPE},{EX}{'Film' if n < 30 else 'Town'},0.9" for n in range(55)]
    (path := tmp_path / "types.csv").write_text(
        "\n".join(["subject,predicate,object,confidence", *rows])
    )
    page = review(path)
    page.click("text=Read a sample")
    page.press(*"a" * GROUP_SAMPLE)
    page.click("text=Accept the other 10")
    reviewed(page, 30)
    assert {fact[2] for fact in on_disk(beside(path))} == {EX + "Film"}


def test_a_new_list_offers_the_cards_that_teach_most(review, predictions):
    page = review(predictions)
    page.click("text=Start with the cards that teach most")
    expect(page.locator("[name=order]")).to_have_value("teach")
    expect(page.locator("#teach-first")).to_be_hidden()
