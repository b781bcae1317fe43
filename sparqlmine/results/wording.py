"""Facts, rules and predictions in plain words."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from sparqlmine.graph.graph import Graph
from sparqlmine.results.record import Prediction, Reason
from sparqlmine.results.remarks import Quotation, Remark
from sparqlmine.rules.constraint import REPEATED, Constraint
from sparqlmine.rules.rule import Atom, MeasuredRule, Rule
from sparqlmine.rules.syntax import rule_text
from sparqlmine.runtime.arrays import are_repeated
from sparqlmine.terms.arena import BLANK, Terms, Texts
from sparqlmine.terms.datatypes import NUMBER
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope

_ACCENT = re.compile("[\u0300-\u036f]")
_WITHOUT_DECOMPOSITION = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th", "_": " "}
    | dict.fromkeys("\u2018\u2019\u02bb\u02bc`", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2013\u2014", "-")
    | {"\u0131": "i"}
)
_DOUBLE_BRACKET = re.compile(r"([\[\]])(?=\1)")
"""A text's own are spaced out, since they would look like the marks around a mention."""
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_COMPARISONS = {
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "=~": "has the format",
}
_CALL = re.compile(r"(\w+)\((\?[^()]*)\)")
_FUNCTIONS = {
    "number": "{}",
    "date": "the date {}",
    "distance": "the distance between {} and {}",
    "lang": "the language of {}",
    "datatype": "the datatype of {}",
}
_CHUNK = 100_000
_CONTEXT = 160
"""The most characters of a sentence that are quoted on each side of the mention."""


def labels_for(graph: Graph, iris: Iterable[str]) -> dict[str, str]:
    """The graph's labels for these IRIs. A namesake's label also shows its identifier."""
    return dict(labels_in_order(graph, Terms.of(sorted(set(iris)))))


def labels_in_order(graph: Graph, terms: Terms) -> Iterator[tuple[str, str]]:
    """The same as `labels_for`, with Python objects for only a chunk of the terms at a time.

    Labels are compared by a 64-bit hash.
    """
    scope, bare = graph.scope, Names(graph.names.base)
    relations = {*graph.relations, scope.link_predicate, scope.type_predicate}
    rows = np.delete(np.arange(len(terms)), terms.blank_nodes)[terms.literal_count :]
    chunks = [rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK)]

    def shown(iris: Iterable[str], labels: Mapping[str, str]) -> list[str]:
        plain = Wording(labels, graph.names, scope)
        return [plain.relation(iri) if iri in relations else plain.entity(iri) for iri in iris]

    stated, hashes = list[Texts](), np.zeros(len(terms), np.int64)
    is_namesake = np.zeros(len(terms), bool)
    for chunk in chunks:
        labels = graph.labels(iris := list(terms.take(chunk)))
        stated.append(Texts.of([labels.get(iri, "") for iri in iris]))
        are_relations = map(relations.__contains__, iris)
        hashes[chunk] = list(map(hash, zip(are_relations, shown(iris, labels), strict=True)))
        if namesakes := graph.catalogue.namesakes(labels.keys() - relations):
            is_namesake[chunk] = [iri in namesakes for iri in iris]
    is_namesake[rows] |= are_repeated(hashes[rows])

    for chunk, texts in zip(chunks, stated, strict=True):
        kept = np.flatnonzero(is_namesake[chunk] | (np.diff(texts.starts) > 1))
        labels = dict(zip(terms.take(chunk[kept]), texts.take(kept), strict=True))
        iris = list(compress(labels, is_namesake[chunk[kept]]))
        known = {iri: labels[iri] for iri in iris if labels[iri]}
        for iri, label in zip(iris, shown(iris, known), strict=True):
            labels[iri] = f"{label} ({bare.short(iri)})"
        yield from labels.items()


