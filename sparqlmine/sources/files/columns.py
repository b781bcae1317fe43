"""Decides which columns of a table are the subject, the relation and the object.

The header must account for all three, and the data must agree. Otherwise the table is refused.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.sources.files.table import Row
from sparqlmine.sources.files.workbook import TITLE_ROWS
from sparqlmine.terms.names import normal_form

# The names of the subject's and the object's columns go in pairs.
_CERTAIN_ENDS = (("subject", "object"), ("head", "tail"), ("node1", "node2"))
_ENDS = (
    *_CERTAIN_ENDS,
    *(("subj", "obj"), ("sub", "obj"), ("s", "o"), ("h", "t"), ("lhs", "rhs")),
    *(("entity1", "entity2"), ("e1", "e2"), ("from", "to"), ("start", "end")),
    *(("source", "target"), ("source", "destination"), ("src", "dst"), ("src", "tgt")),
)
_END_SUFFIXES = ("", "id", "iri", "uri", "node", "entity", "name", "label")
# Best first. The later ones are also common as values, and as names of other columns.
_CERTAIN_RELATIONS = ("predicate", "relation", "relationship", "pred", "rel", "metaedge")
_RELATIONS = (*_CERTAIN_RELATIONS, "property", "edge", "interaction", "p", "r", "label", "type")
_RELATION_SUFFIXES = ("", "id", "iri", "uri", "type", "name", "label")
_ROLE_OF = {
    **{subject + suffix: 0 for (subject, _), suffix in product(_ENDS, _END_SUFFIXES)},
    **{"".join(parts): 1 for parts in product(_RELATIONS, _RELATION_SUFFIXES)},
    **{value + suffix: 2 for (_, value), suffix in product(_ENDS, _END_SUFFIXES)},
}
_NO_RELATIONS = {"", "directed", "undirected", "mixed"}  # as in Gephi's column Type
_TRUTH_COLUMNS = ("label", "truth", "valid", "correct")
_TRUTH_VALUES = ({"0", "1"}, {"-1", "1"}, {"false", "true"})
_NO_HEADING = re.compile(r"<.*|\w+:\S.*|[-+.,\d]+")
_FACT_ID = re.compile(r"<?id_\S*|#\d+|")
_ROWS_TO_JUDGE_BY = 8

Places = tuple[int, int, int]


class UnclearError(Exception):
    """The reason why the roles of the columns are not certain."""


@dataclass(frozen=True)
class Columns:
    places: Places
    """Of the subject, the relation and the object, from 0."""
    width: int
    """A row with more cells than this is an error."""
    first_line: int
    """Rows before it are titles."""
    header: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [(self.header[p] if self.header else "") or str(p + 1) for p in self.places]


def requested_columns(given: str | Sequence[str | int] | None) -> tuple[str, ...]:
    """The value of `--columns`, checked."""
    if given is None:
        return ()
    listed = given.split(",") if isinstance(given, str) else given
    parts = tuple(normal_form(str(part)) for part in listed)
    if len(set(parts) - {""}) != 3 or len(parts) != 3:
        raise UsageError(
            f"--columns is {','.join(parts)!r}. Give three columns, for the subject, the relation "
            "and the object: by name, as in from,type,to, or by number from 1, as in 1,3,2."
        )
    return parts


def is_header(requested: tuple[str, ...], cells: list[str]) -> bool:
    """Whether a row has the columns that the user named, or a word for each of the three roles."""
    names = {normal_form(cell).lower() for cell in cells}
    has_requested = bool(requested) and all(name.lower() in names for name in requested)
    return has_requested or {0, 1, 2} <= set(_roles(cells))


def find_columns(
    rows: list[Row], requested: tuple[str, ...], origin: str, *, has_header: bool, are_facts: bool
) -> Columns:
    """`rows` are the table's first, with no quotes around cells and no empty cells at the end.

    Triples that are not facts need not look like a graph, and may be marked as true or false.
    """
    full = [row for row in rows if sum(map(bool, row[1])) >= 3]
    if 2 * len(full) <= len(rows) - TITLE_ROWS or not full:
        raise SparqlmineError(
            f"{origin}: most rows have fewer than three columns, as in line {rows[-1][0]}. Give "
            "the subject, the relation and the object a column each (in a text file, with a tab, "
            "comma, semicolon, bar or space between them), "
            "or name another format with --input-format. If it holds no triples, leave it out by "
            "naming the other files."
        )
    if are_facts and {"confidence", "scorer"} <= set(map(_word, full[0][1])):
        raise SparqlmineError(
            f"{origin} holds predictions, which are no facts. "
            "Take the accepted ones from it with `sparqlmine export`."
        )
    if not has_header:
        full = _without_pandas_numbers(full)
    try:
        if requested:
            return _as_requested(full, requested, has_header)
        return _by_header(full, are_facts) or _by_position(full, has_header, are_facts)
    except UnclearError as reason:
        raise SparqlmineError(
            f"{origin}: {reason}. Name the subject's, relation's and object's columns with "
            "--columns: by their names in the header, or by number from 1 if there is none."
        ) from None


def _without_pandas_numbers(rows: list[Row]) -> list[Row]:
    """pandas saves unnamed columns under the header `0,1,2`, or `,0,1,2` with its row numbers.

    In a table of integer ids, `0,1,2` may be a fact, and so it stays.
    """
    (_, first), *others = rows
    has_index = not first[0]
    titles = first[has_index:]
    if not others or titles != [str(number) for number in range(len(titles))]:
        return rows
    if has_index:
        if min(sum(map(bool, cells[1:])) for _, cells in others) < 3:
            return rows
        return [(number, ["", *cells[1:]]) for number, cells in others]
    return rows if any(map(str.isdecimal, _column(others, 1))) else others


def _word(cell: str) -> str:
    """`:START_ID(Person)` is `startid`, and `?s` is `s`."""
    return re.sub(r"\(.*\)|[\W_]", "", normal_form(cell).lower())


def _roles(cells: Iterable[str]) -> list[int | None]:
    return [_ROLE_OF.get(_word(cell)) for cell in cells]


def _column(rows: list[Row], place: int) -> list[str]:
    return [cells[place] for _, cells in rows if place < len(cells)]


def _under_header(rows: list[Row], at: int, places: Places) -> Columns:
    """The rows above the header are titles, unless they are facts, as in a sorted file."""
    number, header = rows[at]
    widths = Counter(len(cells) for _, cells in rows[at + 1 :])
    if widths.keys() == {len(header) + 1} and all(c[0].isdigit() for _, c in rows[at + 1 :]):
        # R writes row numbers, and no name for their column.
        shifted = _places([place + 1 for place in places])
        return Columns(shifted, len(header) + 1, number + 1, ("", *header))
    relations = set(_column(rows[at + 1 :], places[1]))
    above = _column(rows[:at], places[1])
    has_facts = bool(relations.intersection(above)) or len(set(above)) < len(above)
    return Columns(places, len(header), rows[0][0] if has_facts else number + 1, tuple(header))


def _as_requested(rows: list[Row], requested: tuple[str, ...], has_header: bool) -> Columns:
    """`subject,object,relation` can only mean the order of the roles, and so is read as that."""
    roles, starts = _roles(requested), [cells for _, cells in rows[:TITLE_ROWS]]
    order = [roles.index(role) for role in range(3)] if set(roles) == {0, 1, 2} else []
    wanted = [requested[n].lower() for n in (order if order and roles[1] != 1 else range(3))]
    are_numbers = all(name.isdecimal() for name in wanted)
    for at, cells in enumerate([] if are_numbers else starts):
        if set(wanted) <= set(names := [normal_form(cell).lower() for cell in cells]):
            return _under_header(rows, at, _places([names.index(name) for name in wanted]))
    header = next((at for at, cells in enumerate(starts) if {0, 1, 2} <= set(_roles(cells))), None)
    if not (are_numbers or (order and header is None and not has_header)):
        raise UnclearError(f"no header has the columns {', '.join(requested)}")
    places = _places([int(name) - 1 for name in wanted] if are_numbers else order)
    width = max(len(cells) for _, cells in rows)
    if not 0 <= min(places) <= max(places) < width:
        raise UnclearError(f"its columns have the numbers 1 to {width}")
    if header is not None or has_header:
        number, cells = rows[header or 0]
        return Columns(places, width, number + 1, (*cells, *[""] * (width - len(cells))))
    return Columns(places, width, rows[0][0])


def _places(places: Sequence[int]) -> Places:
    subject, relation, value = places
    return subject, relation, value


def _by_header(rows: list[Row], are_facts: bool) -> Columns | None:
    """None if no row near the top has a word for each role."""
    for at, (number, header) in enumerate(rows[:TITLE_ROWS]):
        if not {0, 1, 2} <= set(_roles(header)) or (at and not _stands_out(header, rows)):
            continue
        subject, value = _ends(header)
        problem = ""
        for relation in _relation_candidates(header):
            columns = _under_header(rows, at, (subject, relation, value))
            data = [row for row in rows[at + 1 :] if row[1] != header]
            if not are_facts or not (disagreement := _disagreement(data, columns)):
                return columns
            problem = problem or disagreement
            if _marks_false_rows(data, columns):
                break  # or else a column `label` of truth values would be tried as the relations
        raise UnclearError(f"the data does not agree with the header in line {number}: {problem}")
    return None


def _ends(header: list[str]) -> tuple[int, int]:
    """The subject's and the object's columns.

    Some words need care: `source` often names the provenance, and `from` and `start` a date.
    """
    words, roles = list(map(_word, header)), _roles(header)
    for suffix in _END_SUFFIXES:
        pairs = [(s, o) for s, o in _ENDS if {s + suffix, o + suffix} <= set(words)]
        if not pairs:
            continue
        subject, value = (words.index(word + suffix) for word in pairs[0])
        has_rival = pairs[0][0] == "source" and (
            subject > value or any(word in words for word, _ in _ENDS if word != "source")
        )
        if pairs[0] in _CERTAIN_ENDS or len(header) == 3 or not (len(pairs) > 1 or has_rival):
            return subject, value
        break
    subjects = [n for n, role in enumerate(roles) if role == 0]
    if len(subjects) == roles.count(2) == 1 and (len(header) == 3 or subjects[0] < roles.index(2)):
        return subjects[0], roles.index(2)
    names = ", ".join(header)
    raise UnclearError(f"the header ({names}) leaves the subject or the object in doubt")


def _relation_candidates(header: list[str]) -> Iterator[int]:
    words = list(map(_word, header))
    for word in map("".join, product(_RELATIONS, _RELATION_SUFFIXES)):
        if word in words:
            yield words.index(word)


def _by_position(rows: list[Row], has_header: bool, are_facts: bool) -> Columns:
    number, first = rows[0]
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    used = [n for n in range(max(width, len(first))) if any(_column(rows, n))]
    if width in (4, 5) and all(_FACT_ID.fullmatch(cell) for cell in _column(rows, 0)) and 0 in used:
        return Columns((1, 2, 3), 5, number)  # YAGO has an id first, and sometimes a number last
    columns = Columns(_places(used[:3]), max(used) + 1, number)
    if len(used) > 3 and are_facts and not _starts_with_triples(rows, used):
        raise UnclearError(
            _marks_false_rows(rows, columns)
            or f"it has {len(used)} columns, and no header that names a subject, a relation and "
            "an object"
        )
    if has_header or _is_unknown_header(first, rows):
        roles = _roles(first[n] for n in used[:3] if n < len(first))
        in_place = all(role in (None, n) for n, role in enumerate(roles))
        names_relation = _word(first[min(used[1], len(first) - 1)]) in _CERTAIN_RELATIONS
        if not (in_place and (has_header or names_relation)):
            raise UnclearError(
                f"line {number} ({', '.join(first)}) looks like a header, but does not name a "
                "subject, a relation and an object"
            )
        columns, rows = Columns(columns.places, columns.width, number + 1, tuple(first)), rows[1:]
    if are_facts and (problem := _disagreement(rows, columns)):
        raise UnclearError(f"the order of the columns, or their meaning, is unclear: {problem}")
    return columns


def _starts_with_triples(rows: list[Row], used: list[int]) -> bool:
    """Whether the first and third column share entities, and no other column has any."""
    subjects, relations, objects, *others = (set(_column(rows, place)) - {""} for place in used)
    entities = subjects | objects
    return (
        bool(subjects & objects)
        and 2 * len(relations) < len(rows)
        and not any(entities & column for column in (relations, *others))
    )


def _stands_out(cells: list[str], rows: list[Row]) -> bool:
    """Whether no cell of this row comes again in its column."""
    return not any(
        cell and cell == other
        for _, others in rows
        if others != cells
        for cell, other in zip(cells, others, strict=False)
    )


def _is_unknown_header(first: list[str], rows: list[Row]) -> bool:
    """Whether the first row looks like a header, although it does not name all three roles.

    None of its cells may recur in its column. It must also have typical header words, or be written
    unlike the other rows, or be the only row that shares no cell with another.
    """
    if any(map(_NO_HEADING.fullmatch, first)) or not _stands_out(first, rows):
        return False
    if len(set(_roles(first)) - {None}) > 1 or set(map(_word, first)) & set(_CERTAIN_RELATIONS):
        return True
    others = [row for row in rows if row[1] != first]
    uses = Counter(cell for _, cells in others for cell in cells)
    if len(others) < _ROWS_TO_JUDGE_BY or any(uses[cell] for cell in first[::2] if cell):
        return False
    unlike = sum(
        20 * list(map(_look, _column(others, place))).count(_look(cell)) < len(others)
        for place, cell in enumerate(first)
    )
    return unlike > 1 or all(any(uses[cell] > 1 for cell in cells if cell) for _, cells in others)


def _look(cell: str) -> tuple[bool, bool]:
    """Whether the cell starts with a capital, and whether it is more than plain words."""
    return cell[:1].isupper(), bool(re.search(r"[\d/<:]", cell))


def _disagreement(rows: list[Row], columns: Columns) -> str:
    """Why the data contradicts these columns, or "". Relations should be few, and no entities."""
    subjects, relations, objects = (set(_column(rows, place)) for place in columns.places)
    names = columns.names
    if rows and {relation.lower() for relation in relations} <= _NO_RELATIONS:
        return f"column {names[1]} holds no relations"
    if len(relations) == len(rows) > 30 and columns.width > 3:
        return f"column {names[1]} is different in every row"
    if problem := _marks_false_rows(rows, columns):
        return problem
    for name, values, other in ((names[2], objects, subjects), (names[0], subjects, objects)):
        if values & (relations | other) or (values is subjects and len(values) == 1):
            continue
        are_entities = 5 * len(relations & other) > len(relations) > len(values)
        are_many = 3 * len(relations) > len(rows) > 30 and len(relations) > 2 * len(values) + 3
        are_far_more = values is objects and len(relations) > 8 * len(values) + 30
        if are_many or are_far_more or (are_entities and len(rows) >= _ROWS_TO_JUDGE_BY):
            return f"column {name} looks more like relations than column {names[1]}"
    return ""


def _marks_false_rows(rows: list[Row], columns: Columns) -> str:
    """Which other column seems to hold truth values, if any does."""
    for place in set(range(columns.width)) - set(columns.places):
        title = _word(columns.header[place]) if columns.header else "label"
        if title in _TRUTH_COLUMNS and set(map(str.lower, _column(rows, place))) in _TRUTH_VALUES:
            return f"column {place + 1} seems to mark some rows as false. Remove those rows"
    return ""
