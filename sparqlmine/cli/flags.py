"""A command's flags, which come from the settings classes of its parameters."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import MISSING
from typing import Any, get_args, get_origin

from sparqlmine.cli.progress import showing_progress
from sparqlmine.formats.overwriting import forcing
from sparqlmine.options import Option, Settings, option
from sparqlmine.settings import Loading, Positive, Reading

Command = Callable[..., None]


class Report(Settings):
    json: bool = option("Print the figures as one JSON object.", False)


class TableReport(Report):
    rows: Positive = option("The most rows of a table; --json has all.", 15)


class _Display(Settings, panel="Running"):
    quiet: bool = option("Show no progress and no summary.", False)


def options_of(function: Command) -> list[Option]:
    return [*(one for kind in _kinds(function) for one in kind.options), *_Display.options]


def flags_of(one: Option) -> list[str]:
    return [one.flag, "-o"] if one.flag == "--output" else [one.flag]


def untyped(one: Option) -> Any:
    """The value of a flag that is not typed; MISSING if it has to be."""
    if one.value.typed is bool:
        return False
    return None if one.default is MISSING and one.may_be_none else one.default


def invoke(function: Command, typed: dict[str, Any]) -> None:
    """Run a command, given the value of each of its options."""
    with showing_progress(quiet=typed["quiet"]), forcing(typed.get("force", False)):
        function(*(_settings(kind, typed) for kind in _kinds(function)))


def plainly_typed(function: Command, words: Iterable[str]) -> dict[str, Any] | None:
    """The value of each option, if the words are just sources and valid `--flag value` pairs.

    This spares most runs the import of Typer, which would take a fifth of a short one.
    """
    options, later = options_of(function), iter(words)
    by_flag = {flag: one for one in options for flag in flags_of(one)}  # "" for the argument
    if [one.value.typed for one in options if not one.flag] != [list[str]]:
        return None
    given: dict[str, Any] = {}
    try:
        for word in later:
            one = by_flag[word if word.startswith("-") else ""]
            typed = one.value.typed
            text = next(later) if one.flag and typed is not bool else word
            if get_origin(typed) is list:
                given.setdefault(one.name, []).append(get_args(typed)[0](text))
            elif not one.choices:
                given[one.name] = typed(text)
            elif text in one.choices:
                given[one.name] = text
            else:
                return None
    except (KeyError, ValueError, StopIteration):
        return None
    values = {one.name: untyped(one) for one in options} | given
    return None if MISSING in values.values() else values


def _kinds(function: Command) -> list[type[Settings]]:
    return [own.annotation for own in inspect.signature(function).parameters.values()]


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
        given = getattr(settings, one.name)
        for value in given if isinstance(given, list) else [given]:
            words += [one.flag, str(value)] if one.name != "parameters" else []
    return words