class Wording:
    """Labels come from the graph, or else from the IRI."""

    def __init__(self, labels: Mapping[str, str], names: Names, scope: Scope) -> None:
        self.labels, self.names, self.scope = labels, names, scope
        self.entity = lru_cache(1 << 16)(self._entity)
        self.relation = lru_cache(None)(self._relation)
        self.rule, self._short = lru_cache(None)(self._rule), names.shortener()

    def fact(self, fact: tuple[str, str, str]) -> str:
        subject, predicate, value = self.entity(fact[0]), fact[1], self.entity(fact[2])
        if predicate == self.scope.link_predicate:
            return f"{subject} links to {value}"
        if predicate == self.scope.type_predicate:
            return f"{subject} is {'an' if value[:1] in 'AEIOaeio' else 'a'} {value}"
        return f"{subject} → {self.relation(predicate)} → {value}"

    def labels_of(self, fact: Atom) -> tuple[str, str, str]:
        return self.entity(fact.subject), self.relation(fact.predicate), self.entity(fact.object)

    def labelled_rule(self, rule: Rule) -> str:
        def show(iri: str) -> str:
            return f"[{self.entity(iri)}]" if iri in self.labels else self._short(iri)

        return rule_text(rule, show)

    def rule_in_words(self, rule: Rule) -> str:
        capitals = {term: term[1:].upper() for atom in rule.body for term in atom if term[0] == "?"}
        *body, head = (self.fact(atom.substitute(capitals)) for atom in (*rule.body, rule.head))
        return f"If {', and '.join(body)}, then {head}"

    def constraint_in_words(self, constraint: Constraint) -> str:
        """For a constraint that comes with no description of its own."""

        def part(atom: Atom) -> str:
            if atom.predicate in _COMPARISONS:
                left, right = (self._operand(end) for end in (atom.subject, atom.object))
                return f"{left} {_COMPARISONS[atom.predicate]} {right}"
            capitals = {variable: variable[1:].upper() for variable in atom.variables}
            subject, relation, value = atom.substitute(capitals)
            words = self.fact((subject, relation.removesuffix(REPEATED), value))
            return f"{words} in one or more steps" if relation.endswith(REPEATED) else words

        body = ", and ".join(map(part, constraint.body))
        head = ", and ".join(map(part, constraint.head))
        return f"If {body}, then {'never ' if constraint.negated else ''}{head}"

    def _operand(self, token: str) -> str:
        if call := _CALL.fullmatch(token):
            arguments = call[2].replace("?", "").upper().split(",")
            return _FUNCTIONS[call[1]].format(*arguments)
        if re.match(NUMBER, token):
            return f"{float(token):,.10g}"
        return token[1:].upper() if token.startswith("?") else self.entity(token)

    def rule_reason(self, rule: MeasuredRule, facts: tuple[Atom, ...]) -> Reason:
        counts = _counts_in_words(rule.support, rule.pca_body_size, rule.body_size)
        text = f"{', and '.join(map(self.fact, facts))} (a pattern that {counts})"
        return Reason(text, rule, facts)

    def quotation_reason(self, quotation: Quotation) -> Reason:
        entity, before, mention, after = quotation
        if len(before) > _CONTEXT:
            before = "… " + before[-_CONTEXT:].split(" ", 1)[-1]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT].rsplit(" ", 1)[0] + " …"
        if "[[" in (around := before + after) or "]]" in around:
            before, after = (_DOUBLE_BRACKET.sub(r"\1 ", part) for part in (before, after))
        mention = _one_line(mention)
        sentence = _one_line(f"{before}[[{mention}]]{after}").strip()
        return Reason(f"the text about {self.entity(entity)} says: “{sentence}”", mention=mention)

    def remark(self, remark: Remark, fact: Atom) -> str:
        template, properties, entities = remark
        if "{" not in template:
            return template
        subject, relation, value = self.labels_of(fact)
        names = [*map(self.relation, properties), *map(self.entity, entities)]
        return template.format(*names, subject=subject, relation=relation, object=value)

    def prediction(
        self,
        fact: Atom,
        known_values: tuple[str, ...],
        known_value_count: int,
        confidence: float,
        **fields: Any,
    ) -> Prediction:
        """A prediction with the given fields, and with labels for its fact and known values."""
        subject, relation, value = fact
        return Prediction.of(
            {
                "subject": subject,
                "predicate": relation,
                "object": value,
                "confidence": confidence,
                "subject_label": self.entity(subject),
                "predicate_label": self.relation(relation),
                "object_label": self.entity(value),
                "known_values": known_values,
                "known_value_count": known_value_count,
                "known_labels": self.known(known_values, known_value_count),
            },
            fields,
        )

    def known(self, values: tuple[str, ...], count: int) -> str:
        """The first few of `count` values."""
        known = list(map(self.entity, values))
        if more := count - len(known):
            known.append(f"and {more:,} more")
        return "; ".join(known)

    def finding(
        self,
        kind: str,
        fact: Atom,
        confidence: float,
        reasons: Sequence[str],
        scorer: str = "calibrated",
        **fields: Any,
    ) -> Prediction:
        """A finding with labels. A file has room for three reasons, so others become remarks."""
        return self.prediction(
            fact,
            known_values=(),
            known_value_count=0,
            confidence=round(float(confidence), 6),
            kind=kind,
            reasons=tuple(map(Reason, reasons[:3])),
            evidence=(*reasons[3:], *fields.pop("evidence", ())),
            scorer=scorer,
            command="audit",
            **fields,
        )

    def _entity(self, iri: str) -> str:
        if iri.startswith(BLANK) and iri not in self.labels:
            return iri
        return _one_line(self.labels.get(iri) or self.names.label(iri))

    def _relation(self, iri: str) -> str:
        if iri in self.labels or iri.startswith(self.names.base):
            return self._entity(iri)
        words = _HUMP.split(self._entity(iri))
        return " ".join([words[0], *(word.lower() for word in words[1:])])

    def _rule(self, rule: Rule) -> str:
        return rule_text(rule, self._short)


class TerseWording(Wording):
    """For Turtle, which gives a rule's facts and the known values as terms and not in words."""

    def rule_reason(self, rule: MeasuredRule, facts: tuple[Atom, ...]) -> Reason:
        return Reason("", rule, facts)

    def known(self, values: tuple[str, ...], count: int) -> str:
        return ""


@lru_cache(1 << 16)
def _counts_in_words(support: int, pca_body_size: int, body_size: int | None) -> str:
    """A case can be checked only if its subject has some value, so the others are counted too."""
    counts = f"holds in {support:,} of the {pca_body_size:,} cases that the graph can check"
    if body_size and body_size > pca_body_size:
        counts += f"; in {body_size - pca_body_size:,} more, the graph has no value to compare"
    return counts


def _one_line(label: str) -> str:
    """Without line breaks, or control codes that a terminal would obey."""
    return (
        label
        if label.isprintable()
        else " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", label).split())
    )


def plain(label: str) -> str:
    """Without case, accents, underscores and typographic marks, for searching."""
    letters = unicodedata.normalize("NFKD", label.casefold())
    return _ACCENT.sub("", letters).translate(_WITHOUT_DECOMPOSITION)
