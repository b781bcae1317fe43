"""The Markdown links in texts. Every link that a text carries is kept in this one form."""

import re
from collections.abc import Iterable
from typing import NamedTuple

LINK = re.compile(
    rb"""\[ (?P<words> [^\[\]\n\xff]+ ) \]
    \( <? (?P<target>
        (?<=<) [^\s<>\xff]++ (?=>)
        | (?: [^\s()<>\xff] | \( [^\s()\xff]* \) )++
    ) >?
    (?: [ ] "[^"\n\xff]*" )? \)""",
    re.VERBOSE,
)
"""The target may hold brackets, as Wikipedia's addresses do, and a title may follow it."""


class Span(NamedTuple):
    """Some characters of a text, and the IRI of what they name."""

    start: int
    end: int
    target: str


def without_markup(text: bytes) -> bytes:
    """The text with only the words of each link."""
    return LINK.sub(rb"\g<words>", text)


def with_markup(text: str, spans: Iterable[Span]) -> str:
    """The text with a link for each span. Of spans that overlap, the first and longest is kept."""
    parts = []
    done = 0
    for start, end, target in sorted(spans, key=lambda span: (span.start, -span.end)):
        words = text[start:end]
        if start >= done and words.strip() and "[" not in words and "]" not in words:
            parts += [text[done:start], f"[{words}](<{target}>)"]
            done = end
    return "".join([*parts, text[done:]])
