"""--save-model and --model. What a model holds is tested with the model."""

import json

import pytest

import sparqlmine
from tests.support.graphs import CITIES, hide, towns, write
from tests.support.in_process import run

QUESTION = ["predict", "--subject", "Linz", "--relation", "ex:river"]


@pytest.mark.parametrize("command", [["semantify"], ["predict"], QUESTION, ["triads"]])
def test_a_run_with_a_saved_model_gives_the_same_output(command, tmp_path):
    first = run(*command, CITIES, "--save-model", "model.json", cwd=tmp_path)
    second = run(*command, CITIES, "--model", "model.json", cwd=tmp_path)
    assert "Model        written to model.json" in first.stderr
    assert second.stdout == first.stdout
    assert "Trained" not in second.stderr


def test_the_summary_names_the_parts_that_had_to_be_trained(tmp_path):
    graph = write(tmp_path / "graph.nt", hide(towns(500), ["nationality"])[0])
    run("predict", graph, "--save-model", "facts.json", cwd=tmp_path)
    question = ["--subject", "person1", "--relation", "ex:nationality"]
    done = run(
        "predict",
        graph,
        *question,
        "--model",
        "facts.json",
        "--save-model",
        "all.json",
        cwd=tmp_path,
    )
    assert "facts.json lacks it: the ranker of questions." in done.stderr
    saved = json.loads((tmp_path / "all.json").read_text())
    assert saved["models"]["facts"] and saved["rankers"]["questions"]


def test_the_model_that_was_read_is_never_replaced(tmp_path):
    model = tmp_path / "model.json"
    sparqlmine.semantify(CITIES).save_model(model)
    before = model.read_bytes()
    refused = run("predict", CITIES, "--model", model, "--save-model", model, status=2)
    assert "is also an input" in refused.stderr
    with pytest.raises(sparqlmine.UsageError, match="is also an input"):
        sparqlmine.predict(CITIES, model=model).save_model(model)
    assert model.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--save-model", "model.pkl"], "must end in .json"),
        (["--save-model", "model.json", "--scorer", "max"], "trains no model"),
        (["--model", "model.json", "--scorer", "max"], "uses no model"),
    ],
)
def test_a_bad_request_is_refused_before_the_graph_is_read(flags, message, tmp_path):
    (tmp_path / "broken.nt").write_text("<http://a> <http://b> .\n")
    assert message in run("predict", "broken.nt", *flags, status=2, cwd=tmp_path).stderr


def test_a_settings_file_s_model_is_ignored_by_a_scorer_that_has_none(tmp_path):
    (tmp_path / "settings.toml").write_text('model = "absent.json"')
    run("predict", CITIES, "--config", "settings.toml", "--scorer", "max", cwd=tmp_path)
    failed = run("predict", CITIES, "--config", "settings.toml", status=1, cwd=tmp_path)
    assert "Could not read absent.json" in failed.stderr
