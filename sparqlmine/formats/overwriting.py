"""Proves that a file is an earlier output which nobody has changed, so that it may be replaced.

A format that allows comments ends in a checksum. A table cannot, so its checksum goes into an
extended attribute. Where that is missing, the table has to be laid out exactly as we write it.
"""

import csv
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from pyoxigraph import RdfFormat, parse

from sparqlmine.sources.files.data_file import SIGNATURE
from sparqlmine.terms.names import SM

RULES, EXPORTED_RULES, PREDICTIONS = "rules", "exported rules", "predictions"
FACTS, PAIRS, DATA_SET = "accepted facts", "open pairs", "data set"
MODEL = "model"
ANY_KIND = "output"
"""For formats that only one kind of output has, such as plots."""

_SEAL = re.compile(rb"sparqlmine ([a-z ]+), checksum ([0-9a-f]{16})")
_LAST_LINE = {
    **dict.fromkeys(("ttl", "nt", "nq", "trig", "n3", "ru", "rq", "png"), "# {}\n"),
    **dict.fromkeys(("rdf", "svg"), "<!-- {} -->\n"),
    "pdf": "% {}\n",
    **dict.fromkeys(("json", "jsonld"), ', "checksum": "{}"}}\n'),  # closes the outer object
}
_ATTRIBUTE = "user.sparqlmine"

_IRI, _COUNT, _SHARE = r"(?:[A-Za-z][\w+.-]*|_):\S+", "[0-9]+", r"[01]\.[0-9]+"
_TEXT = "(?s:.*)"
_CELLS = {
    **dict.fromkeys(("subject", "predicate"), _IRI),
    "object": rf'{_IRI}|".*"\S*|',
    **dict.fromkeys(("support", "pca_body_size", "head_size", "body_size", "rank"), _COUNT),
    **dict.fromkeys(("confidence", "pca_confidence", "head_coverage"), _SHARE),
    **dict.fromkeys(("subject_label", "predicate_label", "object_label", "label"), _TEXT),
    **dict.fromkeys(("reason", "reason_2", "reason_3", "known_values", "evidence"), _TEXT),
    **dict.fromkeys(("rule", "mention", "correction", "via", "paths", "steps"), _TEXT),
    **dict.fromkeys(("base", "link_predicate", "type_predicate", "subclass_predicate"), r"\S+"),
    **dict.fromkeys(("scorer", "command"), "[a-z -]*"),
    "standard_confidence": _SHARE,
    "functional_variable": r"\?[xy]",
    "known_iris": f"(?:{_IRI} ?)*+",
    **dict.fromkeys(("entailed", "repair"), "(true)?"),
    "share": f"({_SHARE})?",
    "tie": "(tie-[0-9a-f]+)?",
    "score": r"[-+.e0-9]+",
    "kind": "wrong|missing|duplicate",
    "twins": r"(?:\^?<\S+> ?)*+",
    **dict.fromkeys(("verdict", "verdict_when_exported"), ""),
}
"""What we write in each column of a table."""
_LINES = {
    "anyburl": r"\d+\t\d+\t[-.e0-9]+\t\S+ <= \S+(, \S+)*\n",
    "qs": r"Q\d+\tP\d+\tQ\d+\n",
    "jsonl": r'\{"triple": \[.*\], "sought": "\w+", "rank": [.0-9]+, "candidates": \[.*\]\}\n',
    "txt": r".+ .+ .+\nHeads: (.*\t)?\nTails: (.*\t)?\n",
}


def sealed(text: Iterable[str], kind: str, format: str = "ttl") -> Iterator[str]:
    """The text, and then the line with its checksum."""
    digest = hashlib.sha256()
    for part in text:
        digest.update(part.encode())
        yield part
    yield _LAST_LINE[format].format(_seal_text(kind, digest.hexdigest()))


def seal(path: Path, format: str, kind: str) -> None:
    """Record the checksum of a file that has just been written, unless it ends in one."""
    found = _SEAL.search(end := _checksum_text(path, format))
    if found and end.endswith(_LAST_LINE.get(format, "{}").format(found[0].decode()).encode()):
        return
    text = _seal_text(kind, _digest(path, path.stat().st_size))
    if format in _LAST_LINE:
        with path.open("ab") as file:
            file.write(_LAST_LINE[format].format(text).encode())
    else:
        with suppress(OSError, AttributeError):  # not every system has extended attributes
            os.setxattr(path, _ATTRIBUTE, text.encode())


def is_unchanged(path: Path) -> bool:
    """Whether the file has a checksum, and still matches it."""
    return bool(_sealed_as(path, path.suffix[1:].lower()))


