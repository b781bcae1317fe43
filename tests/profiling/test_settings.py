"""One settings file serves every command, and a mistyped keyword is never ignored."""

import inspect
import json

import pytest

import sparqlmine
from tests.support.graphs import CITIES
from tests.support.in_process import run


@pytest.fixture
def settings(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text('lang = "de"\nmin-pca = 0.99\nscorer = "max"\noutput-graph = "ex:ours"\n')
    return path


def test_load_passes_over_settings_that_only_a_slice_uses(tmp_path, settings):
    settings.write_text(settings.read_text() + 'exclude = ["ex:river"]')
    load = ["load", CITIES, "--config", settings, "--store"]
    run(*load, tmp_path / "whole")
    run(*load, tmp_path / "slice", "--class", "ex:City")
    relations = [sparqlmine.open_graph(tmp_path / name).relations for name in ("whole", "slice")]
    assert relations[0].keys() - relations[1].keys() == {"http://example.org/river"}
    assert "no effect" in run(*load, tmp_path / "whole", "--lang", "de", status=2).stderr


def test_a_question_passes_over_settings_for_mining(settings):
    ask = ["predict", CITIES, "--json", "--subject", "ex:Linz", "--relation", "ex:river"]
    assert json.loads(run(*ask, "--config", settings).stdout)["scorer"] != "max"
    assert json.loads(run(*ask[:3], "--config", settings).stdout)["scorer"] == "max"


@pytest.mark.parametrize("name", ["load", "publish", "profile", "gain"])
@pytest.mark.parametrize("value", ["ex:ours", None])
def test_a_mistyped_keyword_is_refused_before_anything_is_written(tmp_path, name, value):
    function = getattr(sparqlmine, name)
    takes_target = {"store", "target"} & inspect.signature(function).parameters.keys()
    with pytest.raises(TypeError, match="outputgraph"):
        function(CITIES, *[tmp_path / "store" for _ in takes_target], outputgraph=value)
    assert not list(tmp_path.iterdir())
