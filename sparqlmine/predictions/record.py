"""The record of a prediction, which is the same in a run's result and when read from a file."""

from dataclasses import dataclass

from sparqlmine.rules.rule import Atom, MeasuredRule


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
    """A proposed fact with its evidence. `print(prediction)` explains it in plain words."""

    subject: str
    predicate: str
    object: str
    """An IRI, or a literal as N-Triples writes it."""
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
    """The text of the first reason's rule, if that reason is a rule."""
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

    @property
    def triple(self) -> Atom:
        return Atom(self.subject, self.predicate, self.object)

    @property
    def sentence(self) -> str:
        return f"{self.subject_label} → {self.predicate_label} → {self.object_label}"

    def __str__(self) -> str:
        share = "" if self.share is None else f", share {self.share:.2f}"
        lines = [
            self.sentence,
            f"confidence {self.confidence:.2f} ({self.scorer}){share}, rank {self.rank}",
        ]
        lines += ["follows from known facts by the ontology"] if self.entailed else []
        lines += [f"because {reason}" for reason in self.reasons]
        lines += [f"also: {remark}" for remark in self.evidence]
        lines.append(
            f"{self.predicate_label} of {self.subject_label} so far: {self.known_labels or 'none'}"
        )
        return "\n  ".join(lines)
