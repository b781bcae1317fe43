"""The rule files of other miners: AMIE's output, and AnyBURL's format."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import Atom, Rule, X, Y, is_variable
from sparqlmine.rules.syntax import rule_text
from sparqlmine.sources.files.cells import cell_iri
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import Names

Foreign = tuple[int, str | None, dict[str, str]]
"""A line's number, its rule in our syntax unless it has a shape that we lack, and its counts."""

_AMIE_COLUMNS = {
    "support": "support",
    "positive_examples": "support",
    "body_size": "body_size",
    "pca_body_size": "pca_body_size",
}
AMIE_LOG_PREFIX = r"(?:Starting the mining phase\.\.\. )?"
"""AMIE's threads print at the same time, so its first line of results may start with this."""
_ANYBURL_RULE = re.compile(AMIE_LOG_PREFIX + r"(\d+)\t(\d+)\t([^\t]+)\t(\S+ <=.*)")
_AMIE_SHARE = re.compile(r"[01][.,]\d{6}")
_AMIE_LOG = re.compile(
    r"Using |Starting |Loading files|Loaded |Mining done|Total time|\d+ rules mined"
)
_VARIABLE = r"[A-Z]|\?\w+"
_ATOMS = (
    re.compile(rf"(.+)\(({_VARIABLE}), ?(.+)\)"),
    re.compile(rf"(.+?)\((.+?), ?({_VARIABLE})\)"),
)
_SELF = "me_myself_i"


def amie_rules(
    records: Iterable[tuple[int, Mapping[str, str]]], names: Names, origin: str
) -> Iterator[Foreign]:
    """The rules in AMIE's output, without its log lines. A count of -1 means not counted."""
    for number, record in records:
        text, *cells = record.values()
        if any(cells) or " => " in text:
            counts = {
                ours: record[theirs]
                for theirs, ours in _AMIE_COLUMNS.items()
                if record.get(theirs, "")[:1] not in ("", "-")
            }
            if re.search(r"\(.*\?\w.*\) (<=|=>) \S+\(.*,.*\)$", text):
                yield number, _datalog(text, names, f"{origin}, line {number}"), counts
            else:
                yield number, _with_delimited_names(text, names), counts


def _with_delimited_names(text: str, names: Names) -> str:
    """AMIE puts two spaces between terms, and writes each as the table of facts has it."""

    def term(cell: str) -> str:
        with suppress(ValueError):  # a literal stays as it is
            return cell if re.fullmatch(r"\?\w+", cell) else f"<{cell_iri(cell, names)}>"
        return cell

    body, arrow, head = text.partition("   => ")
    if not arrow:
        return text
    return " => ".join(" ".join(map(term, side.split("  "))) for side in (body, head))


def is_anyburl(lines: list[str]) -> bool:
    return any(map(_ANYBURL_RULE.match, lines[:500]))


def anyburl_rules(lines: list[str], names: Names, origin: str) -> Iterator[Foreign]:
    """In AnyBURL's rules no variable stands for the same entity as another, or as a constant.

    AMIE can also print its rules in this format, but without that condition, and with the
    PCA body size first. Such a file has AMIE's log lines, or six decimals in every confidence.
    """
    rules = [_ANYBURL_RULE.fullmatch(line.strip()) for line in lines]
    has_log = any(map(_AMIE_LOG.match, lines))
    by_amie = has_log or all(_AMIE_SHARE.fullmatch(parts[3]) for parts in rules if parts)
    for number, (line, parts) in enumerate(zip(lines, rules, strict=True), 1):
        place = f"{origin}, line {number}"
        if parts:
            counts = {"pca_body_size" if by_amie else "body_size": parts[1], "support": parts[2]}
            yield number, _datalog(parts[4], names, place, all_different=not by_amie), counts
        elif line.strip() and (" <=" in line or not has_log):
            raise SparqlmineError(f"{place} is no rule of AnyBURL. Mend it.")


