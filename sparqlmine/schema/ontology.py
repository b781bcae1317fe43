"""The few OWL and RDFS axioms that bear on rules and predictions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations

from sparqlmine.graph.edges import RelationSize
from sparqlmine.rules.rule import Atom, Rule
from sparqlmine.sources.triples import Catalogue, Triples
from sparqlmine.terms.hierarchy import Hierarchy
from sparqlmine.terms.names import OWL, RDFS
from sparqlmine.terms.paths import Step
from sparqlmine.terms.scope import DISJOINT_LISTS, LIST_CELLS, Scope

_SUB, _SAME, _INVERSE = RDFS + "subPropertyOf", OWL + "equivalentProperty", OWL + "inverseOf"
_ENDS = (RDFS + "domain", RDFS + "range")
_LONGEST_LIST = 1000
_DISJOINT, _EXCLUSIVE = OWL + "disjointWith", OWL + "propertyDisjointWith"
_UNION = OWL + "disjointUnionOf"


class Ontology:
    def __init__(self, catalogue: Catalogue, scope: Scope) -> None:
        lists = [*DISJOINT_LISTS, *LIST_CELLS] if catalogue.census().keys() & DISJOINT_LISTS else []
        wanted = [_SUB, _SAME, _INVERSE, *_ENDS, _DISJOINT, _EXCLUSIVE, *lists]
        schema = catalogue.part([*wanted, scope.subclass_predicate])
        symmetric, self.transitive, self.functional, self.inverse_functional = (
            set(catalogue.instances(f"{OWL}{kind}Property"))
            for kind in ("Symmetric", "Transitive", "Functional", "InverseFunctional")
        )
        self._paths = scope.paths
        same_direction = schema.pairs(_SUB) + _both_ways(schema.pairs(_SAME))
        implications = [(a, b, False) for a, b in same_direction]
        implications += [(a, b, True) for a, b in _both_ways(schema.pairs(_INVERSE))]
        implications += [(relation, relation, True) for relation in symmetric]
        steps = [
            (Step(a, back), Step(b, back != turns))
            for a, b, turns in implications
            for back in (False, True)
        ]
        self._upwards, self._downwards = Hierarchy(steps), Hierarchy(pair[::-1] for pair in steps)
        parts = [(part, whole) for whole, group in _lists(schema, _UNION) for part in group]
        self._classes = Hierarchy(schema.named(schema.of(scope.subclass_predicate)) + parts)
        self._end_classes = [_grouped(schema.pairs(end)) for end in _ENDS]
        apart = _both_ways(schema.pairs(_DISJOINT) + schema.pairs(_EXCLUSIVE))
        # owl:AllDifferent has owl:members too, but they are individuals, which are never looked up.
        groups = [group for holder in DISJOINT_LISTS for _, group in _lists(schema, holder)]
        apart += [pair for group in groups for pair in permutations(group, 2)]
        self._disjoint = _grouped(apart)
        self._says_anything = bool(steps or self.transitive or self._paths)

    def implied_by(self, relation: str) -> set[Step]:
        """What a fact of this relation implies, itself included."""
        return self._upwards.above(Step(relation, False))

    def implying(self, relation: str) -> set[Step]:
        """What implies a fact of this relation, itself included."""
        return self._downwards.above(Step(relation, False))

    def barred_classes(self, relation: str, end: int) -> set[str]:
        """The classes declared disjoint with the relation's domain (end 0) or range (end 1)."""
        declared = [
            name
            for predicate, backward in self.implied_by(relation)
            for name in self._end_classes[end ^ backward].get(predicate, ())
        ]
        return {other for name in declared for other in self.disjoint_with(name)}

    def disjoint_with(self, name: str) -> set[str]:
        """The classes declared disjoint with this one, or with one of its superclasses."""
        return {one for above in self._classes.above(name) for one in self._disjoint.get(above, ())}

    def is_subclass(self, name: str, of_class: str) -> bool:
        """Whether the first class is the second, or is declared to lie under it."""
        return of_class in self._classes.above(name)

    def barred_relations(self, relation: str) -> set[Step]:
        """The relations that are declared never to hold between the same two entities."""
        return {
            Step(other, backward)
            for predicate, backward in self.implied_by(relation)
            for other in self._disjoint.get(predicate, ())
        }

    def entails(self, rule: Rule) -> bool:
        """Whether the head follows from the body by the axioms and the named paths alone."""
        if not self._says_anything:
            return False
        known, new = set[Atom](), set(rule.body)
        while new:
            known |= new
            new = {
                Atom(value, step.predicate, subject)
                if step.backward
                else Atom(subject, step.predicate, value)
                for subject, predicate, value in known
                for step in self.implied_by(predicate)
            }
            for relation in self.transitive.intersection(atom.predicate for atom in known):
                new |= _along(known, relation, [Step(relation, False)] * 2)
            for path in self._paths:
                new |= _along(known, path.relation, path.steps)
            new -= known
        return rule.head in known

    def mirrors(self, relations: Mapping[str, RelationSize]) -> dict[str, str]:
        """Each relation that only restates another, as its declared inverse or equivalent.

        It is mapped to the one that is kept: the shortest IRI among those that have at least half
        as many facts as the largest.
        """
        found = {}
        for relation in relations:
            same = {step.predicate for step in self.implied_by(relation) & self.implying(relation)}
            sizes = {other: relations[other].facts for other in same if other in relations}
            common = [other for other, size in sizes.items() if 2 * size >= max(sizes.values())]
            if (first := min(common, key=lambda iri: (len(iri), iri))) != relation:
                found[relation] = first
        return found


def _along(facts: set[Atom], relation: str, steps: Iterable[Step]) -> set[Atom]:
    pairs = {(end, end) for fact in facts for end in (fact.subject, fact.object)}
    for predicate, backward in steps:
        moves = [(o, s) if backward else (s, o) for s, p, o in facts if p == predicate]
        pairs = {(start, end) for start, at in pairs for source, end in moves if source == at}
    return {Atom(start, relation, end) for start, end in pairs}


def _both_ways(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return pairs + [(b, a) for a, b in pairs]


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def _lists(schema: Triples, predicate: str) -> list[tuple[str, set[str]]]:
    """Each subject of the predicate, with the members of the RDF list that is its object."""
    heads = schema.named(schema.of(predicate))
    if not heads:
        return []
    first, rest = (schema.named(schema.of(cell)) for cell in LIST_CELLS)
    member_at, cells = dict(first), Hierarchy(rest)
    lists = [
        (subject, {member_at[cell] for cell in cells.above(head) if cell in member_at})
        for subject, head in heads
    ]
    return [(subject, members) for subject, members in lists if len(members) <= _LONGEST_LIST]
