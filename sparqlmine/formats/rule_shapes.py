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
from sparqlmine.sources.files.data_file import SIGNATURE
from sparqlmine.templates import query
from sparqlmine.terms.names import RDF, RDFS, SM
from sparqlmine.terms.scope import Scope

SHAPES = "shapes"
_PREFIXES = {"sh": "http://www.w3.org/ns/shacl#", "sm": SM}
_VARIABLE_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*+"|<[^<>\s]*>|\?\w+')
_IN_SHACL = {X: "$this", Y: "?value"}


def as_shapes(constraints: Iterable[MeasuredConstraint], dialect: Dialect) -> Iterator[str]:
    """Each shape selects the exceptions with the pattern that also counts them."""
    yield f"{SIGNATURE}\n{declarations(_PREFIXES)}"
    for one in constraints:
        text = one.constraint.text(STORED_NAMES.short)
        pattern = one.constraint.exceptions_pattern(dialect)
        select = query("shape_violations", variables=one.constraint.case_variables, pattern=pattern)
        select = _VARIABLE_OR_CONSTANT.sub(lambda found: _IN_SHACL.get(found[0], found[0]), select)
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
