import lightgbm
import numpy as np
import pytest

from sparqlmine.model.trees import Boosting, Trees


def test_the_arrays_give_the_odds_that_lightgbm_gives(monkeypatch):
    random, fitted, train = np.random.default_rng(0), [], lightgbm.train
    columns = {name: random.normal(size=3000).astype(np.float32) for name in "abcd"}
    labels = columns["a"] + columns["b"] ** 2 + random.normal(size=3000) > 1
    columns["c"][labels & (random.random(3000) < 0.5)] = np.nan
    monkeypatch.setattr(lightgbm, "train", lambda *given: fitted.append(train(*given)) or fitted[0])
    trees = Trees.fit(
        columns, labels, np.ones(3000), np.ones(3000, bool), Boosting(30, 0.2, 9, 5, 20, 1), 0
    )
    table = np.nan_to_num(np.column_stack(list(columns.values())), nan=-1e30)
    expected = fitted[0].predict(table, raw_score=True)
    assert np.log(trees.odds(columns)) == pytest.approx(expected, abs=1e-6)
    some = np.arange(2999, 0, -7)
    assert np.log(trees.odds(columns, some)) == pytest.approx(expected[some], abs=1e-6)


def test_a_value_next_to_a_threshold_stays_on_its_side():
    values = np.array([np.nextafter(np.float32(0.1), -1), 0.1, np.nan], np.float32)
    assert float(values[0]) < 0.1 < float(values[1])
    tree = Trees(("a",), np.zeros((1, 1), np.int32), np.array([[0.1]]), np.array([[0.0, 1.0]]))
    assert np.log(tree.odds({"a": values})) == pytest.approx([0, 1, 0])
