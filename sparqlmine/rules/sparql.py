"""Compiles rules to the queries that define their counts and predictions."""

from enum import Enum

from sparqlmine.graph.dialect import Dialect, term
from sparqlmine.rules.rule import Atom, Rule, X, Y
from sparqlmine.runtime.templates import query
from sparqlmine.terms.literals import is_literal

_LARGEST_LIMIT = 1 << 31  # servers refuse more


class Measure(Enum):
    """A count of distinct pairs (x, y). The value names its template."""

    SUPPORT = "support"
    BODY_SIZE = "body_size"
    PCA_BODY_SIZE = "pca_body_size"


def count_query(
    rule: Rule,
    measure: Measure,
    functional: str,
    dialect: Dialect,
    limit: int | None = None,
    within: str = "",
    *,
    scanned: bool = False,
) -> str:
    """A query whose one row holds the count, or `limit` if that is smaller.

    `within` restricts the functional variable. `scanned` is as in `body_pattern`.
    """
    body = body_pattern(rule, dialect, functional, scanned=scanned)
    return query(
        measure.value,
        head=dialect.atom(*rule.head),
        has_value=_has_value(rule.head, functional, dialect, within),
        body=f"{within} {body}".lstrip(),
        limit="" if limit is None or limit >= _LARGEST_LIMIT else f"LIMIT {limit}",
    )


def pairs_pattern(
    rule: Rule, measure: Measure, functional: str, dialect: Dialect, within: str = ""
) -> str:
    """The pattern whose distinct (?x, ?y) the measure counts."""
    first = {
        Measure.SUPPORT: dialect.atom(*rule.head),
        Measure.PCA_BODY_SIZE: _has_value(rule.head, functional, dialect, within),
    }.get(measure, "")
    return f"{within} {first} {body_pattern(rule, dialect, functional)}"


def predictions_query(
    rule: Rule, dialect: Dialect, *, loops: bool, on_open_links: bool, within: str = ""
) -> str:
    """Selects ?x, ?y and the rule's other variables, for each conclusion that may be proposed."""
    if on_open_links:
        link = Atom(X, dialect.scope.link_predicate, Y)
        new = query(
            "open_link",
            link="" if link in rule.body else dialect.atom(*link),
            fact=dialect.head_fact(X, "?_known", Y),
        )
    else:
        new = query("not_known", head=dialect.atom(*rule.head))
    return query(
        "predictions",
        variables=" ".join((X, Y, *rule.extra_variables)),
        body=f"{within} {body_pattern(rule, dialect, min(rule.head.variables))}".lstrip(),
        new=new if loops else f"{new}\n  FILTER({X} != {Y})",
    )


def body_pattern(rule: Rule, dialect: Dialect, start: str, *, scanned: bool = False) -> str:
    """The body, in the order in which it is best joined from `start`.

    Oxigraph keeps no statistics and breaks ties by the order of the text, so facts come before
    the far more numerous links. With `scanned`, it joins the atoms by hashing.
    """
    waiting, reached, lines = list(rule.body), {start}, []
    link = dialect.scope.link_predicate
    while waiting:
        atom = min(
            waiting,
            key=lambda a: (not a.variables & reached, len(a.variables) < 2, a.predicate == link),
        )
        waiting.remove(atom)
        reached |= atom.variables
        pattern = dialect.atom(*atom)
        lines.append(query("scanned", pattern=pattern) if scanned else pattern)
    lines += [f"FILTER({a} != {term(b)})" for a, b in rule.unequal]
    lines.append(dialect.guard(*sorted(rule.head.variables), *rule.extra_variables))
    if rule.constant:
        lines.append(f"BIND({term(rule.constant)} AS {X if Y in rule.head.variables else Y})")
    return "\n    ".join(lines)


def _has_value(head: Atom, functional: str, dialect: Dialect, within: str) -> str:
    atom = head._replace(**{"object" if functional == X else "subject": "?_value"})
    guard = "FILTER(isLiteral(?_value))" if is_literal(head.object) else dialect.guard("?_value")
    pattern = f"{dialect.atom(*atom)} {guard}".rstrip()
    if dialect.for_oxigraph:
        return query("has_value_first", variable=functional, pattern=f"{within} {pattern}".lstrip())
    return query("has_value", pattern=pattern)
