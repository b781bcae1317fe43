"""What a Python caller meets: keywords, their help, and errors that name them."""

import ast
import doctest
import inspect
import pydoc
import shutil
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest

import sparqlmine
from sparqlmine.settings import MineSettings
from tests.support.graphs import CITIES
from tests.support.in_process import run

FUNCTIONS = [name for name in sparqlmine.__all__ if name[0].islower()]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_lists_every_parameter_and_has_an_example_that_runs(name, tmp_path, monkeypatch):
    function = getattr(sparqlmine, name)
    shown = pydoc.render_doc(function, renderer=pydoc.plaintext)
    for parameter in inspect.signature(function).parameters:
        assert f"\n    {parameter} : " in shown
    shutil.copytree(CITIES.parent, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(
        function.__doc__, {"sparqlmine": sparqlmine}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_type_checkers_see_the_names_that_are_exported():
    tree = ast.parse(Path(sparqlmine.__file__).read_text("utf-8"))
    imported = {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    assert imported - {"import_module", "TYPE_CHECKING", "Any"} == set(sparqlmine.__all__)


def test_an_unknown_keyword_is_refused_with_the_nearest():
    with pytest.raises(TypeError, match=r"mine\(\) has no keyword 'head'. Did you mean 'heads'"):
        sparqlmine.mine(CITIES, head="ex:river")


def test_none_stands_for_the_default_and_settings_are_frozen():
    plain = sparqlmine.mine(CITIES, min_head_size=5)
    assert list(sparqlmine.mine(CITIES, min_head_size=5, engine=None, preset=None)) == list(plain)
    with pytest.raises(FrozenInstanceError):
        MineSettings(CITIES).min_pca = 0.5


@pytest.mark.parametrize(
    ("keyword", "value", "flag"),
    [
        ("min_pca", 10, "--min-pca"),  # checked with the settings
        ("columns", "1,2,3", "--columns"),  # checked by the sources
        ("parameters", "infer", "--param"),  # its flag has another name
    ],
)
def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_shell(keyword, value, flag):
    with pytest.raises(sparqlmine.UsageError, match=f"^`{keyword}` ") as raised:
        sparqlmine.mine(CITIES, **{keyword: value})
    assert "--" not in str(raised.value)
    assert run("mine", CITIES, flag, value, status=2).stderr.startswith(f"Error: {flag} ")


def test_a_method_s_error_names_the_method_but_a_file_s_name_is_left_alone(tmp_path):
    found = sparqlmine.semantify(CITIES, scorer="max")
    with pytest.raises(sparqlmine.UsageError, match=r"^`write_back\(\)` needs a store"):
        found.write_back()
    with pytest.raises(sparqlmine.SparqlmineError, match=r"my --top\.nt"):
        sparqlmine.predict(tmp_path / "my --top.nt")


def test_a_note_names_the_keyword_in_python_and_the_flag_in_a_shell():
    (note,) = sparqlmine.mine(CITIES, min_head_size=9999).summary.notes
    assert "`min_head_size` is 9,999" in note
    assert "--min-head-size is 9,999" in run("mine", CITIES, "--min-head-size", 9999).stderr


def test_a_value_of_the_wrong_type_is_refused():
    for name, value in (("constants", "no"), ("model", 3)):
        with pytest.raises(sparqlmine.UsageError, match=name):
            sparqlmine.predict(CITIES, **{name: value})
    with pytest.raises(sparqlmine.UsageError, match=r"`min_pca` is '0\.5'. Give a share"):
        sparqlmine.mine(CITIES, min_pca="0.5")
    with pytest.raises(sparqlmine.UsageError, match=r"`seed` is 1\.5. Give a whole number"):
        sparqlmine.predict(CITIES, seed=1.5)


def test_an_open_graph_takes_no_reading_options():
    with pytest.raises(sparqlmine.UsageError, match="Pass `language` to open_graph"):
        sparqlmine.mine(sparqlmine.open_graph(CITIES), language="en")
