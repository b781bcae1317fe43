"""Rules for other engines: as CONSTRUCT queries and as SHACL rules."""

import re
from collections.abc import Iterator, Sequence

from sparqlmine.formats.rules.reading import StatedRule
from sparqlmine.formats.turtle import STORED_NAMES, block, long_string, minted, string
from sparqlmine.graph.dialect import Dialect
from sparqlmine.rules.rule import Atom, X, Y
from sparqlmine.rules.sparql import predictions_query
from sparqlmine.rules.syntax import rule_text, safeguarded
from sparqlmine.runtime.templates import query
from sparqlmine.sources.database import batches
from sparqlmine.sources.files.data_file import SIGNATURE
from sparqlmine.sources.triples import Tally
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import PREFIXES

_BRANCHES_PER_GROUP = 20  # a long chain of UNIONs overflows an engine's stack
_SHACL = "http://www.w3.org/ns/shacl#"


def as_construct(rules: Sequence[StatedRule], *, separately: bool) -> Iterator[str]:
    groups = [[rule] for rule in rules] if separately else [rules]
    return iter(["\n\n".join(map(_construct, groups)) + "\n"])


def as_shacl(rules: Sequence[StatedRule], *, separately: bool) -> Iterator[str]:
    """An engine feeds each SHACL rule's conclusions to the next. So by default they are one."""
    yield f"{SIGNATURE}\n@prefix rdfs: <{PREFIXES['rdfs']}> .\n@prefix sh: <{_SHACL}> .\n"
    for group in [[rule] for rule in rules] if separately else [rules]:
        text = _construct(group)
        shape, rule = minted("shape", text), minted("shacl-rule", text)
        # The query finds its own subjects, so one focus node is enough to run it.
        yield block(
            shape,
            [("a", "sh:NodeShape"), ("sh:targetNode", f"<{shape}>"), ("sh:rule", f"<{rule}>")],
        )
        label = _comment(group[0]) if len(group) == 1 else f"{len(group)} rules"
        yield block(
            rule,
            [
                ("a", "sh:SPARQLRule"),
                ("rdfs:label", string(label)),
                ("sh:construct", long_string(text)),
            ],
        )


def _construct(rules: Sequence[StatedRule]) -> str:
    branches = [
        f"{{ # {_comment(one)}\n{_pattern(one)}\n"
        f"  BIND(<{one.rule.head.predicate}> AS ?_relation)\n}}"
        for one in rules
    ]
    while len(branches) > _BRANCHES_PER_GROUP:
        branches = [
            "{ " + " UNION ".join(group) + " }" for group in batches(branches, _BRANCHES_PER_GROUP)
        ]
    return query("construct", branches=" UNION ".join(branches))


def _comment(stated: StatedRule) -> str:
    """It holds no backslash, since an engine may read an escape as a line break that ends it."""

    def show(term: str) -> str:
        short = STORED_NAMES.short(term)
        if is_literal(term):
            return short.replace("\\", "")
        return f"<{term}>" if "\\" in short else short

    text = rule_text(stated.rule, show)
    confidence = stated.figures.get("pca_confidence")
    return f"{text} (PCA confidence {confidence})" if confidence else text


def _pattern(stated: StatedRule) -> str:
    """A Turtle file has the query. For a table, it is made from the scope that is recorded."""
    scope, text = stated.scope, stated.prediction_query
    if text is None:
        dialect = Dialect.of(scope, {scope.subclass_predicate: Tally(0, 0, 0)}, portable=True)
        on_links = not {
            Atom(X, scope.link_predicate, Y),
            Atom(Y, scope.link_predicate, X),
        }.isdisjoint(stated.rule.body)
        text = predictions_query(
            safeguarded(stated.rule, scope), dialect, loops=False, on_open_links=on_links
        )
    return re.sub(r"\A[^{]*\{\n|\n\}\s*\Z", "", text)