def _datalog(text: str, names: Names, place: str, *, all_different: bool = False) -> str | None:
    """`h(X,Y) <= a(X,A), b(A,Y)` in our syntax, or None for a shape that we lack."""
    if " <=" in text:
        written_head, _, written_body = text.partition(" <=")
    else:
        written_body, _, written_head = text.partition(" => ")
    if not written_body.strip() or _SELF in text:
        return None
    try:
        written = [written_head, *re.split(r"(?<=\)),? +", written_body.strip())]
        marked = not re.search(r"\(X,|,Y\)", written_head) and "?" in written_head
        head, *atoms = (_atom(part, names, marked) for part in written)
    except ValueError as error:
        raise SparqlmineError(f"{place}: {error} is no atom such as child(X,Y). Mend it.") from None
    different = names.iri("differentFrom")  # AMIE's inequality
    body = tuple(atom for atom in atoms if atom.predicate != different)
    unequal = tuple((a, b) for a, relation, b in atoms if relation == different)
    if all_different:
        unequal = _all_different([head, *body])
    return rule_text(Rule(head, body, unequal), "<{}>".format)


def _all_different(atoms: Iterable[Atom]) -> tuple[tuple[str, str], ...]:
    terms = dict.fromkeys(end for atom in atoms for end in atom[::2])
    return tuple(
        (a, b) if is_variable(a) else (b, a)
        for a, b in combinations(terms, 2)
        if is_variable(a) or is_variable(b)
    )


def as_anyburl_means(rules: Iterable[Rule]) -> list[Rule]:
    """The rules that its format can hold, with the inequalities that it implies."""
    return [
        Rule.canonical(rule.head, rule.body, _all_different([rule.head, *rule.body]))
        for rule in rules
        if _as_chain(rule)
    ]


def _atom(text: str, names: Names, marks_variables: bool) -> Atom:
    """AMIE's variables start with ?, and AnyBURL's are capital letters."""

    def term(end: str) -> str:
        is_own = re.fullmatch(r"\?\w+" if marks_variables else "[A-Z]", end)
        return "?" + end.lstrip("?") if is_own else names.iri(end)

    for pattern in _ATOMS:
        if found := pattern.fullmatch(text.strip()):
            return Atom(term(found[2]), names.iri(found[1]), term(found[3]))
    raise ValueError(text)


def anyburl_lines(rules: Iterable[tuple[Rule, Mapping[str, str]]], names: Names) -> Iterator[str]:
    """A line for each rule that is one chain. With no body size, the PCA body size stands in."""
    is_empty = True
    for rule, figures in rules:
        if (atoms := _as_chain(rule)) is not None:
            words = [
                [term[1:] if is_variable(term) else names.as_in_table(term) for term in atom]
                for atom in atoms
            ]
            if not any(" " in word for atom in words for word in atom):
                head, *body = (f"{relation}({x},{y})" for x, relation, y in words)
                support = int(float(figures.get("support", 1)))
                size = int(float(figures.get("body_size") or figures.get("pca_body_size", 1)))
                yield f"{size}\t{support}\t{support / max(size, 1)}\t{head} <= {', '.join(body)}\n"
                is_empty = False
    if is_empty:
        raise SparqlmineError(
            "AnyBURL's format can hold none of these rules: it takes only chains, with no literal "
            "and no space in a name. Choose another format."
        )


def _as_chain(rule: Rule) -> list[Atom] | None:
    """The head, and the body in order from its first variable, with AnyBURL's names."""
    if any(is_literal(atom.object) for atom in (rule.head, *rule.body)):
        return None  # the format has only names
    at, waiting, ordered = min(rule.head.variables), list(rule.body), [rule.head]
    name, letters = {X: "?X", Y: "?Y"}, iter("ABCDEFGH")
    while waiting:
        onward = [atom for atom in waiting if at in atom.variables]
        if len(onward) != 1 or (at == Y and len(ordered) > 1):
            return None
        waiting.remove(atom := onward[0])
        ordered.append(atom)
        at = atom.object if at == atom.subject else atom.subject
        if is_variable(at) and at not in name:
            name[at] = f"?{next(letters)}"
    if len(rule.head.variables) == 2 and at != Y:
        return None
    return [atom.substitute(name) for atom in ordered]
