"""Plain command lines are read without Typer, and mean the same as with it."""

import subprocess
import sys

import pytest

from sparqlmine.cli import typer_app
from sparqlmine.cli.flags import options_of, plainly_typed
from sparqlmine.cli.main import _COMMANDS, application
from tests.support.graphs import CITIES

COMMANDS = {function.__name__: function for function in _COMMANDS}


def words_for(one):
    """The option, given twice."""
    if one.value.typed is bool:
        return [one.flag] * 2
    return [word for value in one.choices[:2] or "21" for word in (one.flag, value) if word]


@pytest.mark.parametrize("name", ["load", "mine", "semantify", "predict", "audit"])
def test_each_flag_gets_the_value_that_typer_gives_it(name, monkeypatch):
    calls, options = [], options_of(COMMANDS[name])
    monkeypatch.setattr(typer_app, "invoke", lambda function, typed: calls.append(typed))
    fewest = ["a.nt", "--store", "s"] if name == "load" else ["a.nt", "-o", "-x"]
    for words in (fewest, [word for one in options for word in words_for(one)]):
        application([name])([name, *words], standalone_mode=False)
        assert plainly_typed(COMMANDS[name], words) == calls.pop()


@pytest.mark.parametrize(
    "words",
    [
        "",
        "a --help",
        "a --config c",
        "a --jobs",
        "a --jobs x",
        "a --engine x",
        "a --jobs=1",
        "-- a",
    ],
)
def test_anything_else_is_left_to_typer(words):
    assert plainly_typed(COMMANDS["mine"], words.split()) is None


def test_a_small_run_imports_neither_typer_nor_numba():
    code = (
        "import sys; from sparqlmine.cli.main import _status; "
        "print(_status(), {'typer', 'numba', 'rdflib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, "mine", CITIES, "--quiet"])
    assert printed.splitlines()[-1] == b"0 set()"
