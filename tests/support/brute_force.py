"""The definitions of docs/measures.md, by trying every binding. Shares no code with the engines."""

from fractions import Fraction
from itertools import combinations, product
from math import prod

from tests.support.graphs import LINK, SUBCLASS, TYPE


def _all_pairs(body):
    return tuple(combinations({end for atom in body for end in atom[::2]}, 2))


class BruteForce:
    def __init__(self, graph):
        self.triples = set(graph)
        while (
            new := {
                (e, TYPE, parent)
                for e, p, c in self.triples
                for child, q, parent in self.triples
                if (p, q, c) == (TYPE, SUBCLASS, child)
            }
            - self.triples
        ):
            self.triples |= new
        self.facts = {t for t in graph if t[1] not in (LINK, TYPE, SUBCLASS)}
        self.relations = sorted({p for _, p, _ in self.facts})
        self.entities = sorted(
            {e for s, p, o in graph if p not in (TYPE, SUBCLASS) for e in (s, o)}
        )
        members = {}
        for name in sorted({c for _, p, c in self.triples if p == TYPE}):
            members.setdefault(
                frozenset(e for e, p, c in self.triples if (p, c) == (TYPE, name)), name
            )
        self.classes = list(members.values())
        self._pairs, self._of = {}, {}
        for s, p, o in self.triples:
            self._of.setdefault(p, []).append((s, o))

    def pairs(self, body, unequal=()):
        key = frozenset(body), tuple(unequal)
        if key not in self._pairs:
            bindings = [{}]
            for s, p, o in body:
                bindings = [
                    v | {s: a, o: b}
                    for v in bindings
                    for a, b in self._of.get(p, ())
                    if all(v.get(t, e if t[0] == "?" else t) == e for t, e in ((s, a), (o, b)))
                    and not (o[0] == "?" and b[0] == '"')  # no variable stands for a literal
                ]
            self._pairs[key] = {
                (v.get("?x"), v.get("?y"))
                for v in bindings
                if all(v[a] != v.get(b, b) for a, b in unequal)
            }
        return self._pairs[key]

    def counts(self, head, body, unequal=()):
        """Support, PCA body size and body size."""
        known = {(s, o) for s, p, o in self.facts if p == head}
        ends = [{pair[side] for pair in known} for side in (0, 1)]
        side = 0 if len(ends[0]) >= len(ends[1]) else 1
        pairs = self.pairs(body, unequal)
        return len(pairs & known), sum(pair[side] in ends[side] for pair in pairs), len(pairs)

    def rules(self, min_support, min_pca, *, semantification=False, distinct=False):
        """{(head, body): counts} after the thresholds and the skyline."""
        contexts = [()]
        if semantification:
            links = [("?x", LINK, "?y"), ("?y", LINK, "?x")]
            contexts = [
                (link, ("?x", TYPE, c), ("?y", TYPE, d))
                for link, c, d in product(links, self.classes, self.classes)
            ]
        found = {}
        for head, context in product(self.relations, contexts):
            if context and self.counts(head, context)[0] < min_support:
                continue
            for body, shorter in self._bodies(head, with_empty=semantification):
                counts = self.counts(head, context + body, _all_pairs(body) * distinct)
                if counts[0] < min_support or Fraction(*counts[:2]) < min_pca:
                    continue
                subs = [
                    Fraction(*self.counts(head, context + sub, _all_pairs(sub) * distinct)[:2])
                    for sub in shorter
                ]
                if all(Fraction(*counts[:2]) > sub for sub in subs):
                    found[head, frozenset(context + body)] = counts
        return found

    def constant_rules(self, min_support, min_pca):
        """{(head atom, body, inequalities): counts} for the rules that conclude a constant."""
        found = {}
        for (s, h, o), side in product(self.facts, (0, 1)):
            v, constant = ("?x", o) if side == 0 else ("?y", s)
            head = (v, h, constant) if side == 0 else (constant, h, v)
            bodies = [(atom,) for end in [*self.entities, "?z"] for atom in self._steps(v, end)]
            bodies += product(self._steps(v, "?z"), product(["?z"], self.relations, self.entities))
            known = {pair[side] for pair in self._of[h] if pair[1 - side] == constant}
            has_value = {pair[side] for pair in self._of[h]}
            for body in set(bodies) - {(head,)}:
                swaps = [(constant, ("?z", constant)), (v, (v, "?z"))]
                unequal = tuple(
                    sorted(pair for old, pair in swaps if self._with_z(head, old) in body)
                )
                holds = {pair[side] for pair in self.pairs(body, unequal)}
                counts = len(holds & known), len(holds & has_value), len(holds)
                if counts[0] >= min_support and Fraction(*counts[:2]) >= min_pca:
                    found[head, frozenset(body), unequal] = counts
        return found

    def chain_rules(self, min_support, min_pca):
        unequal = tuple(combinations(("?x", "?y", "?z", "?w"), 2))
        bodies = product(self._steps("?x", "?z"), self._steps("?z", "?w"), self._steps("?w", "?y"))
        counted = (
            ((h, body), self.counts(h, body, unequal)) for body in bodies for h in self.relations
        )
        return {key: n for key, n in counted if n[0] >= min_support and Fraction(*n[:2]) >= min_pca}

    @staticmethod
    def _with_z(head, old):
        return tuple(
            "?z" if term == old and place != 1 else term for place, term in enumerate(head)
        )

    def _steps(self, a, b):
        return [(s, r, o) for r in self.relations for s, o in ((a, b), (b, a))]

    def noisy_or(self, rules, *, on_links):
        """{fact: score} for the rules that `rules()` gave."""
        chances = {}
        for (head, body), (support, pca_size, _) in rules.items():
            own = [(s, o) for s, p, o in self.facts if p == head]
            loops = sum(s == o for s, o in own) >= 0.05 * len(own)
            for x, y in self.pairs(body):
                known = {p for s, p, o in self.facts if (s, o) == (x, y)}
                new = (x, LINK, y) in self.triples and not known if on_links else head not in known
                if new and (loops or x != y):
                    chances.setdefault((x, head, y), []).append(support / pca_size)
        return {fact: 1 - prod(1 - c for c in own) for fact, own in chances.items()}

    def _bodies(self, head, with_empty):
        steps = self._steps

        empty = [()] if with_empty else []
        closing = [atom for atom in steps("?x", "?y") if atom != ("?x", head, "?y")]
        yield from ((body, []) for body in empty)
        yield from (((a,), empty) for a in closing)
        yield from (((a, b), [*empty, (a,), (b,)]) for a, b in combinations(closing, 2))
        yield from ((path, empty) for path in product(steps("?x", "?z"), steps("?z", "?y")))
