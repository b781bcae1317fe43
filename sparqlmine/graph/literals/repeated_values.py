"""Finds the properties whose literals are short and repeated, and so can be constants in rules."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable

from sparqlmine.graph.literals.forms import Form, read_form
from sparqlmine.sources.literals import LiteralTriple
from sparqlmine.terms.literals import literal_term

MOST_VALUES = 250
"""Enough for the world's country codes."""
_MOST_NUMBERS = 12
"""More than a rating or a month has would be a measurement."""
_LONGEST = 60

Subjects = dict[str, set[str]]
"""The subjects that have each literal term."""


def repeated_values(
    literals: Iterable[LiteralTriple], predicates: Collection[str], always: Container[str]
) -> dict[str, Subjects]:
    """The values of each such property, and those of the properties in `always`.

    A property's values are dropped as soon as one of them rules it out, and the reading
    stops once all `predicates` are.
    """
    found: dict[str, Subjects] = defaultdict(lambda: defaultdict(set))
    numbers: dict[str, set[float]] = defaultdict(set)
    ruled_out = set()
    for one in literals:
        if (predicate := one.predicate) in ruled_out:
            continue
        values, (form, number) = found[predicate], read_form(one.text, one.datatype)
        values[literal_term(one.literal)].add(one.subject)
        if predicate in always:
            continue
        if form is Form.NUMBER:
            numbers[predicate].add(number)
        is_short = len(one.text) <= _LONGEST and form > Form.YEAR and float(number).is_integer()
        if not is_short or len(values) > MOST_VALUES or len(numbers[predicate]) > _MOST_NUMBERS:
            ruled_out.add(predicate)
            del found[predicate]
            if len(ruled_out) == len(predicates):
                break
    return {
        predicate: values
        for predicate, values in sorted(found.items())
        if predicate in always or 0 < 2 * len(values) <= sum(map(len, values.values()))
    }
