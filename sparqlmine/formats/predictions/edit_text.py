"""The text of a card's edits, which is the same in Turtle, in a sheet and in a verdict.

    delete <s> <p> "20.7143 "^^<datatype> <graph> ;
    insert <s> <p> "20.7143"^^<datatype> <graph> .
    or delete <s> <p> "20.7143 "^^<datatype> <graph> .

Each line is a verb and a quad, and a full stop ends a change. `or` starts another edit, and
`nothing .` is one with no changes. The quads are read here, since a parser of N-Quads would alter
their literals.
"""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

from sparqlmine.results.edits import OPEN_IRI, OPEN_LITERAL, Change, Edit
from sparqlmine.sources.files.rdf import unescaped
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import literal_parts, literal_with
from sparqlmine.terms.names import is_iri
from sparqlmine.terms.quads import UNKNOWN_GRAPH, Quad

_BY_HAND, _NOTHING, _OR = "by hand ", "nothing .", "or "
_IRI = r"<[^<>\s]*>"
_SUFFIX = rf"(?:@[A-Za-z]+(?:--?[A-Za-z0-9]+)*|\^\^{_IRI})?"
_NODE = rf"{_IRI}|_:[\w%.~-]+|{re.escape(OPEN_IRI)}"
_VALUE = rf'{_NODE}|(?:"(?:[^"\\\n\r]|\\.)*"|{re.escape(OPEN_LITERAL)}){_SUFFIX}'
_TRIPLE = rf"({_NODE}) ({_IRI})(?: ({_VALUE}))?"
_VERBS = "where", "delete", "insert", "beside"
_LINE = re.compile(
    rf"\s*({_OR})?(?:{re.escape(_NOTHING)}|({_BY_HAND})?({'|'.join(_VERBS)}) "
    rf"({_NODE}) ({_IRI}) ({_VALUE})(?: ({_IRI}|\?))? ([;.]))\s*"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def edits_text(edits: Sequence[Edit], separator: str = "\n") -> str:
    """The text of a card's edits. It is empty if there are none."""
    texts = []
    for edit in edits:
        changes = [_change_text(change, separator) for change in edit.changes]
        texts.append(separator.join(changes) or _NOTHING)
    return (separator + _OR).join(texts)


def parse_edits(text: str) -> tuple[Edit, ...]:
    """The reverse of `edits_text`. Raises ValueError unless the text is whole and valid."""
    edits: list[list[Change]] = []
    quads: dict[str, list[Quad]] = {verb: [] for verb in _VERBS}
    is_by_hand = False
    position = 0
    while position < len(text):
        found = _LINE.match(text, position)
        if found is None:
            raise ValueError(f"the edit makes no sense from {text[position : position + 60]!r}")
        position = found.end()
        starts_edit, by_hand, verb, *terms, end = found.groups("")
        if starts_edit or not edits:
            edits.append([])
        if verb:
            quads[verb].append(Quad(*map(_term, terms)))
            is_by_hand = is_by_hand or bool(by_hand)
        if end == ".":
            edits[-1].append(_change(quads, is_by_hand))
            quads = {verb: [] for verb in _VERBS}
            is_by_hand = False
    if any(quads.values()):
        raise ValueError("the edit is cut short")
    return tuple(Edit(tuple(changes)) for changes in edits)


def _change(quads: dict[str, list[Quad]], by_hand: bool) -> Change:
    where, deleted, inserted, beside = map(tuple, quads.values())
    if len(deleted) > 1 or not (deleted or inserted):
        raise ValueError("a change must delete one quad, insert some, or do both")
    return Change(deleted[0] if deleted else None, inserted, where, beside, by_hand)


def terms_text(terms: Iterable[str]) -> str:
    """Terms as N-Quads writes them, less any that are empty."""
    return " ".join([_text(term) for term in terms if term])


def parse_fact(text: str) -> tuple[str, str, str]:
    """The reverse of `terms_text` for a triple, whose object may be lacking."""
    found = re.fullmatch(_TRIPLE, text)
    if found is None:
        raise ValueError(f"{text[:60]!r} is no triple")
    subject, predicate, value = map(_term, found.groups(""))
    return subject, predicate, value


def parse_value(text: str) -> str:
    """The reverse of `terms_text` for one IRI or literal."""
    if not re.fullmatch(_VALUE, text):
        raise ValueError(f"{text[:60]!r} is no IRI or literal")
    return _term(text)


def in_ascii(text: str) -> str:
    """One of these texts with escapes for all other characters, which any encoding keeps."""
    return text if text.isascii() else _NOT_ASCII.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0])
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"


def _change_text(change: Change, separator: str) -> str:
    deleted = [change.deleted] if change.deleted else []
    parts = zip(_VERBS, (change.where, deleted, change.inserted, change.beside), strict=True)
    lines = [f"{verb} {terms_text(quad)}" for verb, quads in parts for quad in quads]
    text = f" ;{separator}".join(lines) + " ."
    return _BY_HAND + text if change.by_hand else text


def _text(term: str) -> str:
    if term[0] in '"?':
        return term
    if term.startswith(BLANK):
        return BLANK + quote(term.removeprefix(BLANK), safe="")
    return f"<{term}>"


def _term(text: str) -> str:
    if text in ("", UNKNOWN_GRAPH, OPEN_IRI):
        return text
    if text.startswith(BLANK):
        return unquote(text)
    if text.startswith("<"):
        iri = unescaped(text[1:-1])
        if not is_iri(iri):
            raise ValueError(f"{text} is no IRI")
        return iri
    is_open = text.startswith(OPEN_LITERAL)
    value, suffix = ("", text.removeprefix(OPEN_LITERAL)) if is_open else literal_parts(text)
    if suffix.startswith("^^"):
        suffix = f"^^<{_term(suffix[2:])}>"
    return OPEN_LITERAL + suffix if is_open else literal_with(value, suffix)
