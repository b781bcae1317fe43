"""The page in Chromium, by keyboard."""

import json
import shutil
import urllib.request
from urllib.error import HTTPError

import pytest
from playwright.sync_api import expect

import sparqlmine
from sparqlmine.formats.prediction_reading import read_predictions
from sparqlmine.formats.verdicts import beside, read_verdicts
from sparqlmine.review_page.desk import page_of
from tests.support.browser import chromium, reviewing
from tests.support.commands import run
from tests.support.evidence import described_books, families
from tests.support.graphs import EX


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed: apt-get install chromium")
    with chromium() as started:
        yield started


def opened(browser, url):
    page = browser.new_page()
    page.goto(url)
    page.wait_for_selector("#list li")
    return page


def on_disk(predictions):
    return {verdict.fact: verdict.outcome for verdict in read_verdicts(beside(predictions))}


def test_verdicts_and_undo_survive_a_crash(browser, predictions):
    facts = [one.triple for one in read_predictions(predictions)]
    with reviewing(predictions, "--reviewer", "Ada") as url:
        page = opened(browser, url)
        page.keyboard.type("aruazzr")
        expect(page.locator("#status")).to_have_text("Saved: rejected")
        expect(page.locator("#list .state:visible")).to_have_text(
            ["accepted", "rejected", "rejected"]
        )
    assert on_disk(predictions) == dict(
        zip(facts, ["accepted", "rejected", "rejected"], strict=False)
    )
    page.keyboard.press("a")
    expect(page.locator("#error")).to_contain_text("Not saved")
    expect(page.locator("#list .state:visible").last).to_have_text("not saved")
    with reviewing(predictions) as url:
        page = opened(browser, url)
        expect(page.locator("#progress")).to_contain_text(f"3 of {len(facts)} reviewed")
        page.select_option("[name=verdict]", "rejected")
        expect(page.locator("#list li")).to_have_count(2)
    assert {verdict.reviewer for verdict in read_verdicts(beside(predictions))} == {"Ada"}


def test_markup_shows_as_text_and_nothing_comes_from_elsewhere(browser, predictions):
    with reviewing(predictions) as url:
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        expect(page.locator("#card h2")).to_contain_text("<b>bold</b>")
        page.keyboard.press("v")
        expect(page.locator("#overview h2")).to_have_text("No verdicts yet")
        assert page.locator("img, b").count() == 0
        assert all(one.startswith(url) for one in asked)


def test_two_tabs_lose_nothing_of_each_other(browser, predictions):
    facts = [one.triple for one in read_predictions(predictions)]
    with reviewing(predictions) as url:
        first, second = opened(browser, url), opened(browser, url)
        first.keyboard.type("aa")
        expect(first.locator("#list .accepted")).to_have_count(2)
        second.keyboard.type("jru")
        expect(second.locator("#status")).to_have_text("Saved: unsure")
        first.keyboard.press("z")
        expect(first.locator("#list .state:visible")).to_have_text(
            ["accepted", "rejected", "unsure"]
        )
    assert on_disk(predictions) == dict(
        zip(facts, ["accepted", "rejected", "unsure"], strict=False)
    )


def test_filters_and_rejecting_a_rule(browser, predictions):
    found = list(read_predictions(predictions))
    of_rule = {one.triple for one in found[1:] if one.rule == found[1].rule}
    with reviewing(predictions) as url:
        page = opened(browser, url)
        page.keyboard.type("ax")
        expect(page.locator("#question")).to_contain_text(f"the {len(of_rule)} unreviewed")
        page.keyboard.press("Enter")
        expect(page.locator("#status")).to_contain_text(f"{len(of_rule)} rejected")
        assert on_disk(predictions) == {found[0].triple: "accepted"} | dict.fromkeys(
            of_rule, "rejected"
        )
        page.keyboard.press("z")
        expect(page.locator("#status")).to_have_text("Undone")
        assert len(on_disk(predictions)) == 1
        page.select_option("[name=verdict]", "")
        page.select_option("[name=relation]", found[0].predicate)
        page.fill("[name=low]", "0.3")
        page.fill("[name=search]", "=1+1 E")
        wanted = [
            e
            for e in found
            if e.predicate == found[0].predicate and e.confidence >= 0.3 and "=1+1" in e.sentence
        ]
        expect(page.locator("#list .words")).to_have_text([one.sentence for one in wanted])
        assert wanted


