"""Property paths that stand for relations: those that the user names, and OWL's restrictions."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sparqlmine.errors import UsageError
from sparqlmine.terms.names import OWL, RDFS, Names

MAX_STEPS = 6
SUBCLASS_OF, ON_PROPERTY = RDFS + "subClassOf", OWL + "onProperty"
FILLERS = OWL + "someValuesFrom", OWL + "hasValue"
"""The kinds of restriction that state a fact."""
_STEP = re.compile(r"\s*(\^?)\s*(<[^<>]*>|[^\s/^<>|*+?()]+)\s*(?:/(?=.)|$)")


class Step(NamedTuple):
    predicate: str
    backward: bool


@dataclass(frozen=True, order=True)
class NamedPath:
    relation: str
    steps: tuple[Step, ...]

    @classmethod
    def parse(cls, text: str, names: Names) -> "NamedPath":
        """`maker=crm:P108i_was_produced_by/crm:P14_carried_out_by`, with ^ for a step backwards."""
        name, _, path = (part.strip() for part in text.partition("="))
        found = list(_STEP.finditer(path))
        if not name or not found or "".join(step[0] for step in found) != path:
            raise UsageError(
                f"--path {text!r} is not NAME=STEP/STEP. A step is a prefixed name or an IRI in "
                "angle brackets, with ^ before it to go backwards."
            )
        if len(found) > MAX_STEPS:
            raise UsageError(f"--path {name} has more than {MAX_STEPS} steps. Shorten it.")
        steps = tuple(Step(names.iri(step[2]), backward=bool(step[1])) for step in found)
        return cls(names.iri(name), steps)

    def text(self, names: Names) -> str:
        """The path in the syntax that `parse` reads."""
        steps = []
        for predicate, backward in self.steps:
            short = names.short(predicate)
            steps.append("^" * backward + (short if _STEP.fullmatch(short) else f"<{predicate}>"))
        return f"{names.short(self.relation)}={'/'.join(steps)}"


class Restriction(NamedPath):
    """The facts `C p D` that an ontology states as `C subClassOf (p some D)` or `(p value D)`.

    Its steps are those by which a new fact is written. It follows either kind of restriction, and
    only those that are on its relation.
    """
