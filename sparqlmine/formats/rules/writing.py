"""Rules as a table, and as RDF with the queries that reproduce their numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sparqlmine.counting.protocol import NO_FACTS
from sparqlmine.formats.rules.context import context_cells
from sparqlmine.formats.turtle import (
    FORMAT_VERSION,
    STORED_NAMES,
    Prefixes,
    block,
    decimal,
    long_string,
    minted,
    string,
)
from sparqlmine.graph.dialect import Dialect
from sparqlmine.graph.edges import RelationSize
from sparqlmine.results.matching import takes_loops
from sparqlmine.results.wording import Wording
from sparqlmine.rules.rule import MeasuredRule, Rule
from sparqlmine.rules.sparql import Measure, count_query, predictions_query
from sparqlmine.rules.syntax import rule_text
from sparqlmine.terms.names import PREFIXES, Names

RULE_FORMATS = ("tsv", "ttl", "json", "anyburl")


def figures(measured: MeasuredRule) -> dict[str, str]:
    """A rule's columns in a table, after the rule itself."""
    found = {
        "support": str(measured.support),
        "pca_body_size": str(measured.pca_body_size),
        "pca_confidence": decimal(measured.pca_confidence),
        "head_coverage": decimal(measured.head_coverage),
        "head_size": str(measured.head_size),
        "functional_variable": measured.functional_variable,
    }
    if (confidence := measured.standard_confidence) is not None:
        found |= {"body_size": str(measured.body_size), "standard_confidence": decimal(confidence)}
    return found


def property_of(column: str) -> str:
    """The local name of the property that holds a column: pca_body_size is sm:pcaBodySize."""
    first, *others = column.split("_")
    return first + "".join(word.capitalize() for word in others)


def rules_as_tsv(rules: Sequence[MeasuredRule], wording: Wording, cut: str) -> Iterator[str]:
    """Only the standard prefixes are used, since a table cannot declare others."""
    shown = Names(wording.names.base).shortener()
    extra: dict[str, Callable[[MeasuredRule], str]] = {}
    if any(measured.entailed for measured in rules):
        extra["entailed"] = lambda measured: "true" if measured.entailed else ""
    if wording.labels:
        extra["label"] = lambda measured: wording.labelled_rule(measured.rule)
    if cut:
        extra["steps"] = lambda measured: cut
    context = context_cells(wording.names, wording.scope)
    columns = figures(rules[0] if rules else MeasuredRule(Rule.empty(""), 0, 0, 0, ""))
    yield "\t".join(["rule", *columns, *extra, *context]) + "\n"
    for measured in rules:
        cells = [rule_text(measured.rule, shown), *figures(measured).values()]
        cells += (cell(measured) for cell in extra.values())
        yield "\t".join([*cells, *context.values()]) + "\n"


@dataclass(frozen=True)
class RuleDescriber:
    """Describes the rules of one run in Turtle."""

    dialect: Dialect
    relations: Mapping[str, RelationSize]
    on_open_links: bool

    @staticmethod
    def name(measured: MeasuredRule) -> str:
        """The same rule with other counts has another name, so that files can be merged."""
        return minted("rule", rule_text(measured.rule, str), *figures(measured).values())

    def document(self, rules: Sequence[MeasuredRule], wording: Wording, cut: str) -> Iterator[str]:
        """`cut` says how far a search got, if it was cut short."""
        prefixes = Prefixes(PREFIXES, (m.rule.head.predicate for m in rules))
        yield prefixes.header("Each rule has its counts, and the queries that reproduce them.")
        properties = [
            ("a", "sm:RuleSet"),
            ("sm:formatVersion", str(FORMAT_VERSION)),
            ("sm:steps", cut and string(cut)),
        ]
        yield block(minted("rules", *map(self.name, rules)), properties)
        yield from (self.describe(measured, prefixes, wording) for measured in rules)

    def describe(
        self, measured: MeasuredRule, prefixes: Prefixes, wording: Wording, name: str = ""
    ) -> str:
        rule = measured.rule
        queries = {
            measure.value: count_query(rule, measure, measured.functional_variable, self.dialect)
            for measure in Measure
        }
        loops = takes_loops(self.relations.get(rule.head.predicate, NO_FACTS))
        queries["prediction"] = predictions_query(
            rule, self.dialect, loops=loops, on_open_links=self.on_open_links
        )
        numbers = figures(measured) | {"functional_variable": string(measured.functional_variable)}
        return block(
            name or self.name(measured),
            [
                ("a", "sm:Rule"),
                ("sm:text", string(rule_text(rule, STORED_NAMES.short))),
                ("rdfs:label", string(wording.labelled_rule(rule)) if wording.labels else ""),
                ("sm:entailed", "true" if measured.entailed else ""),
                ("sm:headRelation", prefixes.term(rule.head.predicate)),
                *((f"sm:{property_of(column)}", value) for column, value in numbers.items()),
                *(
                    (f"sm:{property_of(measure)}Query", long_string(text))
                    for measure, text in queries.items()
                ),
            ],
        )
