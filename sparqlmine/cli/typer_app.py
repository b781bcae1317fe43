"""The Typer application, which reads the command line and settings files, and gives help."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import MISSING
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from sparqlmine.cli.config import read_config
from sparqlmine.cli.flags import Command, invoke, options_of
from sparqlmine.options.declaring import Option
from sparqlmine.version import VERSION

_CONFIG = typer.Option(
    metavar="FILE",
    callback=read_config,
    is_eager=True,
    help="Take defaults for flags from a TOML file.",
    rich_help_panel="Running",
)


def application(
    commands: Iterable[Command], evaluations: Iterable[Command], typed: Sequence[str] | None
) -> typer.Typer:
    """Build the Typer application from the commands' functions.

    Given the words that were `typed`, only the commands that they name get their flags, which makes
    the start quicker. A settings file is checked against all flags, so it needs them all.
    """
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_main)
    evaluate = typer.Typer(no_args_is_help=True, help="Measure how good the predictions are.")
    app.add_typer(evaluate, name="evaluate")
    if typed is not None and any(word.startswith("--config") for word in typed):
        typed = None
    for group, functions in ((app, commands), (evaluate, evaluations)):
        for function in functions:
            name = function.__name__
            run = _with_flags(function) if typed is None or name in typed else lambda: None
            group.command(name, help=function.__doc__)(run)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sparqlmine {VERSION}")
        raise typer.Exit


def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Mine rules from RDF, and propose what links mean and which facts are missing."""


def _with_flags(function: Command) -> Command:
    """A function whose signature has a parameter for each option, which is what Typer reads."""

    def run(*, config: Path | None, **typed: Any) -> None:
        invoke(function, typed)

    config = _keyword("config", Path | None, _CONFIG, None)
    vars(run)["__signature__"] = inspect.Signature([*map(_parameter, options_of(function)), config])
    run.__annotations__ = {}  # which Typer would prefer to the signature
    return run


@cache
def _parameter(one: Option) -> inspect.Parameter:
    typed = one.value.typed
    metavar = one.value.metavar or None
    default = _default(one)
    if not one.flag:
        metavar = metavar if metavar == "SOURCE..." else one.name.upper()
        return _keyword(one.name, typed, typer.Argument(metavar=metavar, help=one.help), default)
    help = f"Do not {one.help.lower()}" if one.default is True else one.help
    if get_origin(typed) is list:
        help += " Repeatable."
    if typed is bool:
        metavar = ""  # Typer would show <bool>, as if the switch took a value
    names = [one.flag, "-o"] if one.flag == "--output" else [one.flag]
    flag = typer.Option(*names, metavar=metavar, help=help, rich_help_panel=one.panel)
    return _keyword(one.name, typed, flag, default)


def _default(one: Option) -> Any:
    """The value of a flag that is not typed."""
    if one.value.typed is bool:
        return False
    if one.default is not MISSING:
        return one.default
    return None if one.may_be_none else inspect.Parameter.empty


def _keyword(name: str, typed: Any, declared: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    annotation = Annotated[typed, declared]
    return inspect.Parameter(name, kind, default=default, annotation=annotation)
