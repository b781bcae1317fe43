"""The rule files of other miners: AMIE's output, and AnyBURL's format."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import Atom, Rule, X, Y, is_variable
from sparqlmine.rules.syntax import rule_text
from sparqlmine.terms.names import Names

Foreign = tuple[int, str | None, dict[str, str]]
"""A line's number, its rule in our syntax unless it has a shape that we lack, and its counts."""

_AMIE_COLUMNS = {
    "support": "support",
    "positive examples": "support",
    "body size": "body_size",
    "pca body size": "pca_body_size",
}
_AMIE_RULE = re.compile(r"[^\t]*\?\w[^\t]* => [^\t]+\t")
_ANYBURL_RULE = re.compile(r"(\d+)\t(\d+)\t[^\t]+\t(\S+) <=(.*)")
_ANYBURL_ATOMS = (re.compile(r"(.+)\(([A-Z]),(.+)\)"), re.compile(r"(.+?)\((.+),([A-Z])\)"))
_SELF = "me_myself_i"


def is_amie(lines: list[str]) -> bool:
    return any(line.lower().startswith("rule\thead coverage\t") for line in lines[:500])


def amie_rules(lines: list[str]) -> Iterator[Foreign]:
    """The lines of its log are passed over. It writes -1 for what it did not count."""
    columns: list[str] = []
    for number, line in enumerate(lines, 1):
        text, *cells = line.rstrip("\r\n").split("\t")
        if text.lower() == "rule":
            columns = [_AMIE_COLUMNS.get(cell.strip().lower(), "") for cell in cells]
        elif columns and _AMIE_RULE.match(line):
            yield (
                number,
                text,
                {c: v for c, v in zip(columns, cells, strict=False) if c and v[:1] != "-"},
            )


def is_anyburl(lines: list[str]) -> bool:
    return bool(_ANYBURL_RULE.match(next((line for line in lines if line.strip()), "")))


def anyburl_rules(lines: list[str], names: Names, origin: str) -> Iterator[Foreign]:
    """In its rules no variable stands for the same entity as another, or as a constant."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line:
            continue
        try:
            if not (parts := _ANYBURL_RULE.fullmatch(line)):
                raise ValueError(line)
            written = [parts[3], *re.split(r"(?<=\)), ", parts[4].strip())]
            if not parts[4].strip() or _SELF in line:
                yield number, None, {}
                continue
            head, *body = (_atom(text, names) for text in written)
        except ValueError:
            raise SparqlmineError(
                f"{origin}, line {number} is no rule of AnyBURL. Mend it."
            ) from None
        text = rule_text(Rule(head, tuple(body), _all_different([head, *body])), "<{}>".format)
        yield number, text, {"body_size": parts[1], "support": parts[2]}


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


def _atom(text: str, names: Names) -> Atom:
    for pattern in _ANYBURL_ATOMS:
        if found := pattern.fullmatch(text):
            subject, value = (
                f"?{end}" if re.fullmatch("[A-Z]", end) else names.iri(end)
                for end in found.groups()[1:]
            )
            return Atom(subject, names.iri(found[1]), value)
    raise ValueError(text)


def anyburl_lines(rules: Iterable[tuple[Rule, Mapping[str, str]]], names: Names) -> Iterator[str]:
    """A line for each rule that is one chain. With no body size, the PCA body size stands in."""
    for rule, figures in rules:
        if (atoms := _as_chain(rule)) is not None:
            words = [
                [term[1:] if is_variable(term) else names.as_in_table(term) for term in atom]
                for atom in atoms
            ]
            if not any(" " in word for atom in words for word in atom):
                head, *body = (
                    f"{relation}({subject},{value})" for subject, relation, value in words
                )
                support = int(float(figures.get("support", 1)))
                size = int(float(figures.get("body_size") or figures.get("pca_body_size", 1)))
                yield f"{size}\t{support}\t{support / max(size, 1)}\t{head} <= {', '.join(body)}\n"


def _as_chain(rule: Rule) -> list[Atom] | None:
    """The head, and the body in order from its first variable, with AnyBURL's names."""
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
