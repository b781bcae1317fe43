"""Writes constraints as SHACL shapes, and reads them back."""

import re
from collections.abc import Iterable, Iterator

from sparqlmine.formats.turtle import (
    STORED_NAMES,
    Records,
    block,
    declarations,
    long_string,
    minted,
    string,
)
from sparqlmine.graph.dialect import Dialect
from sparqlmine.rules.constraint import REPEATED, Constraint, MeasuredConstraint, parse_constraint
from sparqlmine.rules.rule import X, Y, is_variable
from sparqlmine.runtime.templates import query
from sparqlmine.sources.files.data_file import SIGNATURE
from sparqlmine.terms.names import RDF, RDFS, SM
from sparqlmine.terms.scope import Scope

SHAPES = "shapes"
_PREFIXES = {"sh": "http://www.w3.org/ns/shacl#", "sm": SM}
_VARIABLE_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*+"|<[^<>\s]*>|\?\w+')
_IN_SHACL = {X: "$this", Y: "?value"}
_SPECIAL_VARIABLE = re.compile(
    r"(?i)\?(this|value|path|message|failure|shapesGraph|currentShape|\w*(ervice|inus|select)$)"
)
"""Names that have a meaning in SHACL, or that pySHACL takes for such a name or for a keyword."""
_SPECIAL_TEXT = re.compile(
    r"(?i)(ervice|inus|values|select)(?=[\s<{(?$])"
    r"|[?$](this|path|shapesGraph|currentShape)"
    r"|\\u(?=[0-9a-f]{4})"
)
"""pySHACL looks for forbidden keywords and variables even inside strings and IRIs, and its parser
expands what looks like an escape after a backslash that is itself escaped."""


def as_shapes(constraints: Iterable[MeasuredConstraint], dialect: Dialect) -> Iterator[str]:
    """Each shape selects the exceptions with the pattern that also counts them."""
    yield f"{SIGNATURE}\n{declarations(_PREFIXES)}"
    for one in constraints:
        text = one.constraint.text(STORED_NAMES.short)
        pattern = one.constraint.exceptions_pattern(dialect)
        select = query("shape_violations", variables=one.constraint.case_variables, pattern=pattern)
        select = _VARIABLE_OR_CONSTANT.sub(lambda found: _for_shacl(found[0]), select)
        check = (
            f"[ sh:message {string(one.description)} ;\n        sh:select {long_string(select)} ]"
        )
        yield block(
            minted("shape", text),
            [
                ("a", "sh:NodeShape"),
                _target(one.constraint, dialect.scope),
                ("sm:constraintText", string(text)),
                ("sm:cases", str(one.cases)),
                ("sm:exceptions", str(one.exceptions)),
                ("sh:sparql", check),
            ],
        )


def _for_shacl(token: str) -> str:
    """A variable or constant of a query, written so that a SHACL engine reads it as we do."""
    if token in _IN_SHACL:
        return _IN_SHACL[token]
    if is_variable(token):
        # A constraint's variables start with a letter, so the new name is free.
        return f"?_{token[1:]}_" if _SPECIAL_VARIABLE.match(token) else token
    return _SPECIAL_TEXT.sub(lambda found: _with_last_letter_escaped(found[0]), token)


def _with_last_letter_escaped(word: str) -> str:
    """The long form of the escape, since rdflib reads on if hex digits follow the short one."""
    return f"{word[:-1]}\\U{ord(word[-1]):08X}"


def _target(constraint: Constraint, scope: Scope) -> tuple[str, str]:
    """A target that includes every ?x of the body."""
    subject, predicate, value = next(
        atom for atom in constraint.body if X in atom[::2] and ":" in atom.predicate
    )
    predicate = predicate.removesuffix(REPEATED)
    if (
        predicate == RDF + "type"
        and not is_variable(value)
        and scope.subclass_predicate == RDFS + "subClassOf"
    ):
        return "sh:targetClass", f"<{value}>"
    is_subject = subject == X
    if path := scope.path_of.get(predicate):
        predicate, backward = path.steps[0 if is_subject else -1]
        is_subject ^= backward
    return "sh:targetSubjectsOf" if is_subject else "sh:targetObjectsOf", f"<{predicate}>"


def constraints_in(records: Records) -> Iterator[tuple[Constraint, dict[str, str]]]:
    """The constraint of each shape that we wrote, with its counts."""
    for name, text in records.pairs(SM + "constraintText"):
        counts = {figure: records.one(name, SM + figure) for figure in ("cases", "exceptions")}
        yield parse_constraint(text, STORED_NAMES, Scope()), counts
