"""The page in Chromium, used as a curator does."""

import json
import re
import threading
import time
import urllib.request
from contextlib import closing
from http.client import HTTPConnection
from urllib.error import HTTPError
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import sparqlmine
from sparqlmine.curation.page.card_view import page_of
from sparqlmine.curation.page.desk import Desk
from sparqlmine.formats.verdicts.file import beside
from tests.support.evidence import described_books, families
from tests.support.findings import faults
from tests.support.graphs import EX
from tests.support.page import matches, reviewed, sheet_of, shows, undo
from tests.support.verdicts import on_disk, record


def test_undo_shows_its_fact_even_outside_the_filter(review, predictions, found):
    page = review(predictions)
    page.press_at_once(*"aru")
    reviewed(page, 3)
    page.select_option("[name=verdict]", "accepted")
    matches(page, 1)
    undo(page)
    shows(page, found[2])
    assert on_disk(beside(predictions)) == {
        found[0].triple: "accepted",
        found[1].triple: "rejected",
    }


def test_a_second_reviewer_sees_the_first_and_can_only_dispute(review, predictions, found):
    ada, bob = review(predictions, "Ada"), review(predictions, "Bob")
    ada.press(*"aaaaa")
    reviewed(bob, 5)
    expect(bob.locator("#verdicts")).to_contain_text("accepted by Ada")
    bob.press("r")
    expect(bob.locator("#error")).to_contain_text("now disputed")
    shows(bob, found[5])
    assert list(on_disk(beside(predictions)).values()).count("disputed") == 1


def test_a_stopped_server_stops_the_page_and_a_restart_saves_the_rest(review, predictions, found):
    page = review(predictions)
    page.server.close()
    page.press_at_once("a")
    expect(page.locator("#error")).to_contain_text("Not saved yet: 1")
    page.hasty.keyboard.type("rrr")
    again = review(predictions, port=urlsplit(page.server.url).port)
    reviewed(again, 1)
    expect(page.hasty).to_have_url(re.compile(again.server.url))
    assert on_disk(beside(predictions)) == {found[0].triple: "accepted"}


def test_verdicts_given_while_the_server_hangs_outlive_a_reload(review, predictions, monkeypatch):
    page, reloaded = review(predictions), threading.Event()

    def hang(desk, **verdict):
        reloaded.wait()
        raise sparqlmine.SparqlmineError("The verdict was lost.")

    with monkeypatch.context() as patched:
        patched.setattr(Desk, "judge", hang)
        page.press_at_once(*"ar")
        expect(page.locator("#error")).to_contain_text("Not saved yet: 2")
        page.hasty.keyboard.type("aaa")
        page.hasty.reload()
    reloaded.set()
    page.wait()
    reviewed(page, 2)
    assert sorted(on_disk(beside(predictions)).values()) == ["accepted", "rejected"]


def test_no_verdict_falls_on_a_card_that_was_not_read(review, predictions, found):
    page = review(predictions)
    page.dblclick("#accept")
    page.press("Space")
    page.focus("[name=relation]")
    page.press(*"actor")
    page.press("Escape")
    page.press("v", "/", *"aura")
    expect(page.locator("[name=search]")).to_have_value("aura")
    matches(page, 0)
    assert on_disk(beside(predictions)) == {found[0].triple: "accepted"}


def test_while_a_card_is_on_its_way_a_step_waits_and_a_verdict_is_refused(
    review, predictions, found
):
    page = review(predictions)
    page.press("a", "a")
    page.press_at_once("z", "r", "x", "j", "j")
    page.wait()
    shows(page, found[3])
    expect(page.locator("#confirm")).to_be_hidden()
    assert on_disk(beside(predictions)) == {found[0].triple: "accepted"}


def test_a_slow_answer_to_one_search_leaves_nothing_in_the_next(review, tmp_path, monkeypatch):
    page = review(sheet_of(tmp_path, [(f"name{n}.", "p", "x") for n in range(200)]))
    status = Desk.status
    monkeypatch.setattr(Desk, "status", lambda desk: time.sleep(0.1) or status(desk))
    for text in ("name199.", "name7."):
        page.hasty.fill("[name=search]", text)
    page.wait()
    expect(page.locator("#list .words")).to_have_text(["name7. → p → x"])


def test_a_click_counts_though_a_verdict_of_another_arrives_during_it(review, predictions, found):
    page = review(predictions)
    page.hover("text=Show only these")
    page.mouse.down()
    record(beside(predictions), {found[0].triple: "unsure"}, "Bob")
    expect(page.locator("#review")).to_have_attribute("aria-busy", "true")
    page.mouse.up()
    expect(page.locator("[name=rule]")).to_have_value(found[0].rule)


