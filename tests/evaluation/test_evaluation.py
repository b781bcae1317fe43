import numpy as np
import pytest

import sparqlmine
from sparqlmine.evaluation.metrics import Marked, quality
from sparqlmine.results.conclusions import wilson_interval
from tests.support.graphs import EX, hide, store_of, studio, towns, triples, write


def test_wilson_interval_matches_the_textbook():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_figures_of_a_list_small_enough_to_count_by_eye():
    # question, confidence, right, judged, visible. Questions 1, 2 and 3 each lost one fact.
    rows = [
        (1, 0.95, 1, 1, 0),
        (9, 0.9, 0, 0, 0),
        (2, 0.8, 0, 1, 1),
        (2, 0.3, 1, 1, 1),
        (8, 0.1, 0, 1, 1),
    ]
    question, confidence, *flags = map(np.array, zip(*rows, strict=True))
    marked = Marked(np.zeros(5, int), question, confidence, *(f.astype(bool) for f in flags))
    found = quality(marked, np.array([1, 2, 3]), 3)
    assert (found.coverage, found.accuracy) == pytest.approx((2 / 3, 1 / 3))
    assert (found.precision_at_1.value, found.precision_at_3.value) == pytest.approx((1 / 2, 2 / 3))
    assert (found.ap_judged, found.ap_closed) == pytest.approx(((1 + 2 / 3) / 3, (1 + 2 / 4) / 3))
    assert (found.confident, found.confident_precision) == (1, 1)
    assert (found.overconfidence, found.calibration_error) == pytest.approx(
        (0.8 / 2, 0.8 + 0.7 + 0.1)
    )


def test_scorers_are_judged_side_by_side_on_hidden_links(tmp_path):
    scorers = ["calibrated", "noisy-or", "calibrated-without-rules"]
    found = sparqlmine.evaluate_links(store_of(studio(300)), scorers=scorers)
    assert found.hidden_facts == 150
    learned, paper, blind = (found.scorers[name].overall for name in scorers)
    assert learned.precision_at_1.low > 0.9
    assert learned.ap_closed > paper.ap_closed + 0.3
    assert blind.proposals == learned.proposals
    assert blind.ap_closed != learned.ap_closed
    assert sum(q.hidden_facts for q in found.scorers["noisy-or"].by_relation.values()) == 150
    found.plot(tmp_path / "plots.png")
    assert (tmp_path / "plots.png").read_bytes().startswith(b"\x89PNG")


def test_facts_are_hidden_with_their_twins():
    graph = towns(600)
    graph |= {(s, EX + "citizen", o) for s, p, o in graph if p == EX + "nationality"}
    found = sparqlmine.evaluate_facts(store_of(graph), scorers="max", heads="ex:nationality")
    # The twin would give every answer away; the place of birth gives about 19 in 20, if known.
    assert 0.6 < found.scorers["max"].overall.accuracy < 0.95


def test_a_graph_with_nothing_to_hide_is_refused():
    with pytest.raises(sparqlmine.SparqlmineError, match="too few facts with a link"):
        sparqlmine.evaluate_links(store_of(triples("a p b; b link c")))


@pytest.mark.parametrize("ending", ["ttl", "csv"])
def test_a_later_release_confirms_exactly_the_hidden_facts_that_were_proposed(tmp_path, ending):
    whole = studio(150)
    visible, hidden = hide(whole, ["actor", "composer"])
    found = sparqlmine.semantify(store_of(visible), scorer="noisy-or", min_confidence=0)
    found.save(tmp_path / f"old.{ending}")
    report = sparqlmine.evaluate_release(tmp_path / f"old.{ending}", store_of(whole))
    assert set(report.confirmed_facts) == hidden & {p.triple for p in found} != set()
    assert sum(band.observed.total for band in report.bands) == len(found)
    assert sum(band.observed.right for band in report.bands) == report.confirmed.right


def test_two_releases_give_the_share_of_additions_that_were_found(tmp_path):
    earlier, added = hide(towns(600), ["nationality"])
    later = earlier | added | triples("newcomer nationality country1; town1 in country7")
    paths = write(tmp_path / "old.nt", earlier), write(tmp_path / "new.nt", later)
    found = sparqlmine.evaluate_release(*paths).found
    assert found[EX + "nationality"].total == len(added)
    assert found[EX + "nationality"].right > 0.85 * len(added)
    assert (found[EX + "in"].right, found[EX + "in"].total) == (0, 1)
