"""Constraints on how values are written: datatype, lexical form, format and spelling."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache, lru_cache, partial

from pyoxigraph import Literal

from sparqlmine.auditing.checks import (
    DECLARED,
    Check,
    Suspect,
    fault_chance,
    nearly_holds,
    share,
)
from sparqlmine.auditing.mends import (
    NODE,
    NUMBER_KIND,
    Fact,
    Mend,
    Mender,
    like_the_usual,
    without_spaces,
)
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.spelling import is_misspelling
from sparqlmine.auditing.statements import Statements
from sparqlmine.results.record import WRONG
from sparqlmine.rules.constraint import Constraint
from sparqlmine.rules.rule import X, Y
from sparqlmine.runtime.arrays import unpack
from sparqlmine.terms.datatypes import GRAMMARS, NUMBER, NUMBER_GRAMMARS, fits_grammar, is_valid
from sparqlmine.terms.literals import literal_parts, literal_with
from sparqlmine.terms.names import RDF, XSD
from sparqlmine.vocabularies import skos

_MASK = str.maketrans(string.digits + string.ascii_letters, "0" * 10 + "a" * 52)
_RUN = re.compile("([0-9]+)|([A-Za-z]+)|(.)", re.DOTALL)
_LONGEST_CODE, _MOST_CATEGORIES, _MOST_RARE_VALUES = 40, 100, 1000
_DATE_TYPES = [XSD + name for name in ("gYear", "gYearMonth", "date", "dateTime")]
_SYSTEMATIC = 20
"""More values than this with the same fault have one cause, and make one finding."""


def _datatype(data: Statements, value: int) -> str:
    """As the function `datatype` of constraints gives it."""
    if value >= len(data.literals):
        return NODE
    literal = data.literals[value]
    datatype = literal.datatype.value
    is_number = datatype in NUMBER_GRAMMARS and fits_grammar(literal.value, datatype)
    return NUMBER_KIND if is_number else datatype


def _wrong(
    data: Statements,
    p: str,
    facts: list[Fact],
    chance: float,
    reason: str,
    mender: Mender,
    *,
    is_informative: bool = False,
) -> Iterator[Suspect]:
    """A suspect for each of the facts, or one for all that have the same fault if they are many."""
    by_fault: dict[tuple[str, str], list[tuple[Fact, Mend | None]]] = defaultdict(list)
    for fact in facts:
        mend = mender(fact)
        by_fault[(mend.words, mend.fault) if mend else ("", "")].append((fact, mend))
    for (words, fault), alike in by_fault.items():
        because = f"{fault}; {reason}" if fault else reason
        findings = [[one] for one in alike]
        if len(alike) > _SYSTEMATIC:
            findings = [alike]
            because += f"; {len(alike) - 1:,} more have the same fault"
        for finding in findings:
            stated = [data.fact(subject, p, value) for (subject, value), _ in finding]
            replacements = tuple(
                (fact, fact._replace(object=mend.term))
                for fact, (_, mend) in zip(stated, finding, strict=True)
                if mend
            )
            subject, value = finding[0][0]
            says_something = is_informative or _has_a_digit(data, value)
            remedy = Remedy(
                words, replacements, alike=tuple(stated[1:]), is_informative=says_something
            )
            yield Suspect(WRONG, subject, p, value, chance, because, remedy)


def _has_a_digit(data: Statements, value: int) -> bool:
    """Unlike "unknown", a value such as "1920 / 1940" or "about 12 m" tells what was meant."""
    return value < len(data.literals) and any(map(str.isdigit, data.literals[value].value))


def _grouped(facts: list[Fact], key: Callable[[int], str]) -> dict[str, list[Fact]]:
    """The facts by a key of their value, the largest group first."""
    groups, key = defaultdict(list), cache(key)
    for fact in facts:
        groups[key(fact[1])].append(fact)
    return dict(sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])))


def written_forms(data: Statements) -> Iterator[Check]:
    for p, keys in data.pairs.items():
        if p in data.relations:
            continue
        facts = list(zip(*(end.tolist() for end in unpack(keys)), strict=True))
        kinds = _grouped(facts, lambda value: _datatype(data, value))
        yield from _one_datatype(data, p, kinds, len(facts))
        for datatype, of_datatype in kinds.items():
            yield from _lexical_forms(
                data, p, datatype, of_datatype, len(kinds.get(NUMBER_KIND, ()))
            )
        # A scheme may mix notations of several forms, such as 1 and 1-2.
        if p == skos.NOTATION or any(value >= len(data.literals) for _, value in facts):
            continue
        if (
            len(kinds.get(XSD + "string", ())) + len(kinds.get(RDF + "langString", ()))
            > len(facts) / 2
        ):
            yield from _strings(data, p, facts)


def _strings(data: Statements, p: str, facts: list[Fact]) -> Iterator[Check]:
    """A table's measures are strings too. They differ in sign and length, as codes do not."""
    texts = [data.literals[value].value for _, value in facts]
    numbers = [text for text in texts if re.match(NUMBER, text)]
    lengths = Counter(len(text) for text in numbers if text.isdigit() and len(text) > 4)
    is_code = nearly_holds(len(texts), len(texts) - max(lengths.values(), default=0))
    if is_code or not nearly_holds(len(texts), broken := len(texts) - len(numbers)):
        yield from _formats(data, p, facts)
        yield from _categories(data, p, facts)
        return
    others = [fact for fact, text in zip(facts, texts, strict=True) if not re.match(NUMBER, text)]
    reason = f"it is no number, unlike {share(len(numbers), len(facts))} values of {data.name(p)}"
    mender = without_spaces(data, re.compile(NUMBER).match)
    suspects = _wrong(data, p, others, fault_chance(len(facts), broken), reason, mender)
    constraint = Constraint.of([(X, p, Y)], [(Y, "=~", str(Literal(NUMBER)))])
    yield Check.of(constraint, len(facts), broken, f"{data.name(p)} spells a number", suspects)


