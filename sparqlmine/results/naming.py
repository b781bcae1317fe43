"""Puts results into the names that the user's table had, in place of the IRIs made from them."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sparqlmine.results.record import Prediction
from sparqlmine.rules.rule import Atom, MeasuredRule, Rule
from sparqlmine.sources.source import Sources
from sparqlmine.terms.names import Names

_BRACKETED = re.compile("(?<=<)[^<>]+(?=>)")


class Naming:
    """Gives terms, rules and predictions the names that a table had for them.

    `term` names one IRI and `rule` one rule. Other IRIs, literals and variables stay as they are.
    """

    def __init__(self, sources: Sources, names: Names, first: Sources | None = None) -> None:
        """The values of the rows in `first` are preferred to the names in `sources`."""
        given = first.rows.given if first and first.rows else {}
        self.term = lru_cache(1 << 16)(
            lambda iri: (first if first and iri in given else sources).name_of(iri, names)
        )
        self.rule = lru_cache(1 << 16)(self._rule)

    def atom(self, atom: Atom) -> Atom:
        """The atom or triple with each of its terms named."""
        return Atom(*map(self.term, atom))

    def prediction(self, one: Prediction) -> Prediction:
        """The prediction with names throughout: also in its reasons, rules and edits."""
        terms = [*one.triple, *one.known_values, *_BRACKETED.findall(one.twins + one.via)]
        terms += (term for reason in one.reasons for fact in reason.facts for term in fact)
        edits = (*one.edits, *one.premise_edits)
        changes = (change for edit in edits for change in edit.changes)
        terms += (term for change in changes for quad in change.quads for term in quad)
        if [*map(self.term, terms)] == terms and tuple(map(self.rule, one.rules)) == one.rules:
            return one  # as is usual for RDF, and copying would double the time
        reasons = (
            replace(
                reason, rule=reason.rule and self.rule(reason.rule), facts=self._atoms(reason.facts)
            )
            for reason in one.reasons
        )
        return replace(
            one,
            **self.cells(one),
            reasons=tuple(reasons),
            rules=tuple(map(self.rule, one.rules)),
            known_values=tuple(map(self.term, one.known_values)),
            edits=tuple(edit.renamed(self.term) for edit in one.edits),
            premise_edits=tuple(edit.renamed(self.term) for edit in one.premise_edits),
        )

    def cells(self, one: Prediction) -> dict[str, Any]:
        """The fields that hold IRIs both in a record and in its row of a table."""
        texts = {"twins": self.text(one.twins), "via": self.text(one.via)}
        return self.atom(one.triple)._asdict() | texts

    def text(self, text: str) -> str:
        """A text whose IRIs stand in angle brackets."""
        return _BRACKETED.sub(lambda iri: str(self.term(iri[0])), text)

    def _rule(self, measured: MeasuredRule) -> MeasuredRule:
        rule = measured.rule
        head, body, unequal = rule
        pairs = tuple((variable, self.term(other)) for variable, other in unequal)
        named = Rule(self.atom(head), self._atoms(body), pairs)
        return measured if named == rule else replace(measured, rule=named, iri_rule=rule)

    def _atoms(self, atoms: tuple[Atom, ...]) -> tuple[Atom, ...]:
        return tuple(map(self.atom, atoms))
