"""A command's flags, which come from the settings classes of its parameters."""

import inspect
from collections.abc import Callable
from typing import Any

from sparqlmine.cli.progress import showing_progress
from sparqlmine.formats.overwriting import forcing
from sparqlmine.options.declaring import Option, Settings, option
from sparqlmine.options.reading import Loading, Reading
from sparqlmine.options.values import Positive

Command = Callable[..., None]


class Report(Settings):
    """The flag of every command that prints figures."""

    json: bool = option("Print the figures as one JSON object.", False)


class TableReport(Report):
    """The flags of a command that prints tables."""

    rows: Positive = option("The most rows of a table; --json has all.", 15)


class _Display(Settings, panel="Running"):
    quiet: bool = option("Show no progress and no summary.", False)


def options_of(function: Command) -> list[Option]:
    """A command's options: those of its parameters' settings classes, and --quiet."""
    return [*(one for kind in _kinds(function) for one in kind.options), *_Display.options]


def invoke(function: Command, typed: dict[str, Any]) -> None:
    """Run a command, given the value of each of its options."""
    with showing_progress(quiet=typed["quiet"]), forcing(typed.get("force", False)):
        function(*(_settings(kind, typed) for kind in _kinds(function)))


def _kinds(function: Command) -> list[type[Settings]]:
    return [parameter.annotation for parameter in inspect.signature(function).parameters.values()]


def _settings(kind: type[Settings], typed: dict[str, Any]) -> Settings:
    """A switch that is on by default has a flag that turns it off, such as --no-browser."""
    values = {
        one.name: not typed[one.name] if one.default is True else typed[one.name]
        for one in kind.options
    }
    return kind(**values)


def as_typed(settings: Loading) -> list[str]:
    """The reading options that were given, as flags. --param is left out: it may hold a key."""
    words = []
    for one in settings.changed(Reading):
        if one.name == "parameters":
            continue
        given = getattr(settings, one.name)
        for value in given if isinstance(given, list) else [given]:
            words += [one.flag, str(value)]
    return words