def _one_datatype(
    data: Statements, p: str, kinds: dict[str, list[Fact]], total: int
) -> Iterator[Check]:
    usual, *others = kinds
    broken, short = total - len(kinds[usual]), data.graph.names.short
    if not nearly_holds(total, broken):
        return

    def words(kind: str) -> str:
        plain = {
            NODE: "an entity",
            NUMBER_KIND: "a number",
            XSD + "string": "a plain string",
            RDF + "langString": "a text with a language tag",
        }
        return plain.get(kind) or f"typed {short(kind)}"

    suspects: list[Suspect] = []
    for kind in others:
        mender = like_the_usual(data, p, usual, kinds[usual])
        # A year among dates only says that the day is not known, and a day among years that it is.
        differs_in_precision = kind in _DATE_TYPES and usual in _DATE_TYPES
        reason = f"it is {words(kind)}; in {share(total - broken, total)} facts, "
        reason += f"{data.name(p)} is {words(usual)}"
        chance = fault_chance(total, broken, 0.01 if differs_in_precision else 0.7)
        # A word where a number belongs says nothing, but a date among times does.
        is_junk = kind in (XSD + "string", *NUMBER_GRAMMARS) and usual != RDF + "langString"
        suspects += _wrong(data, p, kinds[kind], chance, reason, mender, is_informative=not is_junk)
    wanted = usual if ":" in usual else f'"{usual}"'
    constraint = Constraint.of([(X, p, Y)], [(f"datatype({Y})", "=", wanted)])
    yield Check.of(constraint, total, broken, f"{data.name(p)} is {words(usual)}", suspects)


def _lexical_forms(
    data: Statements, p: str, datatype: str, facts: list[Fact], numbers: int
) -> Iterator[Check]:
    """A number that fits its grammar may still be out of its datatype's range."""
    if datatype == NUMBER_KIND:
        yield from _impossible(data, p, facts)
        return
    if datatype in (XSD + "string", RDF + "langString"):
        pattern, fault = r"[^ \t\r\n]", "the text is empty"
    elif datatype in GRAMMARS:
        pattern, fault = GRAMMARS[datatype], f"it is no valid {data.graph.names.short(datatype)}"
    else:
        return
    matches = re.compile(pattern).search
    invalid = [fact for fact in facts if not matches(data.literals[fact[1]].value)]
    total = len(facts) + numbers if datatype in NUMBER_GRAMMARS else len(facts)
    reason = f"{fault}, like {share(len(invalid), total)} values of {data.name(p)}"
    mender = without_spaces(data, lambda text: is_valid(text, datatype))
    by_format = _grouped(invalid, lambda value: _format(data.literals[value].value, exact=False))
    suspects = [
        suspect
        for alike in by_format.values()
        for suspect in _wrong(data, p, alike, DECLARED, reason, mender)
    ]
    body = [(X, p, Y), (f"datatype({Y})", "=", datatype)]
    constraint = Constraint.of(body, [(Y, "=~", str(Literal(pattern)))])
    yield Check.of(constraint, len(facts), len(invalid), f"{data.name(p)} is well formed", suspects)
    if datatype in GRAMMARS:
        yield from _impossible(data, p, sorted(set(facts).difference(invalid)))


def _impossible(data: Statements, p: str, facts: list[Fact]) -> Iterator[Check]:
    """Values of the right form that the datatype lacks, such as 29 February 1951.

    No constraint comes with them, since SPARQL has no test for this that servers agree on.
    """

    def broken_datatype(value: int) -> str:
        literal = data.literals[value]
        return "" if is_valid(literal.value, literal.datatype.value) else literal.datatype.value

    for datatype, invalid in _grouped(facts, broken_datatype).items():
        if datatype:
            reason = f"it is no valid {data.graph.names.short(datatype)}, like "
            reason += f"{share(len(invalid), len(facts))} values of {data.name(p)}"
            yield Check(None, list(_wrong(data, p, invalid, DECLARED, reason, lambda fact: None)))


