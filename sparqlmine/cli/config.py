"""Settings in a TOML file, whose keys are the long flags without their dashes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import typer

from sparqlmine.errors import UsageError
from sparqlmine.options.reading import Loading
from sparqlmine.settings import FOR_ANY_LOAD, NOT_FOR_A_QUESTION, Asking

_FILES = ("ontology", "rules", "preset", "model", "candidates")


def read_config(context: typer.Context, path: Path | None) -> Path | None:
    """Make the file's values the defaults of the command's flags. One file serves all commands."""
    if path is None:
        return None
    import tomllib
    from difflib import get_close_matches

    from sparqlmine.sources.files.data_file import open_text

    try:
        with open_text(path) as text:
            settings = tomllib.loads(text.read())
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}. Mend the TOML.") from None
    command_flags = dict(_flags(context.command))
    all_flags = dict(_flags(context.find_root().command))
    defaults = {}
    for written, value in settings.items():
        key = written.replace("_", "-")
        if key not in all_flags:
            close = get_close_matches(key, all_flags, 1)
            hint = f"Did you mean {close[0]}?" if close else "Use the name of a flag."
            raise UsageError(f"{path}: there is no setting {written!r}. {hint}")
        if key in command_flags and not _is_for_others(context.command.name, key, value):
            values = _texts(value)
            if key in _FILES:  # beside the settings, wherever the command is run
                values = [
                    str(path.parent / v) if (path.parent / v).is_file() else v for v in values
                ]
            if not command_flags[key].multiple and len(values) != 1:
                raise UsageError(f"{path}: {written} takes one value. Remove the others.")
            setting = values if command_flags[key].multiple else values[0]
            defaults[command_flags[key].name] = setting
    context.default_map = {
        parameter.name: partial(_default, context, parameter, defaults)
        for parameter in command_flags.values()
        if parameter.name in defaults
    }
    return path


def _default(context: typer.Context, parameter: Any, from_file: dict[str, Any]) -> Any:
    """Typer calls this after it has read the flags that were typed."""
    given = from_file | {name: value for name, value in context.params.items() if value}
    applies = _has_effect(context.command.name, parameter.name, given)
    return from_file[parameter.name] if applies else parameter.default


def _has_effect(command: str | None, name: str, given: dict[str, Any]) -> bool:
    """Whether a setting applies to this run. Others are ignored, as one file serves many runs."""
    if command == "load" and "of_class" not in given:
        return name in FOR_ANY_LOAD or all(name != one.name for one in Loading.options)
    if name in ("output_graph", "update_url") and command != "publish":
        return "write_back" in given
    if "candidates" in given and name == "scheduler":
        return False
    if any(one.name in given for one in Asking.options):
        return name not in NOT_FOR_A_QUESTION
    return name not in ("model", "save_model") or given.get("scorer") in (None, "calibrated")


def _is_for_others(command: str | None, key: str, value: Any) -> bool:
    """Whether the setting names a scorer that only other commands have."""
    foreign = ("noisy-or", "max") if command == "triads" else ("apriori",)
    return key == "scorer" and any(text in foreign for text in _texts(value))


def _texts(value: Any) -> list[str]:
    """A TOML value as the texts that would follow its flag, one for each use of the flag."""
    if isinstance(value, dict):
        return [f"{name}={text}" for name, text in value.items()]
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


def _flags(command: Any) -> Iterator[tuple[str, Any]]:
    """The long flags of a command and of those under it, without dashes, with their parameters."""
    for parameter in command.params:
        yield from ((flag[2:], parameter) for flag in parameter.opts if flag.startswith("--"))
    for inner in getattr(command, "commands", {}).values():
        yield from _flags(inner)
