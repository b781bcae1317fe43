"""Turns a function of one `Settings` object into a function of keywords, for Python callers."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING
from difflib import get_close_matches
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.options import Option, Settings
from sparqlmine.settings import PredictSettings, Reading

Keywords = ParamSpec("Keywords")
Given = TypeVar("Given", bound=Settings, contravariant=True)
Result = TypeVar("Result", covariant=True)

# Text between backticks is a command to type, and a flag inside a word is part of a user's name.
_FLAG = re.compile(r"`[^`]*`|(?<![^\s(])(?P<flag>--[a-z-]+)(?![\w/]|\.\w)(?: (?P<word>[a-z-]+))?")
_METHODS = ("--save-model", "--save-sets", "--write-back")


class Function(Protocol[Keywords, Given, Result]):
    def __call__(self, *arguments: Keywords.args, **keywords: Keywords.kwargs) -> Result: ...

    def run(self, settings: Given) -> Result:
        """The function as it was written, which the command line calls."""


def takes(
    settings: Callable[Keywords, Given],
) -> Callable[[Callable[[Given], Result]], Function[Keywords, Given, Result]]:
    """Give a function the parameters that a settings class declares, and document them."""
    kind = cast(type[Settings], settings)
    options = sorted(kind.options, key=lambda one: not one.is_positional)
    optional = {one.name for one in options if not one.is_positional}

    def decorate(run: Callable[[Given], Result]) -> Function[Keywords, Given, Result]:
        signature = inspect.signature(run).replace(parameters=list(map(_parameter, options)))

        @wraps(run)
        def function(*arguments: Any, **keywords: Any) -> Result:
            for name in keywords.keys() - signature.parameters.keys():
                near = get_close_matches(name, signature.parameters, 1)
                hint = f"Did you mean {near[0]!r}?" if near else "help() lists its keywords."
                raise TypeError(f"{run.__name__}() has no keyword {name!r}. {hint}")
            bound = signature.bind(*arguments, **keywords).arguments
            given = {
                n: value for n, value in bound.items() if value is not None or n not in optional
            }
            if any(isinstance(value, Graph) for value in given.values()):
                for name in (one.name for one in Reading.options if one.name in given):
                    raise UsageError(f"The graph is already open. Pass `{name}` to open_graph.")
            with naming_keywords(kind):
                return run(cast(Given, kind(**given)))

        vars(function).update(run=run, __signature__=signature)
        function.__doc__ = _documented(run, options)
        return cast(Function[Keywords, Given, Result], function)

    return decorate


@contextmanager
def naming_keywords(kind: type[Settings] = PredictSettings, **renamed: str) -> Iterator[None]:
    """Rewrite the flags in an error's message as the keywords of these settings."""
    options = {one.flag: one for group in (Reading, kind) for one in group.options}

    def keyword(found: re.Match[str]) -> str:
        flag, word = found["flag"], found["word"]
        if flag in options and word in (*options[flag].choices, "default", "none"):
            return f'`{options[flag].name}="{word}"`'
        if flag in options:
            return found[0].replace(flag, f"`{options[flag].name}`", 1)
        name = (flag or "")[2:].replace("-", "_")
        if flag in _METHODS or name in renamed:
            return found[0].replace(flag, f"`{renamed.get(name, name + '()')}`", 1)
        return found[0]

    try:
        yield
    except SparqlmineError as error:
        error.with_flags = error.with_flags or str(error)
        error.args = (_FLAG.sub(keyword, error.with_flags),)
        raise


def _parameter(one: Option) -> inspect.Parameter:
    parameter = inspect.Parameter
    kind = parameter.POSITIONAL_OR_KEYWORD if one.is_positional else parameter.KEYWORD_ONLY
    default = parameter.empty if one.default is MISSING else one.default
    return parameter(one.name, kind, default=default)


def _documented(function: Callable[..., object], options: list[Option]) -> str:
    """The function's docstring in NumPy's style, with the parameters before its example."""
    summary, prompt, example = (inspect.getdoc(function) or "").partition(">>>")
    lines = [summary, "Parameters", "----------"]
    for one in options:
        default = "" if one.default in (None, MISSING) else f"; {one.default!r} by default"
        lines.append(f"{one.name} : {one.value.expected}{default}")
        lines.append(textwrap.indent(textwrap.fill(one.help, 88), "    "))
    return "\n".join([*lines, "", "Examples", "--------", prompt + example])
