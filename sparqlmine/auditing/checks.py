"""What each search for constraints returns, and how counts become a confidence."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import exp, log
from typing import NamedTuple

from scipy.special import betaln, pdtr, pdtrc

from sparqlmine.auditing.remedies import Remedy
from sparqlmine.rules.constraint import Constraint, MeasuredConstraint

NO_VALUE = -1
FEWEST_CASES = 10
MOST_EXCEPTIONS = 0.1
"""The largest share of exceptions in a constraint that nearly always holds."""
DECLARED = 0.97
"""The confidence of an exception to an axiom, or to the definition of a datatype."""
_FAULT_RATES = 0.5, 25.0
"""The beta distribution of the share of faults under a true constraint. Its mean is 2%."""
_SIGNIFICANCE = 0.01


class Suspect(NamedTuple):
    """A finding, with ids for its subject and object."""

    kind: str
    subject: int
    predicate: str
    object: int
    confidence: float
    reason: str
    remedy: Remedy = Remedy()


@dataclass(frozen=True)
class Check:
    """A mined constraint and the findings among its exceptions, which are worded on demand."""

    measured: MeasuredConstraint | None
    suspects: Iterable[Suspect] = ()

    @classmethod
    def of(
        cls,
        constraint: Constraint,
        cases: int,
        exceptions: int,
        description: str,
        suspects: Iterable[Suspect] = (),
    ) -> "Check":
        measured = MeasuredConstraint(constraint, int(cases), int(exceptions), description)
        return cls(measured, suspects)


def nearly_holds(cases: int, exceptions: int) -> bool:
    return bool(cases >= FEWEST_CASES and exceptions <= MOST_EXCEPTIONS * cases)


def fault_chance(cases: float, exceptions: float, prior: float = 0.5) -> float:
    """The chance that the exceptions are faults, and that the constraint is no mere tendency.

    A true constraint is broken at a low rate, and a tendency at any rate alike. `prior` is the
    share of true ones among candidates of this kind.

    >>> round(fault_chance(20, 2), 2), round(fault_chance(5000, 2), 2)
    (0.52, 0.99)
    """
    (a, b), kept = _FAULT_RATES, max(cases - exceptions, 0)
    evidence = betaln(a + exceptions, b + kept) - betaln(a, b) - betaln(1 + exceptions, 1 + kept)
    return 1 / (1 + exp(min(50, -evidence - log(prior / (1 - prior)))))


def unlike_chance(p_value: float) -> float:
    """A factor that is near 1 only for what random variation would hardly ever give."""
    return _SIGNIFICANCE / (_SIGNIFICANCE + p_value)


def beyond_chance(observed: int, expected: float) -> float:
    """`unlike_chance` for a count that coincidence would give `expected` times on average."""
    tail = min(pdtr(observed, expected), pdtrc(observed - 1, expected) if observed else 1)
    return unlike_chance(float(tail))


def share(part: float, whole: float) -> str:
    return f"{int(part):,} of {int(whole):,}"
