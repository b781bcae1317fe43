"""Facts, rules and predictions in plain words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sparqlmine.graph.graph import Graph
from sparqlmine.predictions.proposals import Prediction, Reason
from sparqlmine.predictions.remarks import Remark
from sparqlmine.rules.rule import Atom, Rule
from sparqlmine.rules.syntax import rule_text
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope

_ACCENT = re.compile("[\u0300-\u036f]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Explanation:
    """A prediction as a person reads it: one row of the CSV."""

    subject: str
    predicate: str
    object: str
    confidence: float
    rank: int
    subject_label: str
    predicate_label: str
    object_label: str
    reasons: tuple[str, ...]
    known_values: str
    evidence: str
    rule: str
    scorer: str
    known_iris: tuple[str, ...] = ()
    entailed: bool = False
    command: str = ""

    @property
    def triple(self) -> Atom:
        return Atom(self.subject, self.predicate, self.object)

    @property
    def sentence(self) -> str:
        return f"{self.subject_label} → {self.predicate_label} → {self.object_label}"

    def __str__(self) -> str:
        lines = [
            self.sentence,
            f"confidence {self.confidence:.2f} ({self.scorer}), rank {self.rank}",
        ]
        lines += ["follows from known facts by the ontology"] if self.entailed else []
        lines += [f"because {reason}" for reason in self.reasons]
        lines += [f"also: {self.evidence}"] if self.evidence else []
        lines.append(
            f"{self.predicate_label} of {self.subject_label} so far: {self.known_values or 'none'}"
        )
        return "\n  ".join(lines)


def labels_for(graph: Graph, iris: Collection[str]) -> dict[str, str]:
    """The graph's labels for these IRIs. A namesake's label also shows its identifier."""
    labels, scope = graph.labels(iris), graph.scope
    plain = Wording(labels, graph.names, scope)
    relations = {*graph.relations, scope.link_predicate, scope.type_predicate}
    shown = {
        iri: (iri in relations, plain.relation(iri) if iri in relations else plain.entity(iri))
        for iri in iris
    }
    uses = Counter(shown.values())
    namesakes = graph.catalogue.namesakes(labels.keys() - relations)
    for iri, own in shown.items():
        if uses[own] > 1 or iri in namesakes:
            labels[iri] = f"{own[1]} ({Names(graph.names.base).short(iri)})"
    return labels


class Wording:
    """Labels come from the graph, or else from the IRI."""

    def __init__(self, labels: Mapping[str, str], names: Names, scope: Scope) -> None:
        self.labels, self.names, self.scope = labels, names, scope
        self.entity = lru_cache(1 << 16)(self._entity)
        self.relation = lru_cache(None)(self._relation)
        self.rule = lru_cache(None)(self._rule)

    def fact(self, fact: Atom) -> str:
        subject, value = self.entity(fact.subject), self.entity(fact.object)
        if fact.predicate == self.scope.link_predicate:
            return f"{subject} links to {value}"
        if fact.predicate == self.scope.type_predicate:
            return f"{subject} is {'an' if value[:1] in 'AEIOaeio' else 'a'} {value}"
        return f"{subject} → {self.relation(fact.predicate)} → {value}"

    def labelled_rule(self, rule: Rule) -> str:
        def show(iri: str) -> str:
            return f"[{self.entity(iri)}]" if iri in self.labels else self.names.short(iri)

        return rule_text(rule, show)

    def reason(self, reason: Reason) -> str:
        rule = reason.rule
        record = f"right in {rule.support:,} of {rule.pca_body_size:,} known cases"
        return f"{', and '.join(map(self.fact, reason.facts))} (a pattern that is {record})"

    def explain(self, prediction: Prediction, scorer: str, command: str) -> Explanation:
        subject, value = self.entity(prediction.subject), self.entity(prediction.object)
        relation = self.relation(prediction.predicate)
        known = [self.entity(iri) for iri in prediction.known_values]
        if more := prediction.known_value_count - len(known):
            known.append(f"and {more:,} more")
        words = {"subject": subject, "relation": relation, "object": value}
        evidence = [
            one.template.format(*map(self.relation, one.properties), **words)
            for one in prediction.remarks
            if isinstance(one, Remark)
        ]
        return Explanation(
            *prediction.triple,
            confidence=prediction.confidence,
            rank=prediction.rank,
            subject_label=subject,
            predicate_label=relation,
            object_label=value,
            reasons=tuple(map(self.reason, prediction.reasons)),
            known_values="; ".join(known),
            evidence="; ".join(evidence),
            rule=self.rule(prediction.reasons[0].rule.rule) if prediction.reasons else "",
            scorer=scorer,
            known_iris=prediction.known_values,
            entailed=prediction.entailed,
            command=command,
        )

    def _entity(self, iri: str) -> str:
        return _one_line(self.labels.get(iri) or self.names.label(iri))

    def _relation(self, iri: str) -> str:
        if iri in self.labels or iri.startswith(self.names.base):
            return self._entity(iri)
        words = _HUMP.split(self._entity(iri))
        return " ".join([words[0], *(word.lower() for word in words[1:])])

    def _rule(self, rule: Rule) -> str:
        return rule_text(rule, self.names.short)


def _one_line(label: str) -> str:
    """Without line breaks, or control codes that a terminal would obey."""
    return (
        label
        if label.isprintable()
        else " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", label).split())
    )


def plain(label: str) -> str:
    """Without case, accents and underscores, for searching."""
    letters = unicodedata.normalize("NFKD", label.replace("_", " ").casefold())
    return _ACCENT.sub("", letters)
