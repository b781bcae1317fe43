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
    assert np.log(trees.odds(columns)) == pytest.approx(fitted[0].predict(table, raw_score=True))
