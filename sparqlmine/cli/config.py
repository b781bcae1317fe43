"""Settings in a TOML file, whose keys are the long flags without their dashes."""

import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import typer

from sparqlmine.errors import UsageError

_FILES = ("ontology", "rules", "preset")
_QUESTION = ("subject", "relation", "object")
_NOT_FOR_A_QUESTION = (
    *("min_support", "min_head_coverage", "min_head_size", "min_pca", "max_atoms"),
    *("constants", "types", "engine", "scheduler", "subject_class", "rules", "scorer"),
)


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
            setting = values if own[key].multiple else values[0]
            defaults[own[key].name] = partial(_default, context, own[key], setting)
    context.default_map = defaults
    return path


def _default(context: typer.Context, parameter: Any, setting: str | list[str]) -> Any:
    """Typer calls this after it has read the flags that were typed."""
    given = {name for name, value in context.params.items() if value}
    given.update(context.default_map or ())
    return (
        setting if _has_effect(context.command.name, parameter.name, given) else parameter.default
    )


def _has_effect(command: str | None, option: str, given: set[str]) -> bool:
    """A flag without an effect is refused, but such a setting is meant for other runs."""
    if command == "load" and "of_class" not in given:
        from sparqlmine.api.load import ONLY_FOR_A_SLICE

        return option not in ONLY_FOR_A_SLICE
    if option in ("output_graph", "update_url") and command != "publish":
        return "write_back" in given
    return not (option in _NOT_FOR_A_QUESTION and given.intersection(_QUESTION))


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={text}" for name, text in value.items()]
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


def _flags(command: Any) -> Iterator[tuple[str, Any]]:
    for parameter in command.params:
        yield from ((flag[2:], parameter) for flag in parameter.opts if flag.startswith("--"))
    for inner in getattr(command, "commands", {}).values():
        yield from _flags(inner)