def _escaped(text: str) -> str:
    """SPARQL allows fewer escapes than `re.escape` writes."""
    return re.sub(r"[\\|.?*+(){}\[\]^$]", r"\\\g<0>", text)


def _format(text: str, *, exact: bool) -> str:
    """A regular expression for the runs of digits and letters, with their lengths if `exact`."""
    return _format_of_mask(text[: _LONGEST_CODE + 1].translate(_MASK), exact=exact)


@lru_cache(1 << 12)
def _format_of_mask(mask: str, *, exact: bool) -> str:
    parts = []
    for digits, letters, other in _RUN.findall(mask):
        length = f"{{{len(digits or letters)}}}" if exact else "+"
        parts.append(_escaped(other) or ("[0-9]" if digits else "[A-Za-z]") + length)
    return "".join(parts)


def _formats(data: Statements, p: str, facts: list[Fact]) -> Iterator[Check]:
    """Codes that nearly all have one format. Words and sentences have none."""
    if any(len(data.literals[value].value) > 5 * _LONGEST_CODE for _, value in facts):
        return
    for exact in (True, False):
        formats = _grouped(facts, lambda v: _format(data.literals[v].value, exact=exact))  # noqa: B023
        usual = next(iter(formats))
        fitting = [f for f in formats[usual] if len(data.literals[f[1]].value) <= _LONGEST_CODE]
        broken = len(facts) - len(fitting)
        values = {value for _, value in fitting}
        is_code = ("[0-9]" in usual or exact) and nearly_holds(len(values), 0)
        if not (is_code and nearly_holds(len(facts), broken)) or fitting != formats[usual]:
            continue
        loose = _format(data.literals[min(values)].value, exact=False)
        others = [alike for pattern, alike in formats.items() if pattern != usual]
        # Serial numbers and measures differ in length, and are not padded with zeros.
        is_padded = any(re.search(r"(?<![0-9.])0[0-9]", data.literals[v].value) for v in values)
        lengths_vary = any(
            re.fullmatch(loose, data.literals[alike[0][1]].value) for alike in others
        )
        if exact and lengths_vary and not is_padded and broken > len(facts) / 100:
            continue
        reason = f"{share(len(fitting), len(facts))} values of {data.name(p)} have the format of "
        reason += data.name(min(values))
        chance = fault_chance(len(facts), broken, 0.4)
        mender = without_spaces(data, re.compile(usual).fullmatch)
        suspects = [
            one for alike in others for one in _wrong(data, p, alike, chance, reason, mender)
        ]
        constraint = Constraint.of([(X, p, Y)], [(Y, "=~", str(Literal(f"^{usual}$")))])
        yield Check.of(constraint, len(facts), broken, f"{data.name(p)} has one format", suspects)
        return


def _categories(data: Statements, p: str, facts: list[Fact]) -> Iterator[Check]:
    """A few values that are each used often. A rare one is suspect if it resembles one of them."""
    uses = _grouped(facts, lambda value: data.literals[value].value)
    common = [text for text, alike in uses.items() if len(alike) >= 5]
    broken = sum(len(alike) for alike in uses.values() if len(alike) < 5)
    if len(common) > _MOST_CATEGORIES or not nearly_holds(len(facts), broken):
        return
    spelt = {text.casefold().strip(): text for text in reversed(common)}
    suspects: list[Suspect] = []
    for text in list(uses)[:_MOST_RARE_VALUES]:
        for near in get_close_matches(text.casefold().strip(), spelt, 1, cutoff=0.8):
            meant = uses[spelt[near]]
            rare = uses[text]
            if len(meant) >= 5 * len(rare) and is_misspelling(text.casefold().strip(), near):
                reason = f"{len(rare):,} have this spelling, and {len(meant):,} have "
                reason += data.name(meant[0][1])
                chance = fault_chance(len(meant), len(rare), 0.7)
                mender = partial(_respelt, data, meant[0][1])
                suspects += _wrong(data, p, rare, chance, reason, mender)
    pattern = Literal(f"^({'|'.join(map(_escaped, sorted(common)))})$")
    constraint = Constraint.of([(X, p, Y)], [(Y, "=~", str(pattern))])
    description = f"{data.name(p)} has one of {len(common)} values"
    yield Check.of(constraint, len(facts), broken, description, suspects)


def _respelt(data: Statements, usual: int, fact: Fact) -> Mend:
    """The fact's value with the text of a usual one. It keeps its own language or datatype."""
    text, suffix = literal_parts(data.terms[fact[1]])
    meant = data.literals[usual].value
    fault = "it has a stray space" if text.strip() == meant else ""
    return Mend(literal_with(meant, suffix), f"write {data.name(usual)}", fault)