def test_reload_and_back_keep_the_filters_and_the_place(review, predictions, found):
    page, actors = review(predictions), [one for one in found if one.predicate == EX + "actor"]
    page.select_option("[name=relation]", EX + "actor")
    matches(page, len(actors))
    page.press(*"jj")
    expect(page.hasty).to_have_url(re.compile(f"at={found.index(actors[2])}$"))
    page.reload()
    shows(page, actors[2])
    page.press("v")
    page.go_back()
    shows(page, actors[2])
    page.go_back()
    matches(page, len(found))
    page.hover("#scroller")
    page.mouse.wheel(0, 10**6)
    expect(page.locator("#list li .words").last).to_have_text(found[-1].sentence)


def test_a_rule_is_rejected_in_words_and_taken_back_on_another_day(review, predictions, found):
    page, rule = review(predictions), [one for one in found if one.rule == found[0].rule]
    page.fill("[name=search]", found[0].subject)
    matches(page, sum(found[0].subject in one.triple for one in found))
    page.press("Escape")
    shows(page, found[0])
    page.press("x", "Escape")
    reviewed(page, 0)
    for taken_back in (True, False):
        page.press("x")
        outside = sum(found[0].subject not in one.triple for one in rule)
        expect(page.locator("#question")).to_contain_text(f"{outside} of them lie outside")
        expect(page.locator("#doomed-rule")).to_contain_text("Y is a Person, then X")
        page.press("Enter")
        expect(page.locator("#status")).to_contain_text(f"{len(rule)} rejected")
        if taken_back:
            undo(page)
            reviewed(page, 0)
    later = review(predictions)
    reviewed(later, len(rule))
    later.press("v")
    later.click("text=Take back")
    reviewed(later, 0)


def test_search_puts_exact_names_first_and_folds_letters(review, tmp_path):
    names = ["Grand Hotel", "Random", "Ran (film)", "Ran", "Søren Wałęsa", "Ocean\u2019s Eleven"]
    page = review(sheet_of(tmp_path, [(name, "p", "x") for name in names]))
    for text, places in [
        ("ran", [3, 2, 1, 0]),
        ("soren walesa", [4]),
        ("ocean's", [5]),
        (f"<{EX}s1>", [1]),
    ]:
        page.fill("[name=search]", text)
        expect(page.locator("#list .words")).to_have_text([f"{names[n]} → p → x" for n in places])


def test_every_figure_of_the_overview_opens_its_list(review, predictions, found):
    record(beside(predictions), {found[0].triple: "accepted", found[9].triple: "rejected"})
    record(beside(predictions), {found[-1].triple: "rejected"}, unread=True)
    page = review(predictions)
    page.press("v")
    figures = page.locator("td:not(:first-child) button")
    assert figures.count() > 5
    for n in range(0, figures.count(), 5):
        number = figures.nth(n).inner_text()
        page.do(figures.nth(n).click)
        matches(page, number)
        page.go_back()
    assert page.locator("img, b").count() == 0  # the labels' markup stays text


def test_verdicts_correct_the_others_and_leave_the_card_in_front(review, tmp_path):
    page = review(sheet_of(tmp_path, [(f"s{n}", "pq"[n >= 20], "x") for n in range(40)]))
    page.press(*"r" * 8)
    reviewed(page, 8)
    expect(page.locator("#card .about")).to_contain_text(re.compile(r"0\.[1-5].*from 0.89"))
    expect(page.locator("#card h2")).to_have_text("s8 → p → x")
    page.select_option("[name=order]", "teach")
    expect(page.locator("#card h2")).to_contain_text("→ q →")
    page.press("v")
    expect(page.locator("table").first.locator("td:first-child")).to_have_text(["q", "p"])


def test_a_sample_is_reviewed_and_evaluated(review, predictions):
    page = review(predictions, sample=8)
    total = int(page.inner_text("#matches").split()[0])
    page.press(*"a" * total)
    reviewed(page, total)
    page.press("v")
    expect(page.locator("#estimate")).to_contain_text("8 of 8 links")
    assert sparqlmine.evaluate_verdicts(predictions).precision_at_3.right == total > 8