def may_replace(path: Path, format: str, kind: str) -> bool:
    """Whether the file is missing, empty, or an unchanged output of the same kind."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return True
    if not path.is_file():
        return False
    found = _sealed_as(path, format)
    if found is None:
        with suppress(ValueError, SyntaxError, csv.Error):
            return kind in _kinds_by_layout(path, format, kind)
    return bool(found) and kind in (found, ANY_KIND)


def _seal_text(kind: str, digest: str) -> str:
    return f"sparqlmine {kind}, checksum {digest[:16]}"


def _digest(path: Path, size: int) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(min(1 << 20, size - file.tell())):
            digest.update(block)
    return digest.hexdigest()


def _checksum_text(path: Path, format: str) -> bytes:
    """The end of the file, or else its extended attribute."""
    if format in _LAST_LINE:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 100, 0))
            return file.read()
    with suppress(OSError, AttributeError):
        return os.getxattr(path, _ATTRIBUTE)
    return b""


def _sealed_as(path: Path, format: str) -> str | None:
    """The kind that the checksum is for: empty if it is wrong, and None if there is none."""
    size, written = path.stat().st_size, _checksum_text(path, format)
    if not (found := _SEAL.search(written)):
        return None
    last_line = _LAST_LINE.get(format, "").format(found[0].decode()).encode()
    digest = _digest(path, size - len(last_line))
    is_right = written.endswith(last_line) and digest.startswith(found[2].decode())
    return found[1].decode() if is_right else ""


def _kinds_by_layout(path: Path, format: str, wanted: str) -> set[str]:
    """The kinds of output that the file looks like in every line."""
    with path.open(encoding="utf-8", newline="") as lines:
        if format in _LINES:
            return {wanted} if re.fullmatch(f"(?:{_LINES[format]})*+", lines.read()) else set()
        readers: dict[str, Callable[[Iterator[str]], set[str]]] = {
            "ttl": _kinds_of_turtle,
            "tsv": _kinds_of_tsv,
            "csv": _kinds_of_csv,
        }
        kinds = readers[format](lines) if format in readers else set()
    return kinds and {*kinds, ANY_KIND}


def _kinds_of_turtle(lines: Iterator[str]) -> set[str]:
    """Turtle is ours only if it has no comments, and only the statements that we write."""
    first, text = next(lines), "".join(lines)
    if not first.startswith(SIGNATURE) or re.search(r"(?m)(^|[;,.])[ \t]*#", text):
        return set()
    kinds = {SM + "Run": PREDICTIONS, SM + "RuleSet": RULES}
    own, found = re.compile("<urn:sparqlmine:(prediction|reason|rules?|run):"), set()
    for quad in parse(text, RdfFormat.TURTLE):
        predicate = quad.predicate.value
        is_ours = own.match(str(quad.subject)) and not predicate.endswith("comment")
        if not (predicate.startswith(SM) or (is_ours and "//www.w3.org/" in predicate)):
            return set()
        found.add(kinds.get(getattr(quad.object, "value", ""), ""))
    return found - {""}


def _kinds_of_tsv(lines: Iterator[str]) -> set[str]:
    rows = (line.removesuffix("\n").split("\t") for line in lines)
    header = next(rows)
    is_ours = header[:3] == ["rule", "support", "pca_body_size"] and _fit(header, rows)
    return {RULES} if is_ours else set()


def _kinds_of_csv(lines: Iterator[str]) -> set[str]:
    first = next(lines)
    if not (first.startswith("\ufeff") and first.endswith("\r\n")):
        return set()
    header, rows = first[1:-2].split(","), csv.reader(lines, strict=True)
    if header == ["subject", "predicate", "object"]:  # so is a user's graph, but that is not sorted
        facts = list(rows)
        is_sorted = all(a < b for a, b in pairwise(facts) if a[1:2] == b[1:2])
        return {FACTS, DATA_SET} if is_sorted and _fit(header, facts) else set()
    if header[:4] == ["subject", "object", "a_to_b", "b_to_c"]:
        is_ours = len(header) > 4 and all(len(row) == len(header) for row in rows)
        return {DATA_SET} if is_ours else set()
    kind = {"score": PAIRS, "object": PREDICTIONS}.get("".join(header[2:3]))
    is_ours = (kind == PAIRS or "scorer" in header) and _fit(header, rows)
    return {kind} if kind and is_ours else set()


def _fit(header: list[str], rows: Iterable[list[str]]) -> bool:
    if not _CELLS.keys() >= set(header):
        return False
    forms = [re.compile(_CELLS[name]) for name in header]
    return all(
        len(row) == len(forms) and all(map(re.Pattern.fullmatch, forms, row)) for row in rows
    )
