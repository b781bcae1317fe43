import re
import threading
from types import SimpleNamespace

import pytest

import sparqlmine
from sparqlmine.mining import richer
from sparqlmine.runtime import parallel
from tests.support.graphs import hide, store_of, towns

STORE = store_of(hide(towns(400), ["nationality"])[0])
OPTIONS = {"constants": True, "min_support": 3, "engine": "index"}


def test_a_time_limit_keeps_what_was_done_and_says_how_to_repeat_it(monkeypatch):
    late, never, find = threading.Event(), threading.Event(), richer.ConstantRules.__call__

    def stalling(language, *arguments):
        """The first step of the last language uses up the time, and its second does not end."""
        if late.is_set():
            never.wait()
        if language.through:
            late.set()
        return find(language, *arguments)

    with monkeypatch.context() as patched:
        patched.setattr(richer.ConstantRules, "__call__", stalling)
        patched.setattr(parallel, "time", SimpleNamespace(monotonic=lambda: 600 * late.is_set()))
        cut = sparqlmine.mine(STORE, time_limit=600, jobs=1, **OPTIONS)
    never.set()
    steps = int(re.search(r"`steps=(\d+)`", cut.summary.notes[0])[1])
    again = sparqlmine.mine(STORE, steps=steps, **OPTIONS)
    assert "".join(cut.serialize()) == "".join(again.serialize())
    assert f"\t{steps} of 9\n" in "".join(cut.serialize())
    assert (
        set(sparqlmine.mine(STORE, min_support=3))
        < set(cut)
        < set(sparqlmine.mine(STORE, **OPTIONS))
    )


@pytest.mark.parametrize("scorer", ["calibrated", "max"])
def test_a_budget_that_suffices_changes_nothing(scorer):
    def text(**budget):
        return "".join(sparqlmine.predict(STORE, scorer=scorer, **OPTIONS, **budget).serialize())

    assert text(time_limit=1e6) == text()
    assert '"steps=3"' in text(steps=3)


def test_an_evaluation_says_how_far_its_search_got():
    thresholds = {name: value for name, value in OPTIONS.items() if name != "engine"}
    found = sparqlmine.evaluate_facts(STORE, scorers="max", steps=4, **thresholds)
    assert "`steps=4`" in found.scorers["max"].notes[0]
