"""The user's language bias: where each relation may occur, and whether variables must differ."""

from dataclasses import dataclass

from sparqlmine.counting.protocol import Engine
from sparqlmine.mining.languages import Candidates, Language, supported
from sparqlmine.mining.richer import ConstantRules
from sparqlmine.rules.rule import Rule
from sparqlmine.terms.scope import Patterns


@dataclass(frozen=True)
class Allowed:
    """The relations in `only`, or all if that is empty, without those in `barred`."""

    only: Patterns
    barred: Patterns

    def __bool__(self) -> bool:
        """Whether the user named any relation."""
        return bool(self.only or self.barred)

    def __contains__(self, relation: str) -> bool:
        return self.only.allows(relation) and relation not in self.barred


@dataclass(frozen=True)
class Restrictions:
    heads: Allowed
    bodies: Allowed
    with_constants: Allowed
    distinct_variables: bool

    def applied_to(self, language: Language) -> Language:
        restricts = self.heads or self.bodies or self.with_constants or self.distinct_variables
        return _Restricted(language, self) if restricts else language

    def allows_body(self, rule: Rule, type_predicate: str) -> bool:
        """An atom that gives a variable's class is always allowed."""
        for atom in rule.body:
            has_constant = len(atom.variables) == 1
            if has_constant and atom.predicate == type_predicate:
                continue
            if atom.predicate not in self.bodies:
                return False
            if has_constant and atom.predicate not in self.with_constants:
                return False
        return True


@dataclass(frozen=True)
class _Restricted:
    """An inequality never raises support, so the language's own candidates include all of ours."""

    language: Language
    restrictions: Restrictions

    def __call__(self, engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
        language, wanted = self.language, self.restrictions
        if head not in wanted.heads:
            return {}
        if isinstance(language, ConstantRules):
            if head not in wanted.with_constants:
                return {}
            min_support = max(min_support, language.min_support)
        kept, recounted = {}, []
        for rule, support in language(engine, head, min_support, max_atoms).items():
            if wanted.allows_body(rule, engine.scope.type_predicate):
                if (
                    wanted.distinct_variables
                    and (distinct := rule.with_distinct_variables()) != rule
                ):
                    recounted.append(distinct)
                else:
                    kept[rule] = support
        return kept | supported(engine, recounted, min_support)
