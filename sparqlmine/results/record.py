"""The record of a prediction or a finding, the same in a run's result and when read from a file."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from sparqlmine.results.edits import Edit
from sparqlmine.rules.rule import Atom, MeasuredRule
from sparqlmine.terms.literals import comparable

KINDS = WRONG, MISSING, DUPLICATE = "wrong", "missing", "duplicate"
NEW = "new"
NO_PROPOSALS = STATED, UNKNOWN_TERM, NO_ANSWER = "stated", "unknown term", "no answer"
"""The statuses of rows that are only reported, and never reviewed, exported or written back."""
SOUGHT = "?"
"""Stands for the part of a triple that a question asks for."""


class Claim(NamedTuple):
    """What a verdict is about: that a fact is true or, with a kind, that the graph has a fault."""

    subject: str
    predicate: str
    object: str
    kind: str = ""

    @classmethod
    def of(cls, fact: tuple[str, str, str], kind: str = "") -> "Claim":
        """The claim about a fact, which is the same however its literal is written."""
        return cls(fact[0], fact[1], comparable(fact[2]), kind)

    @property
    def fact(self) -> Atom:
        return Atom(*self[:3])


def digest_of(facts: Iterable[tuple[str, ...]]) -> str:
    """Identifies the cards of a file by their facts. A run's Turtle and CSV have the same."""
    lines = sorted(map(" ".join, facts))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:20]


def sentence_of(labels: tuple[str, str, str], kind: str) -> str:
    subject, relation, value = labels
    return f"{kind + ': ' if kind else ''}{subject} → {relation} → {value or '?'}"


@dataclass(frozen=True)
class Reason:
    """Why a fact is proposed. Read from a CSV, a reason has only its text and mention."""

    text: str
    rule: MeasuredRule | None = None
    facts: tuple[Atom, ...] = ()
    """The facts that made the rule fire."""
    mention: str = ""
    """In a quotation, the words that name the other entity. The text has them in [[ and ]]."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Prediction:
    """A proposed fact, or an audit's finding, with its evidence. `print` explains it in words."""

    subject: str
    """An IRI. In a finding, either end may be a blank node of the source, such as `_:b1`."""
    predicate: str
    object: str
    """An IRI, or a literal as N-Triples writes it. Empty where a value is missing."""
    confidence: float
    subject_label: str
    predicate_label: str
    object_label: str
    scorer: str
    command: str
    rank: int = 1
    """1 for the best relation of a link; without links, for the subject's best value."""
    reasons: tuple[Reason, ...] = ()
    """Strongest first. A quotation comes before any rule."""
    evidence: tuple[str, ...] = ()
    """Any number of sentences on what else bears on the fact."""
    rule: str = ""
    """The text of the first reason's rule, if that is a rule. For a finding, its constraint."""
    rules: tuple[MeasuredRule, ...] = ()
    """The reasons' rules; under noisy-or and max, all that conclude the fact."""
    known_values: tuple[str, ...] = ()
    """The first few values that the subject already has for the relation."""
    known_value_count: int = 0
    known_labels: str = ""
    """The known values in words."""
    share: float | None = None
    """For an answer to a question, its chance if the question has a missing answer at all."""
    entailed: bool = False
    """The fact merely follows from known ones by the ontology."""
    repair: bool = False
    """The fact merely restores the inverse or twin of a stated one."""
    tie: str = ""
    """A name shared with the predictions that are this one's inverses or twins."""
    via: str = ""
    """If the relation is a named path, its steps and the nodes between them."""
    twins: str = ""
    """The relations that store the fact a second time, such as `^<child>` for `parent`."""
    kind: str = ""
    """Empty for a prediction. For a finding, `wrong`, `missing` or `duplicate`."""
    correction: str = ""
    """A finding's likely correction, in words."""
    row: int = 0
    """For a given triple or an answer, the row of the candidates that asked for it, from 1."""
    status: str = ""
    """With a row: `new`, `stated`, `unknown term` or `no answer`."""
    rule_label: str = ""
    """A finding's constraint in words."""
    edits: tuple[Edit, ...] = field(default=(), compare=False)
    """What accepting it does to the graph: first by default, and then as the curator may choose.

    Edits depend on where the source keeps its facts, so records are compared without them.
    """
    premise_edits: tuple[Edit, ...] = field(default=(), compare=False)
    """The deletions of those of its reasons' facts that have a twin or lie in a named graph."""

    @classmethod
    def of(cls, first: Mapping[str, Any], second: Mapping[str, Any]) -> Self:
        """Like `Prediction(**first, **second)`, without the cost of freezing field by field."""
        one = object.__new__(cls)
        object.__setattr__(one, "__dict__", {**_DEFAULTS, **first, **second})
        return one

    @property
    def triple(self) -> Atom:
        return Atom(self.subject, self.predicate, self.object)

    @property
    def claim(self) -> Claim:
        return Claim.of(self.triple, self.kind)

    @property
    def edit(self) -> Edit:
        """What accepting it does to the graph, unless the curator chooses another of `edits`."""
        return self.edits[0] if self.edits else Edit()

    @property
    def labels(self) -> tuple[str, str, str]:
        return self.subject_label, self.predicate_label, self.object_label

    @property
    def sentence(self) -> str:
        return sentence_of(self.labels, self.kind)

    def __str__(self) -> str:
        share = "" if self.share is None else f", share {self.share:.2f}"
        rank = "" if self.kind else f", rank {self.rank}"
        figure = f"{self.confidence:.2f}" if self.confidence >= 0.01 else f"{self.confidence:.2g}"
        lines = [self.sentence, f"confidence {figure} ({self.scorer}){share}{rank}"]
        lines += ["follows from known facts by the ontology"] if self.entailed else []
        lines += [f"because {reason}" for reason in self.reasons]
        lines += [f"also: {remark}" for remark in self.evidence]
        lines += [f"likely correction: {self.correction}"] if self.correction else []
        if not self.kind and self.status not in (UNKNOWN_TERM, NO_ANSWER):
            known = self.known_labels or "nothing"
            lines.append(f"in the graph: {self.subject_label} → {self.predicate_label} → {known}")
        return "\n  ".join(lines)


_DEFAULTS = {one.name: one.default for one in fields(Prediction)}
