"""Reads tab-separated triples, as users of AMIE and PyKEEN have them."""

import re
from collections.abc import Iterator
from itertools import repeat

from pyoxigraph import Literal, NamedNode, Quad

from sparqlmine.graph.files import DataFile
from sparqlmine.graph.names import Names, is_iri

_COLUMN_OF = {
    **dict.fromkeys(("subject", "head", "source", "s", "h"), 0),
    **dict.fromkeys(("predicate", "relation", "property", "p", "r"), 1),
    **dict.fromkeys(("object", "tail", "target", "o", "t"), 2),
}
_LITERAL = re.compile(r'"(.*)"(?:@([A-Za-z0-9-]+)|\^\^\S+)?')
# A dot ends the line only after a bracket, a quote or a space: Apple_Inc. keeps its own.
_FINAL_DOT = re.compile(r'(?<=[>" \t])\.[ \t]*$', re.MULTILINE)


class TableTerms(dict[str, NamedNode | Literal]):
    """The term that each cell stands for, worked out once."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def __missing__(self, cell: str) -> NamedNode | Literal:
        text = cell.strip()
        term: NamedNode | Literal
        if literal := _LITERAL.fullmatch(text):
            term = Literal(literal[1], language=literal[2])
        else:
            name = text[1:-1] if text.startswith("<") and text.endswith(">") else text
            if not name:
                raise ValueError("a cell is empty")
            if not is_iri(iri := self._names.expand(name)):
                raise ValueError(f"{text} is not a valid IRI")
            term = NamedNode(iri)
        self[cell] = term
        return term


def cell_blocks(file: DataFile) -> Iterator[tuple[list[int] | range, list[str]]]:
    """The table in blocks: the rows' line numbers, and their cells in the order of a triple."""
    order = None
    for first_line, block in file.blocks():
        try:
            text = block.decode().replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        except UnicodeDecodeError as error:
            raise file.error(first_line + block.count(b"\n", 0, error.start), "not UTF-8") from None
        if any(ending in text for ending in (">.", '".', " .", "\t.")):
            text = _FINAL_DOT.sub("", text)
        numbers, cells = _split(file, first_line, text)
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


def _split(file: DataFile, first_line: int, text: str) -> tuple[list[int] | range, list[str]]:
    lines = text.split("\n")
    regular = set(map(str.count, lines, repeat("\t"))) == {2}
    if regular and "\t\t" not in text and not text.startswith("#") and "\n#" not in text:
        return range(first_line, first_line + len(lines)), text.replace("\n", "\t").split("\t")
    numbers, cells = [], []
    for number, line in enumerate(lines, first_line):
        row = line.rstrip().split("\t")
        if row == [""] or (line.startswith("#") and len(row) != 3):
            continue
        if len(row) != 3:
            raise file.error(
                number, f"expected subject, relation and object, but found {len(row)} column(s)"
            )
        numbers.append(number)
        cells += row
    return numbers, cells


def block_quads(
    file: DataFile, numbers: list[int] | range, cells: list[str], terms: TableTerms
) -> Iterator[Quad]:
    for number, *row in zip(numbers, cells[0::3], cells[1::3], cells[2::3], strict=True):
        try:
            subject, predicate, value = (terms[cell] for cell in row)
        except ValueError as error:
            raise file.error(number, str(error)) from None
        if not isinstance(subject, NamedNode) or not isinstance(predicate, NamedNode):
            raise file.error(number, "only an object can be a literal; remove the quotes")
        yield Quad(subject, predicate, value)


def table_quads(file: DataFile, names: Names) -> Iterator[Quad]:
    terms = TableTerms(names)
    for numbers, cells in cell_blocks(file):
        yield from block_quads(file, numbers, cells, terms)
