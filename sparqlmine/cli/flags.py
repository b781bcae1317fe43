"""Makes a command's flags from the settings classes of its parameters."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from sparqlmine.cli.config import read_config
from sparqlmine.cli.progress import showing_progress
from sparqlmine.options import Option, Settings, option
from sparqlmine.settings import Loading, Positive, Reading


class Report(Settings):
    json: bool = option("Print the figures as one JSON object.", False)


class TableReport(Report):
    rows: Positive = option("The most rows of a table; --json has all.", 15)


class _Display(Settings, panel="Running"):
    quiet: bool = option("Show no progress and no summary.", False)


_CONFIG = typer.Option(
    metavar="FILE",
    callback=read_config,
    is_eager=True,
    help="Take defaults for flags from a TOML file.",
    rich_help_panel="Running",
)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """A function for Typer, with a flag for each option of `function`'s settings."""
    kinds = [own.annotation for own in inspect.signature(function).parameters.values()]

    def run(*, quiet: bool, config: Path | None, **typed: Any) -> None:
        with showing_progress(quiet=quiet):
            function(*(_settings(kind, typed) for kind in kinds))

    options = [one for kind in (*kinds, _Display) for one in kind.options]
    parameters = [*map(_parameter, options), _keyword("config", Path | None, _CONFIG, None)]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {}  # which Typer would prefer to the signature
    return run


def _settings(kind: type[Settings], typed: dict[str, Any]) -> Settings:
    """A switch that is on by default has a flag that turns it off, such as --no-browser."""
    values = {
        one.name: not typed[one.name] if one.default is True else typed[one.name]
        for one in kind.options
    }
    return kind(**values)


@cache
def _parameter(one: Option) -> inspect.Parameter:
    typed, metavar = one.value.typed, one.value.metavar or None
    default = False if typed is bool else one.default
    if default is MISSING:
        default = None if one.may_be_none else inspect.Parameter.empty
    if not one.flag:
        metavar = metavar if metavar == "SOURCE..." else one.name.upper()
        return _keyword(one.name, typed, typer.Argument(metavar=metavar, help=one.help), default)
    flags = [one.flag, "-o"] if one.flag == "--output" else [one.flag]
    help = f"Do not {one.help.lower()}" if one.default is True else one.help
    if get_origin(typed) is list:
        help += " Repeatable."
    flag = typer.Option(*flags, metavar=metavar, help=help, rich_help_panel=one.panel)
    return _keyword(one.name, typed, flag, default)


def _keyword(name: str, typed: Any, declared: Any, default: Any) -> inspect.Parameter:
    kind, annotation = inspect.Parameter.KEYWORD_ONLY, Annotated[typed, declared]
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def as_typed(settings: Loading) -> list[str]:
    """The reading options that were given, as flags. --param is left out: it may hold a key."""
    words = []
    for one in settings.changed(Reading):
        given = getattr(settings, one.name)
        for value in given if isinstance(given, list) else [given]:
            words += [one.flag, str(value)] if one.name != "parameters" else []
    return words
