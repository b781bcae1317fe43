"""Changes as a SPARQL update."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sparqlmine.results.edits import Change
from sparqlmine.runtime.templates import query
from sparqlmine.sources.database import batches
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.datatypes import NUMBER, NUMBER_GRAMMARS, fits_grammar
from sparqlmine.terms.literals import is_literal, literal_parts, literal_with
from sparqlmine.terms.names import XSD
from sparqlmine.terms.quads import Quad, term_text

_ESCAPE = re.compile(r"\\(?:\\([uU])|u([0-9A-Fa-f]{4})|.)")
_MOST_COMPUTED_LITERALS = 20


class _Operation(NamedTuple):
    """Changes that have to be made at once, since they share a blank node."""

    deleted: Sequence[Quad]
    inserted: Sequence[Quad]
    where: Sequence[Quad] = ()


def update_text(changes: Sequence[Change], *, undo: bool = False) -> Iterator[str]:
    """The update that makes the changes, or with `undo` the one that takes them back."""
    ground = [one for one in changes if not any(quad.blank_nodes for quad in one.quads)]
    deleted = sorted({change.deleted for change in ground if change.deleted})
    inserted = sorted({quad for change in ground for quad in change.inserted})
    operations = _with_blank_nodes(changes)
    if undo:
        deleted, inserted = inserted, deleted
        operations = [_Operation(new, old, where) for old, new, where in operations]
        # A node is found again most surely once the inserted quads are gone.
        operations.sort(key=lambda operation: not operation.deleted)
    texts = [
        *_of_data(deleted, is_deletion=True),
        *map(_of_pattern, operations),
        *_of_data(inserted, is_deletion=False),
    ]
    for number, text in enumerate(texts):
        yield f";\n{text}\n" if number else f"{text}\n"


def comment(text: str) -> str:
    """One line of comment. Some engines expand escapes even there, so it has no backslash."""
    return "# " + " ".join(text.replace("\\", "/").split()) + "\n"


def _with_blank_nodes(changes: Iterable[Change]) -> list[_Operation]:
    """An operation for each change of a stated blank node, and one for each new blank node."""
    operations = []
    of_new_node: dict[str, list[Quad]] = defaultdict(list)
    for change in changes:
        nodes = [node for quad in change.quads for node in quad.blank_nodes]
        where = [quad for quad in change.where if quad.blank_nodes]
        if nodes and (change.deleted or where):
            deleted = [change.deleted] if change.deleted else []
            operations.append(_Operation(deleted, change.inserted, where))
        elif nodes:  # the facts of a path may share the first of their new nodes
            of_new_node[nodes[0]] += change.inserted
    return operations + [_Operation([], list(dict.fromkeys(new))) for new in of_new_node.values()]


def _of_data(quads: Sequence[Quad], *, is_deletion: bool) -> Iterator[str]:
    """Servers refuse very long operations, so the quads go in batches.

    Each batch has one graph, since Virtuoso keeps tagged and typed texts without a word if one
    operation deletes from several graphs.
    """
    template = "delete_data" if is_deletion else "insert_data"
    graph_of = attrgetter("graph")
    for _, group in groupby(sorted(quads, key=graph_of), graph_of):
        in_graph = list(group)
        computed = [quad for quad in in_graph if _must_be_computed(quad.object)]
        plain = [quad for quad in in_graph if not _must_be_computed(quad.object)]
        for batch in batches(plain):
            yield query(template, triples=_block(batch, {}))
        for batch in batches(computed, _MOST_COMPUTED_LITERALS):
            yield _of_pattern(_Operation(batch, []) if is_deletion else _Operation([], batch))


def _of_pattern(operation: _Operation) -> str:
    """A stated blank node becomes a variable. One that is only inserted is a new node."""
    deleted, inserted, where = operation
    matched = [*where, *(quad for quad in deleted if quad.blank_nodes)]
    names: dict[str, str] = {}
    bindings, tests = [], []
    for quad in (*matched, *deleted, *inserted):
        for node in quad.blank_nodes:
            if node not in names and quad in matched:
                names[node] = f"?node{len(names) + 1}"
                tests.append(f"FILTER(isBlank({names[node]}))")
            names.setdefault(node, f"{BLANK}new{len(names) + 1}")
        if quad.object not in names and _must_be_computed(quad.object):
            text, suffix = literal_parts(quad.object)
            names[quad.object] = f"?value{len(names) + 1}"
            literal = f"STRDT({_term(literal_with(text, ''))}, {suffix.removeprefix('^^')})"
            bindings.append(f"BIND({literal} AS {names[quad.object]})")
    parts = [("DELETE", deleted), ("INSERT", inserted)]
    templates = [f"{verb} {{\n{_block(quads, names)}\n}}" for verb, quads in parts if quads]
    pattern = "\n".join([*bindings, _block(matched, names), *tests])
    return query("modify", templates="\n".join(templates), pattern=pattern)


def _must_be_computed(term: str) -> bool:
    """Whether Virtuoso would alter or refuse this literal in a query, though it loads it.

    It does that to durations, and to numbers and truth values that are badly written. STRDT gives
    the term that it has stored.
    """
    if not (is_literal(term) and term.endswith(">")):
        return False
    text, suffix = literal_parts(term)
    datatype = suffix[3:-1]
    if datatype in NUMBER_GRAMMARS:
        return not (fits_grammar(text, datatype) and re.fullmatch(NUMBER, text))
    if datatype == XSD + "boolean":
        return not fits_grammar(text, datatype)
    return datatype.startswith(XSD) and datatype.lower().endswith("duration")


def _block(quads: Iterable[Quad], names: dict[str, str]) -> str:
    lines_of = defaultdict(list)
    for quad in quads:
        terms = [names.get(term) or _term(term) for term in quad.triple]
        lines_of[quad.graph].append(" ".join(terms) + " .")
    blocks = []
    for graph, lines in sorted(lines_of.items()):
        blocks += [f"GRAPH <{graph}> {{", *lines, "}"] if graph else lines
    return "\n".join(blocks)


def _term(term: str) -> str:
    """SPARQL 1.1 expands \\u before it parses, even after an escaped backslash, and rdflib takes
    up to eight digits for it. So a literal has only escapes of eight digits."""

    def escape(found: re.Match[str]) -> str:
        if found[1]:
            return f"\\\\\\U{ord(found[1]):08X}"
        return f"\\U0000{found[2]}" if found[2] else found[0]

    return _ESCAPE.sub(escape, term) if is_literal(term) else term_text(term)
