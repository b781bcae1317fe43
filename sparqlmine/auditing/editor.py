"""Turns the remedies of findings into edits, with the source's own terms and graphs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from sparqlmine.auditing.blank_patterns import BlankPatterns
from sparqlmine.auditing.remedies import SAME_AS, Remedy
from sparqlmine.graph.source_quads import Placement, SourceQuads
from sparqlmine.results.edits import Change, Edit, Key
from sparqlmine.results.record import DUPLICATE, MISSING
from sparqlmine.results.ties import twin_fact
from sparqlmine.results.typed_values import placeholder_like
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.as_written import Pattern
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import is_literal, literal_parts, literal_with
from sparqlmine.terms.paths import Step
from sparqlmine.terms.quads import Quad, fact_key

_MOST_MENDS, _MOST_RIVALS = 2, 4
_MOST_VALUES = 50
"""An edit takes a typed value only if it can list all the values that are stated already."""


class Fault(NamedTuple):
    """A finding, as far as its edits depend on it."""

    kind: str
    fact: Atom
    remedies: Sequence[Remedy]
    """One for each of its reasons, the strongest first."""

    @property
    def rivals(self) -> list[Atom]:
        rivals = dict.fromkeys(fact for remedy in self.remedies for fact in remedy.rivals)
        return [fact for fact in rivals if fact != self.fact][:_MOST_RIVALS]

    @property
    def new_fact(self) -> Atom:
        """What a duplicate or a missing value adds to the graph."""
        subject, predicate, other = self.fact
        if self.kind == DUPLICATE:
            return Atom(subject, SAME_AS, other)
        value = placeholder_like(self.remedies[0].example)
        is_incoming = self.remedies[0].is_incoming
        return Atom(value, predicate, subject) if is_incoming else Atom(subject, predicate, value)

    def facts(self) -> Iterator[Atom]:
        """Every fact that one of its edits may delete or insert, apart from twins."""
        yield self.new_fact if self.kind in (MISSING, DUPLICATE) else self.fact
        yield from self.rivals
        for remedy in self.remedies:
            yield from remedy.alike
            for replacement in remedy.replacements:
                yield from replacement


class FindingEditor:
    """Makes the edits of all findings of one audit, for which it reads the source once more."""

    def __init__(
        self,
        source: SourceQuads,
        faults: Sequence[Fault],
        twins_of: Callable[[str], Sequence[Step]],
        blank_quads: Sequence[Quad] = (),
    ) -> None:
        """`blank_quads` are the source's quads with a blank node, labelled as in the findings."""
        self._source = source
        self._faults = faults
        self._twins_of = twins_of
        self._blank_quads = blank_quads
        self._stated: dict[Key, list[Quad]] = defaultdict(list)
        self._around: dict[tuple[str, str, str], list[Quad]] = defaultdict(list)
        """The stated quads, by their triple with either end left empty."""
        self._mentioning: dict[str, list[Quad]] = defaultdict(list)
        self._read()
        new = [fault.new_fact for fault in faults if fault.kind in (MISSING, DUPLICATE)]
        by_entity = [(fact.object, fact[1]) if fact[0][0] == "?" else fact for fact in new]
        self._placement = Placement(source, by_entity, blank_quads)

    def edits(self) -> list[tuple[Edit, ...]]:
        """Each finding's edits, with the default first."""
        choices = [list(dict.fromkeys(self._choices(fault))) for fault in self._faults]
        deletable = [
            {change.deleted for one in edits for change in one.changes} for edits in choices
        ]
        cards = Counter(quad for quads in deletable for quad in quads)
        return [
            tuple(self._findable(edit, cards, quads) for edit in edits)
            for edits, quads in zip(choices, deletable, strict=True)
        ]

    def _read(self) -> None:
        facts = {fact for fault in self._faults for fact in fault.facts()}
        facts |= {twin for fact in facts for twin in self._twins(fact)}
        remedies = [remedy for fault in self._faults for remedy in fault.remedies]
        renamed = {iri for remedy in remedies for pair in remedy.renamings.items() for iri in pair}
        predicates = {fact.predicate for fact in facts}
        patterns = [
            Pattern(_iris(fact.subject for fact in facts), predicates),
            Pattern(None, predicates, _iris(one.object for one in facts if one.subject[0] == "?")),
            Pattern(subjects=renamed),
            Pattern(predicates=renamed),
            Pattern(objects=renamed),
        ]
        for quad in sorted({*self._source.select(*patterns), *self._blank_quads}):
            self._stated[fact_key(quad)].append(quad)
            self._around[quad.subject, quad.predicate, ""].append(quad)
            self._around["", quad.predicate, quad.object].append(quad)
            for iri in renamed.intersection(quad.triple):
                self._mentioning[iri].append(quad)

    def _twins(self, fact: Atom) -> list[Atom]:
        if is_literal(fact.object) or fact.predicate == SAME_AS:
            return []
        if fact.subject[0] == "?" or fact.object[0] == "?":
            return []
        twins = (twin_fact(fact, twin) for twin in self._twins_of(fact.predicate))
        return [twin for twin in twins if twin != fact]

    def _choices(self, fault: Fault) -> Iterator[Edit]:
        if fault.kind in (MISSING, DUPLICATE):
            yield self._addition(fault.new_fact)
        else:
            mends = [self._mend(fault.fact, remedy) for remedy in fault.remedies]
            mends = [edit for edit in dict.fromkeys(mends) if edit.changes][:_MOST_MENDS]
            alike = next((remedy.alike for remedy in fault.remedies if remedy.alike), ())
            if alike:
                deletion = self._replacing([(fact, None) for fact in (fault.fact, *alike)])
            else:
                deletion = self._deletion(fault.fact, like=mends[0] if mends else None)
            for mend in mends:  # where the right value is stated too, mending is deleting
                is_the_deletion = mend.is_deletion and mend.deletes == deletion.deletes
                yield deletion if is_the_deletion else mend
            if not mends and (alike or any(remedy.is_informative for remedy in fault.remedies)):
                yield Edit()
            yield deletion
        yield from map(self._deletion, fault.rivals)

    def _addition(self, fact: Atom) -> Edit:
        subject, predicate, value = fact
        entity = value if subject[0] == "?" else subject
        quad = Quad(*fact, self._placement.placed(entity, predicate, "").graph)
        if predicate == SAME_AS and value[0] != "?":
            is_new = fact_key(fact) not in self._stated
            return Edit((Change(None, (quad,)),) if is_new else ())
        stated = self._around[("", predicate, value) if subject[0] == "?" else (*fact[:2], "")]
        if len(stated) > _MOST_VALUES or self._source.is_derived(predicate):
            return Edit()
        return Edit((Change(None, (quad,), beside=tuple(stated)),))

    def _deletion(self, fact: Atom, like: Edit | None = None) -> Edit:
        """Deletes one fact, and has room for the right value, of the kind that `like` inserts."""
        edit = self._replacing([(fact, None)])
        key = fact_key(fact)
        others = [quad for quad in self._around[*fact[:2], ""] if fact_key(quad) != key]
        if key not in self._stated or len(others) > _MOST_VALUES or fact.object.startswith(BLANK):
            return edit
        mended = [quad.object for quad in like.inserts if quad[:2] == fact[:2]] if like else []
        changes = list(edit.changes)
        placeholder = placeholder_like(mended[0] if mended else self._stated[key][0].object)
        for place, quad in enumerate(self._stated[key]):
            beside = () if place else tuple(others)
            changes[place] = Change(quad, (quad._replace(object=placeholder),), beside=beside)
        return Edit(tuple(changes))

    def _mend(self, suspect: Atom, remedy: Remedy) -> Edit:
        if not remedy.renamings:
            return self._replacing(remedy.replacements)
        facts = {Atom(*quad.triple) for iri in remedy.renamings for quad in self._mentioning[iri]}
        first_key = fact_key(suspect)
        in_order = sorted(facts, key=lambda fact: (fact_key(fact) != first_key, fact))
        renamed = [(fact, _renamed(fact, remedy.renamings)) for fact in in_order]
        return self._replacing(renamed, with_twins=False)

    def _replacing(
        self, replacements: Sequence[tuple[Atom, Atom | None]], *, with_twins: bool = True
    ) -> Edit:
        """Deletes each old fact from every graph that has it, and puts any new one in its place."""
        deleted = {fact_key(old) for old, _ in replacements}

        def is_new(fact: Atom) -> bool:
            return fact_key(fact) not in self._stated or fact_key(fact) in deleted

        changes: list[Change] = []
        of_twins: list[Change] = []
        for old, new in replacements:
            quads = self._stated.get(fact_key(old))
            if not quads:  # such as the fact of a named path
                inserted = (Quad(*new),) if new else ()
                changes.append(Change(Quad(*old), inserted, by_hand=True))
                continue
            for quad in quads:
                inserted = (_written_like(quad, old, new),) if new and is_new(new) else ()
                changes.append(Change(quad, inserted))
            for twin in self._twins(old) if with_twins else ():
                of_twins += map(Change, self._stated.get(fact_key(twin), ()))
            for twin in filter(is_new, self._twins(new) if new and with_twins else ()):
                of_twins.append(Change(None, (Quad(*twin, quads[0].graph),)))
        of_twins = [one for one in of_twins if one.key[0] not in deleted]
        return Edit(tuple(dict.fromkeys(changes + of_twins)))

    def _findable(self, edit: Edit, cards: Counter[Quad | None], of_card: set[Quad | None]) -> Edit:
        """With a pattern for each blank node. A change that no update could make is left to do by
        hand. A pattern avoids whatever this edit or any other card may delete."""
        deleted = {change.deleted for change in edit.changes}

        def stays(quad: Quad) -> bool:
            return quad not in deleted and cards[quad] == (quad in of_card)

        changes = []
        for change in edit.changes:
            nodes = sorted({node for quad in change.quads for node in quad.blank_nodes})
            is_replacement = change.deleted and Edit((change,)).inserts
            replaced = change.quads if is_replacement else ()
            patterns = [self._patterns.pattern(node, stays, replaced) for node in nodes]
            is_writable = all(map(self._source.is_writable, change.quads))
            if change.by_hand or None in patterns or not is_writable:
                changes.append(change._replace(by_hand=True))
            else:
                where = dict.fromkeys(quad for pattern in patterns for quad in pattern or ())
                changes.append(change._replace(where=tuple(where)))
        return Edit(tuple(changes))

    @cached_property
    def _patterns(self) -> BlankPatterns:
        return BlankPatterns(filter(self._source.is_writable, self._blank_quads))


def _iris(terms: Iterable[str]) -> set[str]:
    return {term for term in terms if not term.startswith((BLANK, "?", '"'))}


def _renamed(fact: Atom, renamings: Mapping[str, str]) -> Atom:
    return Atom(*(renamings.get(term, term) for term in fact))


def _written_like(quad: Quad, old: Atom, new: Atom) -> Quad:
    """The new fact in the old quad's graph. What its literal keeps stays as the source wrote it."""
    value = new.object
    if value == old.object:
        value = quad.object
    elif is_literal(value) and is_literal(old.object):
        text, suffix = literal_parts(value)
        if suffix == literal_parts(old.object)[1]:
            value = literal_with(text, literal_parts(quad.object)[1])
    return Quad(new.subject, new.predicate, value, quad.graph)
