"""Matches the body of any rule on the index: plans the join, and runs its kernel."""

import threading
from collections.abc import Sequence

import numpy as np

from sparqlmine.counting import kernels
from sparqlmine.counting.protocol import UNLIMITED
from sparqlmine.graph.index.digraph import NO_LISTS
from sparqlmine.graph.index.index import Index
from sparqlmine.rules.rule import Atom, Rule, X, Y, is_variable
from sparqlmine.runtime.arrays import Ints
from sparqlmine.terms.scope import Scope

_NO_ROWS = np.zeros((0, 2), np.int32)


class Scratch(threading.local):
    """Each thread's working arrays, made once."""

    def __init__(self, entities: int) -> None:
        self.stamps = np.zeros(entities + 1, np.int64)
        self.places = np.zeros(entities, np.int32)
        self.recent = np.zeros((1 << 16, 2), np.int64)
        self.cells = np.empty(1 << 22, np.int32)


class Joiner:
    def __init__(self, index: Index, scope: Scope) -> None:
        self.index, self.scope = index, scope
        self.scratch = Scratch(index.size)

    def arrow(self, atom: Atom, start: str) -> int:
        """The arrow that leads along the atom from its end `start`."""
        index = self.index
        if atom.predicate == self.scope.type_predicate and not is_variable(atom.object):
            forward = index.type_arrow
        elif atom.predicate == self.scope.link_predicate:
            forward = index.link_arrow
        else:
            forward = index.relation_arrow.get(atom.predicate, index.empty_arrow)
        return forward + (start != atom.subject)

    def starts(self, rule: Rule, variable: str) -> Ints:
        """Entities among which are all that the variable can stand for."""
        if rule.constant and (near := self._near_a_constant(rule, variable)) is not None:
            return near
        arrows = [self.arrow(a, variable) for a in rule.body if variable in (a.subject, a.object)]
        return min(map(self.index.sources, arrows), key=len)

    def count(self, rule: Rule, start: str, entities: Ints, limit: int = UNLIMITED) -> int:
        """How many distinct pairs satisfy the body, with `start` among the entities."""
        return self._run(rule, *self._seeds(rule, start, entities), limit, _NO_ROWS)

    def pairs(self, rule: Rule, start: str, entities: Ints) -> tuple[Ints, Ints]:
        """The x and y of those pairs."""
        rows = self._rows(rule, *self._seeds(rule, start, entities), 2)
        return (rows[0], rows[1]) if start == X else (rows[1], rows[0])

    def matches(self, rule: Rule, xs: Ints, ys: Ints) -> Ints:
        """Those of the given pairs that satisfy the body: a row each for x, y, z and so on.

        The other variables take the smallest values that do.
        """
        seeds = np.column_stack([xs, ys]).astype(np.int32, copy=False)
        return self._rows(rule, [X, Y], seeds, 2 + len(rule.extra_variables))

    def _seeds(self, rule: Rule, start: str, entities: Ints) -> tuple[list[str], Ints]:
        """A head's constant stands in for the variable at its end."""
        other = Y if start == X else X
        if not rule.constant:
            constants = (end for atom in rule.body for end in atom[::2] if not is_variable(end))
            if other in rule.reached_from(start, *constants):
                return [start], entities.reshape(-1, 1)
            # No arrow leads to the other end, so each of its candidates is tried.
            ends = np.meshgrid(entities, self.starts(rule, other), indexing="ij")
            return [start, other], np.stack(ends, axis=-1).reshape(-1, 2)
        seeds = np.full((len(entities), 2), self.index.id_of(rule.constant), np.int32)
        seeds[:, 0] = entities
        return [start, other], seeds

    def _near_a_constant(self, rule: Rule, variable: str) -> Ints | None:
        """The entities that one or two atoms join to a constant of the body."""
        for atom in reversed(rule.body):
            if len(atom.variables) == 1:
                (near,), far = (
                    atom.variables,
                    atom.object if is_variable(atom.subject) else atom.subject,
                )
                found = self.index.targets(np.array([self.index.id_of(far)]), self.arrow(atom, far))
                if near == variable:
                    return found
                for other in rule.body:
                    if other.variables == {near, variable}:
                        return self.index.targets(found, self.arrow(other, near))
        return None

    def _rows(self, rule: Rule, given: list[str], seeds: Ints, width: int) -> Ints:
        cells = self.scratch.cells
        while True:
            rows = cells[: len(cells) // width * width].reshape(-1, width)
            found = self._run(rule, given, seeds, UNLIMITED, rows)
            if found <= len(rows):
                return rows[:found].T.copy()
            cells = np.empty(found * width, np.int32)

    def _run(self, rule: Rule, given: list[str], seeds: Ints, limit: int, rows: Ints) -> int:
        needed = {t for a in rule.body for t in (a.subject, a.object) if t[0] != "?"}
        constants = sorted(needed.union(b for _, b in rule.unequal if b[0] != "?"))
        columns = list(dict.fromkeys([*given, X, Y, *rule.extra_variables, *constants]))
        plan = self._plan(rule, columns, {*given, *constants})
        state = np.zeros((3, len(columns) + len(plan)), np.int64)
        for constant in constants:
            entity = state[0, columns.index(constant)] = self.index.id_of(constant)
            if entity < 0 and constant in needed:
                return 0
        binds_other_end = [n for n, s in enumerate(plan) if s[0] == kernels.EXPAND and s[3] == 1]
        used = {step[4] for step in plan}
        return kernels.join(
            self.index.slots,
            self.index.shared.links.lists if kernels.LINKS in used else NO_LISTS,
            self.index.shared.types.lists if kernels.TYPES in used else NO_LISTS,
            np.array(plan, np.int64).reshape(-1, 5),
            seeds,
            binds_other_end[0] if binds_other_end else -1,
            limit,
            state,
            self.scratch.stamps,
            rows,
        )

    def _plan(self, rule: Rule, columns: list[str], bound: set[str]) -> list[Sequence[int]]:
        """Test whatever can be tested, then follow the arrow with the smallest fan-out."""
        plan: list[Sequence[int]] = []
        atoms, unequal, column = list(rule.body), list(rule.unequal), columns.index
        in_order = {X, Y} <= bound  # so that the first match is the smallest
        # Any one value will do for a variable that leads nowhere, so it is bound last.
        loose = {v for v in rule.extra_variables if sum(v in atom.variables for atom in atoms) == 1}
        while True:
            for a, b in [pair for pair in unequal if bound.issuperset(pair)]:
                unequal.remove((a, b))
                plan.append((kernels.DIFFER, 0, column(a), column(b), kernels.FACTS))
            for atom in [a for a in atoms if a.subject in bound and a.object in bound]:
                atoms.remove(atom)
                arrow = self.arrow(atom, atom.subject)
                plan.append(self._step(kernels.CHECK, arrow, *map(column, atom[::2])))
            if not atoms:
                return plan
            *_, arrow, source, target, atom = min(
                (
                    in_order and column(target),
                    target in loose,
                    self._fan_out(arrow),
                    arrow,
                    source,
                    target,
                    atom,
                )
                for atom in atoms
                for source, target in ((atom.subject, atom.object), (atom.object, atom.subject))
                if source in bound
                for arrow in [self.arrow(atom, source)]
            )
            atoms.remove(atom)
            bound.add(target)
            plan.append(self._step(kernels.EXPAND, arrow, column(source), column(target)))

    def _step(self, kind: int, arrow: int, source: int, target: int) -> Sequence[int]:
        if apart := self.index.digraph_of(arrow):
            where = kernels.LINKS if arrow < self.index.type_arrow else kernels.TYPES
            return kind, apart[1], source, target, where
        return kind, arrow, source, target, kernels.FACTS

    def _fan_out(self, arrow: int) -> float:
        apart = self.index.digraph_of(arrow)
        return self.index.shared.fan_out(*apart) if apart else self.index.fan_out[arrow]
