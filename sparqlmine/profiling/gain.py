"""How much a link between the head's variables adds to a rule's confidence."""

from dataclasses import dataclass, replace
from fractions import Fraction

from sparqlmine.counting.protocol import Engine
from sparqlmine.mining.diagnosis import why_no_rules
from sparqlmine.mining.languages import link_rules
from sparqlmine.mining.search import Search
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.rules.syntax import rule_text
from sparqlmine.runtime.workers import Workers
from sparqlmine.terms.names import Names

LARGE_DELTA = Fraction(1, 10)


@dataclass(frozen=True)
class RuleGain:
    rule: str
    support: int
    pca_with_link: float
    pca_without_link: float
    delta: float
    gain: float
    """Support times delta."""


@dataclass(frozen=True)
class Gain:
    rules_without_link: int
    rules_with_link: int
    rules_with_gain: int
    weighted_average_gain: float
    """Σ gain / Σ support, over the rules whose delta is above 0."""
    rules_with_large_gain: int
    """Those whose delta is 0.1 or more."""
    best: list[RuleGain]
    """The rules whose delta is above 0, largest first."""
    note: str
    """Why there are no rules, if there are none."""


def link_gain(search: Search, engine: Engine, names: Names, workers: Workers) -> Gain:
    """`search` finds the rules without a link. It must have no skyline and no PCA threshold."""
    plain = {measured.rule: measured for measured in search.run(engine, workers)}
    context = 1 + (engine.scope.subject_class is not None)
    linked = [
        m
        for m in replace(search, language=link_rules).run(engine, workers)
        if len(m.rule.body) > context
    ]
    gains, large = [], 0
    for measured in linked:
        links = [a for a in measured.rule.body if a.predicate == engine.scope.link_predicate]
        base = plain[measured.rule.without(links)]
        delta = _confidence(measured) - _confidence(base)
        large += delta >= LARGE_DELTA
        if delta > 0:
            gains.append(
                RuleGain(
                    rule_text(measured.rule, names.short),
                    measured.support,
                    measured.pca_confidence,
                    base.pca_confidence,
                    float(delta),
                    float(delta * measured.support),
                )
            )
    average = sum(g.gain for g in gains) / sum(g.support for g in gains) if gains else 0.0
    gains.sort(key=lambda gain: (-gain.delta, gain.rule))
    note = ""
    if not plain:
        note = f"No rules: {why_no_rules(search, engine, workers.jobs)}."
    elif not linked:
        note = f"With a link, no rule reaches --min-support {search.thresholds.min_support}."
    return Gain(len(plain), len(linked), len(gains), average, large, gains, note)


def _confidence(measured: MeasuredRule) -> Fraction:
    return Fraction(measured.support, measured.pca_body_size)
