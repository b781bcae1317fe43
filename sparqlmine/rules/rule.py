"""Horn rules in a canonical form, and their measures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations, permutations
from typing import NamedTuple

from sparqlmine.terms.names import SM

X, Y, Z = "?x", "?y", "?z"
EXTRA_VARIABLES = (Z, "?w", "?v", "?u")
_PLACE = {X: 0, **{variable: 2 + n for n, variable in enumerate(EXTRA_VARIABLES)}, Y: 1}


def is_variable(term: str) -> bool:
    return term[0] == "?"


class Atom(NamedTuple):
    """A triple pattern. A term is an IRI, a literal such as `"m"`, or a variable such as `?x`."""

    subject: str
    predicate: str
    object: str

    @property
    def variables(self) -> set[str]:
        return {term for term in (self.subject, self.object) if is_variable(term)}

    def substitute(self, values: dict[str, str]) -> "Atom":
        subject, predicate, value = self
        return Atom(values.get(subject, subject), predicate, values.get(value, value))


class Rule(NamedTuple):
    """`body ⇒ head`. Rules that differ only in names of variables or order of atoms are equal."""

    head: Atom
    body: tuple[Atom, ...] = ()
    unequal: tuple[tuple[str, str], ...] = ()
    """Pairs that must stand for different entities: a variable, and another or a constant."""

    @classmethod
    def canonical(
        cls, head: Atom, body: Iterable[Atom], unequal: Iterable[tuple[str, str]] = ()
    ) -> "Rule":
        """The head's variables become ?x and ?y; the others take the naming that sorts first."""
        atoms, pairs = set(body), list(unequal)

        def renamed(order: tuple[str, ...]) -> "Rule":
            pairs_of_names = zip(
                (head.subject, head.object, *order), (X, Y, *EXTRA_VARIABLES), strict=False
            )
            name = {old: new for old, new in pairs_of_names if is_variable(old)}
            return cls(
                head.substitute(name),
                tuple(sorted((atom.substitute(name) for atom in atoms), key=_reading_order)),
                tuple(sorted({_in_order(name.get(a, a), name.get(b, b)) for a, b in pairs})),
            )

        return min(map(renamed, _connected_orders(head, atoms)))

    @classmethod
    def empty(cls, relation: str) -> "Rule":
        return cls(Atom(X, relation, Y))

    def with_any_head(self) -> "Rule":
        """The rule with a stand-in for its head's relation. It serves as a key for the body."""
        return Rule(self.head._replace(predicate=SM + "anyRelation"), self.body, self.unequal)

    def extended(self, *atoms: Atom) -> "Rule":
        """With more atoms, whose variables must already have their canonical names."""
        return Rule(
            self.head, tuple(sorted((*self.body, *atoms), key=_reading_order)), self.unequal
        )

    def without(self, atoms: Iterable[Atom]) -> "Rule":
        dropped = set(atoms)
        return Rule(self.head, tuple(a for a in self.body if a not in dropped), self.unequal)

    def guarded(self) -> "Rule":
        """With what keeps a fact about the head's constant from proving itself; or the same."""
        head, body, unequal = self
        pairs = [
            pair
            for atom in body
            if atom.predicate == head.predicate and (pair := _guard(atom, head))
        ]
        if not pairs or not self.constant:
            return self
        return Rule(head, body, tuple(sorted({*unequal, *pairs})))

    def with_distinct_variables(self) -> "Rule":
        pairs = combinations((*self.head.variables, *self.extra_variables), 2)
        return Rule.canonical(self.head, self.body, (*self.unequal, *pairs))

    def reached_from(self, *terms: str) -> set[str]:
        """The terms, and the variables that a path of body atoms joins to them."""
        reached = set(terms)
        for _ in self.body:
            reached.update(*(a.variables for a in self.body if not reached.isdisjoint(a[::2])))
        return reached

    @property
    def constant(self) -> str | None:
        """The head's, if it has one."""
        subject, _, value = self.head
        return subject if subject != X else value if value != Y else None

    @property
    def extra_variables(self) -> tuple[str, ...]:
        """Those not in the head. Each shares an atom with ?x, ?y or an earlier one."""
        used = {term for atom in self.body for term in (atom.subject, atom.object)}
        return tuple(variable for variable in EXTRA_VARIABLES if variable in used)


@lru_cache(1 << 16)
def _guard(atom: Atom, head: Atom) -> tuple[str, str] | None:
    """The inequality that sets the atom apart from the head, if it could be the same fact."""
    differing = [(a, b) for a, b in zip(atom[::2], head[::2], strict=True) if a != b]
    if differing and all(a in EXTRA_VARIABLES for a, _ in differing):
        return _in_order(*differing[-1])
    return None


def _in_order(first: str, second: str) -> tuple[str, str]:
    return (
        (first, second)
        if _PLACE.get(first, len(_PLACE)) < _PLACE.get(second, len(_PLACE))
        else (second, first)
    )


@lru_cache(1 << 16)
def _reading_order(atom: Atom) -> tuple[int, str, str, str]:
    """Atoms on both head variables, then the way from ?x to ?y, then those with a constant."""
    subject, predicate, value = atom
    on_x, on_y = X in (subject, value), Y in (subject, value)
    group = 0 if on_x and on_y else 1 if on_x else 3 if on_y else 2
    if subject[0] != "?" or value[0] != "?":
        group += 4
    return group, predicate, subject, value


def _connected_orders(head: Atom, atoms: set[Atom]) -> Iterator[tuple[str, ...]]:
    extra = sorted({variable for atom in atoms for variable in atom.variables} - head.variables)
    for order in permutations(extra):
        reached = head.variables
        for variable in order:
            if not any(variable in a.variables and a.variables & reached for a in atoms):
                break
            reached.add(variable)
        else:
            yield order


@dataclass(frozen=True)
class MeasuredRule:
    """A rule with its counts on one graph."""

    rule: Rule
    support: int
    pca_body_size: int
    head_size: int
    functional_variable: str
    body_size: int | None = None
    entailed: bool = False
    """The rule merely follows from the ontology."""
    iri_rule: Rule | None = field(default=None, repr=False)
    """Where `rule` is in a table's own names, the same rule in IRIs."""

    def with_iris(self) -> "MeasuredRule":
        """With IRIs in place of a table's names."""
        return replace(self, rule=self.iri_rule, iri_rule=None) if self.iri_rule else self

    @property
    def pca_confidence(self) -> float:
        return self.support / self.pca_body_size if self.pca_body_size else 0.0

    @property
    def head_coverage(self) -> float:
        return self.support / self.head_size if self.head_size else 0.0

    @property
    def standard_confidence(self) -> float | None:
        """None unless the body size was asked for."""
        if self.body_size is None:
            return None
        return self.support / self.body_size if self.body_size else 0.0


def best_first(rules: Iterable[MeasuredRule]) -> list[MeasuredRule]:
    return sorted(rules, key=lambda m: (-m.pca_confidence, -m.support, m.rule))
