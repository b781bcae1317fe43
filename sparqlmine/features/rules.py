"""Evidence from the rules that conclude a triple."""

import numpy as np

from sparqlmine.features.evidence import Columns, FeatureSource
from sparqlmine.results.conclusions import Conclusions, smoothed_confidence, stated_share
from sparqlmine.rules.rule import Rule, X, is_variable

_KINDS = ("link", "link_back", "direct", "path")


class RuleFeatures(FeatureSource):
    """The best confidence of each kind of rule, and how many rules agree."""

    COMPARED = ("rule_best",)
    PRECISIONS = ("rule_stated_share",)

    def columns(self, triples: Conclusions) -> Columns:
        """The features of the rules that come with the triples."""
        names = (*_KINDS, "known_object", "second_path", "count", "sum", "stated_share")
        columns = {name: np.zeros(len(triples.pairs), np.float32) for name in names}

        def raise_to(name: str, value: object) -> None:
            columns[name][places] = np.maximum(columns[name][places], value)  # type: ignore[call-overload]

        for measured, places, size in zip(
            triples.rules, triples.places, triples.sizes, strict=True
        ):
            if not len(places):
                continue
            kind = self._kind(measured.rule)
            confidence = smoothed_confidence(measured)
            if kind == "path":
                raise_to("second_path", np.minimum(columns["path"][places], confidence))
            if not kind.startswith("link"):
                columns["count"][places] += 1
                columns["sum"][places] += confidence
            raise_to(kind, confidence)
            raise_to("stated_share", stated_share(measured, size))
        columns["best"] = np.maximum.reduce([columns[kind] for kind in _KINDS])
        return {f"rule_{name}": column for name, column in columns.items()}

    def _kind(self, rule: Rule) -> str:
        if rule.constant:  # like a bare link, such a rule has no path of facts from x to y
            return "link"
        link = self.evidence.engine.scope.link_predicate
        facts = [a for a in rule.body if a.predicate != link and is_variable(a.object)]
        if not facts:
            return "link" if rule.body[0].subject == X else "link_back"
        if not rule.extra_variables:
            return "direct"
        return "known_object" if len(facts) == 1 else "path"
