"""What the cells of a table of triples mean: names, IRIs, blank nodes or literals."""

import re
from collections.abc import Callable, Sequence

from pyoxigraph import BlankNode, Literal, NamedNode

from sparqlmine.sources.files.table import QUOTED, unquoted
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.names import XSD, Names, is_language, normal_form

_LITERAL = re.compile(r'"(.*)"(?:@([A-Za-z0-9-]+)|\^\^(\S+))?', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U(000[0-9A-Fa-f]{5})|([tnr\"'\\]))")
_NEEDS_QUOTES = re.compile(r'[,;"\n]')
_FULL_IRI = re.compile(r"<?(?:https?://|urn:)|_:")
_NODE = re.compile(r"<.*>|[A-Za-z_][\w+.-]*:\S+")
_KGTK_STRING = re.compile(r"'(.*)'(@[A-Za-z0-9-]+)")
_KGTK_VALUE = re.compile(r"[-+^@.\d]")  # numbers, quantities, dates and places
_KGTK_TIME = re.compile(r"\^\+?(-?\d{4,})(-\d\d)(-\d\d)(?:T[\d:]+Z?)?(?:/(9|1[0-4]))?")
"""A date and its precision. One coarser than a year stays a text, as XSD has no such type."""
_KGTK_PRECISIONS = {9: (1, "gYear"), 10: (2, "gYearMonth"), 11: (3, "date")}
_DATATYPES = {
    "integer": re.compile(r"[-+]?[0-9]+"),
    "decimal": re.compile(r"[-+]?[0-9]*\.[0-9]+"),
    "double": re.compile(r"[-+]?[0-9]*\.?[0-9]+[eE][-+]?[0-9]+"),
    "boolean": re.compile("true|false"),
}
# A dot ends the line only after a bracket, a quote or a space: Apple_Inc. keeps its own.
_FINAL_DOTS = (">.", '".', " .")


def cell_iri(cell: str, names: Names) -> str:
    """The IRI, not yet validated, that a cell names. ValueError if it is anything else."""
    text = _without_dot(cell)
    name = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    if not normal_form(name):
        raise ValueError("a cell is empty")
    if (text[0] == '"' and _LITERAL.fullmatch(text)) or text.startswith("_:"):
        raise ValueError("only an object can be a literal, and a relation has to be a name")
    return names.expand(text)


def cell_node(cell: str, names: Names, valid: Callable[[str], str]) -> NamedNode | BlankNode:
    if (text := _without_dot(cell)).startswith("_:"):
        return BlankNode("b" + text.encode().hex())
    return NamedNode(valid(cell_iri(cell, names)))


def cell_literal(cell: str, names: Names, valid: Callable[[str], str]) -> Literal | None:
    """A literal as N-Triples writes it, or None. Its datatype may have a prefix."""
    if not (found := _LITERAL.fullmatch(_without_dot(cell))):
        return None
    text, language, datatype = found.groups()
    text = _ESCAPE.sub(_unescaped, text)
    # Some programs write a character beyond U+FFFF as two escapes, which this joins.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if datatype:
        return Literal(text, datatype=NamedNode(valid(cell_iri(datatype, names))))
    return Literal(text, language=language if is_language(language) else "und")


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3]:
        return {"t": "\t", "n": "\n", "r": "\r"}.get(escape[3], escape[3])
    return chr(int(escape[1] or escape[2], 16))


def _without_dot(cell: str) -> str:
    text = cell.strip()
    return text[:-1].rstrip() if text.endswith(_FINAL_DOTS) else text


class Notation:
    """Rewrites the cells of one table, so that literals have quotes and names do not.

    Spreadsheets and R put quotes around names, while RDF tools put them around literals. A quoted
    object is therefore a name in a table that quotes only what needs it, or everything.
    """

    def __init__(
        self, first: Sequence[str], header: Sequence[str], separator: str, names: Names
    ) -> None:
        """`first` are the cells of the first triples."""
        self._names, self._separator = names, separator
        self._is_kgtk = {"node1", "label", "node2"} <= set(header)
        self._has_full_iris = all(map(_FULL_IRI.match, [*first[0::3], *first[1::3]]))
        self._quotes_literals = self._is_kgtk
        self._quoted_names: set[str] = set()

    def unquote_names(self, cells: list[str]) -> None:
        """For cells that still have the quotes that they had in the file."""
        rows = [n for n in range(0, len(cells), 3) if '"' in cells[n] + cells[n + 1] + cells[n + 2]]
        objects = []
        for row in rows:
            subject, relation, value = (cell.strip() for cell in cells[row : row + 3])
            cells[row : row + 2] = unquoted(subject), unquoted(relation)
            if subject.startswith('"'):
                self._quoted_names.add(subject)
            quotes_everything = any(map(self._is_needlessly_quoted, (subject, relation)))
            has_doubled_quotes = QUOTED.fullmatch(value) and '""' in value[1:-1]
            if quotes_everything or has_doubled_quotes:
                cells[row + 2] = unquoted(value)
            elif value.startswith('"'):
                objects.append(row + 2)
                self._quotes_literals = self._quotes_literals or (
                    subject.startswith("<")
                    or self._is_needlessly_quoted(value)
                    or bool(_LITERAL.fullmatch(value) and not value.endswith('"'))
                    or is_label(self._names.expand(relation))
                )
        for place in objects:
            if not self._quotes_literals or cells[place].strip() in self._quoted_names:
                cells[place] = unquoted(cells[place])

    def quote_literals(self, cells: list[str]) -> None:
        """SPARQL results and KGTK write some literals without double quotes."""
        if self._is_kgtk or self._has_full_iris:
            cells[2::3] = [
                cell if cell.startswith(("<", "http", '"')) else self._quoted(cell, subject)
                for subject, cell in zip(cells[0::3], cells[2::3], strict=True)
            ]

    def _quoted(self, cell: str, subject: str) -> str:
        text = _without_dot(cell)
        if string := _KGTK_STRING.fullmatch(text):
            return f'"{string[1]}"{string[2]}'
        if self._is_kgtk and (time := _KGTK_TIME.fullmatch(text)):
            year, month, day, precision = time.groups("11")
            parts, datatype = _KGTK_PRECISIONS[min(int(precision), 11)]
            return f'"{"".join([year, month, day][:parts])}"^^<{XSD}{datatype}>'
        if self._has_full_iris:
            is_name = not text or _NODE.fullmatch(text) or not _FULL_IRI.match(subject.strip())
        else:
            is_name = not _KGTK_VALUE.match(text) or bool(_KGTK_VALUE.match(subject))
        if is_name or text.startswith('"'):
            return cell
        datatype = next((n for n, form in _DATATYPES.items() if form.fullmatch(text)), "string")
        return '"' + text.replace("\\", "\\\\") + f'"^^<{XSD}{datatype}>'

    def _is_needlessly_quoted(self, cell: str) -> bool:
        found = QUOTED.fullmatch(cell)
        return bool(found and not (_NEEDS_QUOTES.search(found[1]) or self._separator in found[1]))
