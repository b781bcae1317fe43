"""The rules that are planted in a generated graph, and what a run should find in it."""

from typing import NamedTuple

from scipy.optimize import brentq

from sparqlmine.terms.names import DBO, RDF

LINK, TYPE = DBO + "wikiPageWikiLink", RDF + "type"
HUB = 100  # facts that point to it
CONFIDENCES = (0.3, 0.5, 0.7, 0.9)
CHOICES = 5  # pairs that a planted rule's body gives for each subject


class Answers(NamedTuple):
    """What is known of a generated graph, by which a run on it is judged."""

    triples: int
    """Those between IRIs."""
    rules: dict[str, float]
    """The PCA confidence of each planted rule."""
    withheld: list[str]
    """The true facts of planted relations that the graph lacks, as lines of N-Triples."""


def planted_rules() -> dict[str, float]:
    """The text of each planted rule, with its PCA confidence."""
    rules = {}
    for n, confidence in enumerate(CONFIDENCES):
        link = "?x dbo:wikiPageWikiLink ?y"
        types = f"?x rdf:type dbo:Source{n} & ?y rdf:type dbo:Target{n}"
        rules[f"{link} & {types} => ?x dbo:typed{n} ?y"] = confidence
        rules[f"{link} & ?x dbo:first{n} ?z & ?z dbo:second{n} ?y => ?x dbo:chained{n} ?y"] = (
            confidence
        )
    return rules


def chance_of_a_fact(confidence: float) -> float:
    """The chance that a pair of a rule's body must be a fact, to give this PCA confidence.

    It is below that confidence, which counts only the subjects that have a value.
    """
    return float(brentq(lambda q: q / (1 - (1 - q) ** CHOICES) - confidence, 1e-6, 1))