def test_ties_premises_and_the_change_set(review, tmp_path):
    families(tmp_path).save(path := tmp_path / "p.ttl")
    page = review(path)
    matches(page, 3)
    page.set_checked("#tied", False)
    page.press("a")
    reviewed(page, 1)
    undo(page)
    page.set_checked("#tied", True)
    page.click("text=Mark as wrong")
    expect(page.locator("#card")).to_contain_text("right after all")
    page.press(*"ar")
    reviewed(page, 3)
    page.click("text=Download the change set")
    expect(page.locator("#changes h2")).to_have_text("2 to add, 1 to delete")
    exports = {
        "changes.ru": {"graph": "default"},
        "undo.ru": {"graph": "default", "undo": True},
        "additions.nt": {"accepted": True},
        "deletions.nt": {"wrong": True},
    }
    for name, options in exports.items():
        with page.expect_download() as download:
            page.click(f"text={name}")
        sparqlmine.export(path, target := tmp_path / name, **options)
        *lines, _checksum = target.read_text().splitlines()
        assert download.value.path().read_text().splitlines() == lines != []


def test_findings_show_their_fault_and_correction(review, tmp_path):
    faults(tmp_path).save(path := tmp_path / "f.ttl")
    page = review(path)
    expect(page.locator("#card")).to_contain_text(re.compile("looks wrong.*19 films.*composer"))
    page.press(*"aaaaa")
    reviewed(page, 5)
    assert {claim.kind for claim in on_disk(beside(path))} == {"wrong", "missing", "duplicate"}


def test_a_mention_is_marked_and_the_rest_of_a_quotation_stays_text(review, tmp_path):
    found = sparqlmine.predict(described_books(tmp_path), min_confidence=0.3)
    for path in (tmp_path / "p.ttl", tmp_path / "p.csv"):
        found.save(path)
        page = review(path)
        expect(page.locator("#card mark")).to_have_text("Ann Aa")
        expect(page.locator("#card")).to_contain_text("a <b>novel</b> written by Ann Aa.")


def test_a_narrow_page_holds_still_and_arabic_keeps_the_claim_s_order(review, tmp_path):
    page = review(
        sheet_of(tmp_path, [("مصر", "عاصمة", "القاهرة"), *[("long " * 90, "p", "x")] * 2])
    )
    page.set_viewport_size({"width": 390, "height": 700})
    subject, value, place = (
        page.locator(one).bounding_box() for one in ("#subject", "#object", "#accept")
    )
    assert subject["x"] < value["x"]
    page.press("a")
    reviewed(page, 1)
    assert page.eval_on_selector("#card", "card => (card.scrollTop = 99, card.scrollTop)") > 0
    page.press("j")
    assert page.eval_on_selector("#card", "card => card.scrollTop") == 0
    assert page.locator("#accept").bounding_box() == place
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.org"}, 400),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_no_write_comes_without_the_secret_or_from_elsewhere(predictions, found, headers, status):
    body = json.dumps({"claim": found[0].claim, "outcome": "accepted"}).encode()

    def refusal(url, extra):
        sent = urllib.request.Request(url, body, {"Content-Type": "application/json"} | extra)
        try:
            urllib.request.urlopen(sent).close()
        except HTTPError as error:
            with error:
                return error.code

    with sparqlmine.review(predictions, browser=False) as server:
        assert refusal(server.url + "api/judge", headers) == status
        assert refusal(f"http://{urlsplit(server.url).netloc}/api/judge", {}) == 403
        assert not beside(predictions).exists()
        assert refusal(server.url + "api/judge", {}) is None
    assert len(on_disk(beside(predictions))) == 1


def test_a_closed_review_takes_no_verdict_on_a_connection_that_was_open(predictions, found):
    body = json.dumps({"claim": found[0].claim, "outcome": "accepted"})
    with sparqlmine.review(predictions, browser=False) as server:
        address = urlsplit(server.url)
        early = HTTPConnection(address.netloc)
        early.connect()
        urllib.request.urlopen(server.url).close()  # connections are accepted in their order
    with closing(early):
        early.request(
            "POST", f"{address.path}api/judge", body, {"Content-Type": "application/json"}
        )
        assert early.getresponse().status == 503
    assert not beside(predictions).exists()


def test_only_web_addresses_become_links():
    assert page_of("http://dbpedia.org/resource/AC/DC") == "https://en.wikipedia.org/wiki/AC/DC"
    assert page_of("http://de.dbpedia.org/resource/Köln") == "https://de.wikipedia.org/wiki/Köln"
    assert page_of("javascript:alert(1)") is page_of("urn:a:b") is None