def test_a_sample_is_reviewed_past_the_first_page_and_evaluated(browser, predictions):
    assert "--sample" in run("evaluate", "verdicts", predictions, status=1).stderr
    with reviewing(predictions, "--sample", 60) as url:
        page = opened(browser, url)
        total = int(page.inner_text("#matches").split()[0])
        for _ in range(total):
            page.wait_for_selector("#card h2")
            page.keyboard.press("a" if "→ actor →" in page.inner_text("#card h2") else "r")
        expect(page.locator("#progress")).to_contain_text(f"{total} of")
        page.keyboard.press("v")
        expect(page.locator("#estimate")).to_contain_text("60 of 60 links")
    verdicts, report = (
        on_disk(predictions),
        json.loads(run("evaluate", "verdicts", predictions, "--json").stdout),
    )
    best = [
        verdicts[e.triple]
        for e in read_predictions(predictions)
        if e.rank == 1 and e.triple in verdicts
    ]
    assert (report["precision_at_1"]["right"], report["precision_at_1"]["total"]) == (
        best.count("accepted"),
        60,
    )
    assert report["precision_at_3"]["total"] == total > 60


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.org"}, 400),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_no_write_comes_from_another_origin_or_host(predictions, headers, status):
    body = json.dumps(
        {"fact": read_predictions(predictions).facts[0], "outcome": "accepted"}
    ).encode()
    with sparqlmine.review(predictions, browser=False) as server:

        def send(extra):
            request = urllib.request.Request(
                server.url + "api/judge", body, {"Content-Type": "application/json"} | extra
            )
            urllib.request.urlopen(request).close()

        with pytest.raises(HTTPError, match=str(status)):
            send(headers)
        assert not beside(predictions).exists()
        send({})
        assert len(on_disk(predictions)) == 1
        port = int(server.url.strip("/").rpartition(":")[2])
        assert (
            "--port" in run("review", predictions, "--port", port, "--no-browser", status=2).stderr
        )


def test_only_web_addresses_become_links():
    assert page_of("http://dbpedia.org/resource/AC/DC") == "https://en.wikipedia.org/wiki/AC/DC"
    assert page_of("http://de.dbpedia.org/resource/Köln") == "https://de.wikipedia.org/wiki/Köln"
    assert page_of("javascript:alert(1)") is page_of("urn:a:b") is None


def test_one_verdict_covers_tied_facts_and_repairs_are_listed_apart(browser, tmp_path):
    families(tmp_path).save(path := tmp_path / "p.ttl")

    def outcomes():
        return {fact.predicate.removeprefix(EX): own for fact, own in on_disk(path).items()}

    with sparqlmine.review(path, browser=False) as server:
        page = opened(browser, server.url)
        expect(page.locator("#list li")).to_have_count(3)
        page.keyboard.type("ar")
        expect(page.locator("#status")).to_have_text("Saved: rejected")
        assert outcomes() == {"child": "accepted", "parent": "accepted", "knows": "rejected"}
        expect(page.locator("#card")).to_contain_text("last one")
        page.keyboard.type("zz")
        expect(page.locator("#progress")).to_contain_text("0 of 4")
        page.uncheck("#tied")
        page.keyboard.press("u")
        expect(page.locator("#status")).to_have_text("Saved: unsure")
        assert outcomes() == {"child": "unsure"}
        page.select_option("[name=kind]", "repairs")
        expect(page.locator("#list .words")).to_have_text(["kid1 → parent → adult1"])


def test_a_mention_is_marked_and_the_rest_of_a_quotation_stays_text(browser, tmp_path):
    found = sparqlmine.predict(described_books(tmp_path), min_confidence=0.3)
    for path in (tmp_path / "p.ttl", tmp_path / "p.csv"):
        found.save(path)
        with sparqlmine.review(path, browser=False) as server:
            page = opened(browser, server.url)
            expect(page.locator("#card mark")).to_have_text("Ann Aa")
            expect(page.locator("#card")).to_contain_text("a <b>novel</b> written by Ann Aa.")
