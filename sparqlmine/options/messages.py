"""Errors and notes name an option by its flag. This rewrites them for Python callers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from sparqlmine.errors import SparqlmineError
from sparqlmine.options.declaring import Settings
from sparqlmine.options.reading import Reading

# Text between backticks is a command to type, and a flag inside a word is part of a user's name.
_FLAG = re.compile(
    r"`[^`]*`|(?<![^\s(])(?P<flag>--[a-z-]+)(?![\w/]|\.\w)(?: (?P<word>[a-z-]+|\d+(?= )))?"
)
_METHODS = ("--save-model", "--save-sets", "--write-back")


def with_keywords(text: str, kind: type[Settings], **renamed: str) -> str:
    """The text with its flags rewritten as the keywords of these settings.

    For example, `--scorer max` becomes `scorer="max"`. `renamed` gives the Python spelling of flags
    that are no options of the settings.
    """
    options = {one.flag: one for group in (Reading, kind) for one in group.options}

    def keyword(found: re.Match[str]) -> str:
        flag, word = found["flag"], found["word"]
        if flag in options and word in (*options[flag].choices, "default", "none"):
            return f'`{options[flag].name}="{word}"`'
        if flag in options and word and word.isdecimal():
            return f"`{options[flag].name}={word}`"
        if flag in options:
            return found[0].replace(flag, f"`{options[flag].name}`", 1)
        name = (flag or "")[2:].replace("-", "_")
        if flag in _METHODS or name in renamed:
            return found[0].replace(flag, f"`{renamed.get(name, name + '()')}`", 1)
        return found[0]

    return _FLAG.sub(keyword, text)


@contextmanager
def naming_keywords(kind: type[Settings] = Reading, **renamed: str) -> Iterator[None]:
    """Rewrite the flags in the message of any error that passes through."""
    try:
        yield
    except SparqlmineError as error:
        error.with_flags = error.with_flags or str(error)
        error.args = (with_keywords(error.with_flags, kind, **renamed),)
        raise
