"""Turns a function of one `Settings` object into a function of keywords, for Python callers."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import MISSING
from difflib import get_close_matches
from functools import partial, wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.options.amie_flags import OUR_FLAGS
from sparqlmine.options.declaring import Option, Settings
from sparqlmine.options.messages import naming_keywords, with_keywords
from sparqlmine.options.reading import Connecting, Reading
from sparqlmine.settings import Scheduling
from sparqlmine.sources.endpoint.checkpoint import in_command

Keywords = ParamSpec("Keywords")
Given = TypeVar("Given", bound=Settings, contravariant=True)
Result = TypeVar("Result", covariant=True)


class Function(Protocol[Keywords, Given, Result]):
    """An exported function. Python callers pass keywords, and `run` takes a settings object."""

    def __call__(self, *arguments: Keywords.args, **keywords: Keywords.kwargs) -> Result: ...

    def run(self, settings: Given) -> Result:
        """The function as it was written, which the command line calls."""


def takes(
    settings: Callable[Keywords, Given],
) -> Callable[[Callable[[Given], Result]], Function[Keywords, Given, Result]]:
    """Give a function the parameters that a settings class declares, and document them.

    A keyword that is given as None takes its default.
    """
    kind = cast(type[Settings], settings)
    options = sorted(kind.options, key=lambda one: not one.is_positional)
    optional = {one.name for one in options if not one.is_positional}

    def decorate(run: Callable[[Given], Result]) -> Function[Keywords, Given, Result]:
        signature = inspect.signature(run).replace(parameters=list(map(_parameter, options)))

        @wraps(run)
        def command(given: Any) -> Result:
            with in_command(partial(_description, run.__name__, given)):
                return run(given)

        @wraps(run)
        def function(*arguments: Any, **keywords: Any) -> Result:
            if unknown := keywords.keys() - signature.parameters.keys():
                name = min(unknown)
                near = [one.name for one in options if one.flag == OUR_FLAGS.get(name)]
                near += get_close_matches(name, signature.parameters, 1)
                hint = f"Did you mean {near[0]!r}?" if near else "help() lists its keywords."
                raise TypeError(f"{run.__name__}() has no keyword {name!r}. {hint}")
            bound = signature.bind(*arguments, **keywords).arguments
            given = {
                n: value for n, value in bound.items() if value is not None or n not in optional
            }
            reading = [one.name for one in Reading.options if one.name in given]
            if reading and any(isinstance(value, Graph) for value in given.values()):
                raise UsageError(f"The graph is already open. Pass `{reading[0]}` to open_graph.")
            with naming_keywords(kind):
                result = command(kind(**given))
            for notes in _notes_in(result):
                notes[:] = [with_keywords(note, kind) for note in notes]
            return result

        vars(function).update(run=command, __signature__=signature)
        function.__doc__ = _documented(run, options)
        return cast(Function[Keywords, Given, Result], function)

    return decorate


def _description(name: str, settings: Settings) -> tuple[str, dict[str, str]]:
    """What makes two runs on one source the same command.

    How it connects and where it runs do not count, since a user changes those to get through.
    """
    ignored = {"source", *(one.name for one in Connecting.options + Scheduling.options)}
    given = {one.name: getattr(settings, one.name) for one in settings.options}
    return name, {key: str(value) for key, value in given.items() if key not in ignored}


def _notes_in(result: object) -> list[list[str]]:
    """The lists of notes in a result, in its summary, and in the report of each scorer."""
    summaries = (getattr(one, "summary", None) for one in (result, getattr(result, "rules", None)))
    holders: list[Any] = [result, *summaries, *getattr(result, "scorers", {}).values()]
    return [holder.notes for holder in holders if hasattr(holder, "notes")]


def _parameter(one: Option) -> inspect.Parameter:
    parameter = inspect.Parameter
    kind = parameter.POSITIONAL_OR_KEYWORD if one.is_positional else parameter.KEYWORD_ONLY
    default = parameter.empty if one.default is MISSING else one.default
    return parameter(one.name, kind, default=default)


def _documented(function: Callable[..., object], options: list[Option]) -> str:
    """The function's docstring in NumPy's style, with the parameters before its example."""
    summary, prompt, example = (inspect.getdoc(function) or "").partition(">>>")
    lines = [summary.strip(), "", "Parameters", "----------"]
    for one in options:
        default = "" if one.default in (None, MISSING) else f"; {one.default!r} by default"
        lines.append(f"{one.name} : {one.value.expected}{default}")
        lines.append(textwrap.indent(textwrap.fill(one.help, 88), "    "))
    return "\n".join([*lines, "", "Examples", "--------", prompt + example])
