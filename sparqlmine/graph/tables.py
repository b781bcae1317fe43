"""Reads tab-separated triples, as users of AMIE and PyKEEN have them."""

import re
from collections.abc import Iterator, Sequence

from pyoxigraph import Literal, NamedNode, Quad

from sparqlmine.graph.files import DataFile
from sparqlmine.graph.names import Names

_COLUMN_OF = {
    **dict.fromkeys(("subject", "head", "source", "s", "h"), 0),
    **dict.fromkeys(("predicate", "relation", "property", "edge", "rel", "p", "r"), 1),
    **dict.fromkeys(("object", "tail", "target", "o", "t"), 2),
}
_LITERAL = re.compile(r'"(.*)"(?:@([A-Za-z0-9-]+)|\^\^\S+)?')
# A dot ends the line only after a bracket, a quote or a space: Apple_Inc. keeps its own.
_FINAL_DOTS = (">.", '".', " .")


def cell_iri(cell: str, names: Names) -> str:
    """The IRI, not yet validated, that a cell names. ValueError if it is empty or a literal."""
    text = _without_dot(cell)
    name = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    if not name or (text[0] == '"' and _LITERAL.fullmatch(text)):
        raise ValueError(
            "only an object can be quoted text; remove the quotes" if name else "a cell is empty"
        )
    return names.expand(name)


def _without_dot(cell: str) -> str:
    text = cell.strip()
    return text[:-1].rstrip() if text.endswith(_FINAL_DOTS) else text


def cell_blocks(file: DataFile) -> Iterator[tuple[Sequence[int], list[str]]]:
    """The table in blocks: the rows' line numbers, and their cells in the order of a triple."""
    order = None
    for first_line, block in file.blocks():
        try:
            text = block.decode()
        except UnicodeDecodeError as error:
            raise file.error(first_line + block.count(b"\n", 0, error.start), "not UTF-8") from None
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        numbers: Sequence[int]
        if order and (regular := _split_regular(text.removesuffix("\n"))):
            numbers, cells = range(first_line, first_line + len(regular) // 3), regular
        else:
            numbers, cells = _split_lines(file, first_line, text)
        if order is None and cells:
            order = [_COLUMN_OF.get(cell.strip(' ?"').lower(), -1) for cell in cells[:3]]
            if sorted(order) == [0, 1, 2]:
                numbers, cells = numbers[1:], cells[3:]
            else:
                order = [0, 1, 2]
        if order and order != [0, 1, 2]:
            written = cells.copy()
            for place, column in enumerate(order):
                cells[column::3] = written[place::3]
        yield numbers, cells


def _split_regular(text: str) -> list[str] | None:
    """The cells, if every line has three."""
    cells = text.replace("\n", "\t\n\t").split("\t")
    ends = cells[3::4]
    if len(cells) % 4 != 3 or not ends.count("\n") == len(ends) == text.count("\n"):
        return None
    del cells[3::4]
    return cells


def _split_lines(file: DataFile, first_line: int, text: str) -> tuple[list[int], list[str]]:
    numbers, cells = [], []
    for number, line in enumerate(text.split("\n"), first_line):
        row = line.rstrip().removesuffix("\t.").split("\t")
        if row == [""] or (line.startswith("#") and len(row) != 3):
            continue
        if len(row) != 3:
            found = f"{len(row)} columns" if len(row) > 1 else "no tab"
            raise file.error(number, f"expected subject, relation and object, but found {found}")
        numbers.append(number)
        cells += row
    return numbers, cells


def block_quads(
    file: DataFile, numbers: Sequence[int], cells: list[str], names: Names
) -> Iterator[Quad]:
    for number, *row in zip(numbers, cells[0::3], cells[1::3], cells[2::3], strict=True):
        if not any(map(str.strip, row)):
            continue
        try:
            subject, predicate = (NamedNode(cell_iri(cell, names)) for cell in row[:2])
            if literal := _LITERAL.fullmatch(_without_dot(row[2])):
                yield Quad(subject, predicate, Literal(literal[1], language=literal[2]))
            else:
                yield Quad(subject, predicate, NamedNode(cell_iri(row[2], names)))
        except ValueError as error:
            raise file.error(number, str(error)) from None


def table_quads(file: DataFile, names: Names) -> Iterator[Quad]:
    for numbers, cells in cell_blocks(file):
        yield from block_quads(file, numbers, cells, names)
