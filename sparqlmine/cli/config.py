"""Settings in a TOML file, whose keys are the long flags without their dashes."""

import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import typer

from sparqlmine.errors import UsageError

_FILES = ("ontology", "rules", "preset")


def read_config(context: typer.Context, path: Path | None) -> Path | None:
    """Make the file's values the defaults of the command's flags. One file serves all commands."""
    if path is None:
        return None
    from sparqlmine.sources.files.data_file import open_text

    try:
        with open_text(path) as text:
            settings = tomllib.loads(text.read())
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}. Mend the TOML.") from None
    own, every = dict(_flags(context.command)), dict(_flags(context.find_root().command))
    defaults = {}
    for written, value in settings.items():
        key = written.replace("_", "-")
        if key not in every:
            close = get_close_matches(key, every, 1)
            hint = f"Did you mean {close[0]}?" if close else "Use the name of a flag."
            raise UsageError(f"{path}: there is no setting {written!r}. {hint}")
        if key in own:
            values = _texts(value)
            if key in _FILES:  # beside the settings, wherever the command is run
                values = [
                    str(path.parent / v) if (path.parent / v).is_file() else v for v in values
                ]
            if not own[key].multiple and len(values) != 1:
                raise UsageError(f"{path}: {written} takes one value. Remove the others.")
            defaults[own[key].name] = values if own[key].multiple else values[0]
    context.default_map = defaults
    return path


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={text}" for name, text in value.items()]
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


def _flags(command: Any) -> Iterator[tuple[str, Any]]:
    for parameter in command.params:
        yield from ((flag[2:], parameter) for flag in parameter.opts if flag.startswith("--"))
    for inner in getattr(command, "commands", {}).values():
        yield from _flags(inner)
