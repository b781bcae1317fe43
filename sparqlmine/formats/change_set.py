"""What the verdicts change in a graph: the accepted facts go in, and those confirmed wrong out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import chain

from sparqlmine.formats.fact_export import deletions, insertions, removal_of_new_nodes
from sparqlmine.formats.path_facts import UNKNOWN, stated_steps, triples_of
from sparqlmine.formats.verdict_history import VerdictHistory
from sparqlmine.formats.verdicts import ACCEPTED, DISPUTED, Verdict
from sparqlmine.predictions.record import DUPLICATE, MISSING, Claim
from sparqlmine.predictions.ties import twin_facts
from sparqlmine.rules.rule import Atom
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import is_literal

_BY_HAND = "wrong facts of a blank node or a named path, which must be deleted by hand"
_NO_TRIPLE = "confirmed missing values and duplicates, which name no triple to change"


class ChangeSet:
    def __init__(
        self,
        history: VerdictHistory,
        routes: Mapping[Atom, str],
        takes: Callable[[Claim], bool] = lambda claim: True,
    ) -> None:
        """`routes` are those of the predictions, for verdicts that record none."""
        self._standing, left_out = history.standing, Counter[str]()
        for claim, own in history.standing.items():
            if own.outcome == DISPUTED and takes(claim):
                left_out["facts on which reviewers disagree"] += 1
            elif own.outcome == ACCEPTED and claim.kind in (MISSING, DUPLICATE) and takes(claim):
                left_out[_NO_TRIPLE] += 1
        true, false = history.true_and_false()
        self._routes = {f: v.via for f, v in (true | false).items() if v.via} | dict(routes)
        self._paths = {fact.predicate for fact in self._routes}
        added, deleted = (
            {fact for one in own.values() if takes(one.claim) for fact in self._with_twins(one)}
            for own in (true, false)
        )
        self.added = sorted(added - false.keys())
        self.deleted = sorted(f for f in deleted - true.keys() if not (self._route(f) or _blank(f)))
        left_out[_BY_HAND] = len(deleted - true.keys()) - len(self.deleted)
        self.notes = [f"Left out {what}: {count:,}." for what, count in (+left_out).items()]
        if twins := len(set(self.added) - true.keys()):
            self.notes.append(
                f"Of the facts to add, {twins:,} are inverses or twins of the others."
            )

    def added_triples(self) -> list[list[Atom]]:
        """The triples of each added fact. That of a named path has several."""
        return [triples_of(fact, self._route(fact)) for fact in self.added]

    def update(self, graph: str | None) -> Iterator[str]:
        """A SPARQL update, of the default graph if `graph` is None."""
        return _joined(deletions(self.deleted, graph), insertions(self.added_triples(), graph))

    def undo(self, graph: str | None) -> Iterator[str]:
        """The update that restores a graph which had the deleted facts and lacked the added."""
        plain: list[Atom] = []
        with_new_nodes: dict[str, list[Atom]] = defaultdict(list)
        for fact, triples in zip(self.added, self.added_triples(), strict=True):
            new = triples[stated_steps(self._route(fact)) :]
            if any(map(_blank, new)):
                with_new_nodes[fact.subject] += new  # a subject's facts may share a new node
            else:
                plain += new
        removals = (removal_of_new_nodes(triples, graph) for triples in with_new_nodes.values())
        restored = insertions([[fact] for fact in self.deleted], graph)
        return _joined(deletions(plain, graph), removals, restored)

    def _route(self, fact: Atom) -> str:
        return self._routes.get(fact, UNKNOWN) if fact.predicate in self._paths else ""

    def _with_twins(self, verdict: Verdict) -> Iterator[Atom]:
        """A twin that has a verdict of its own follows that."""
        yield (fact := verdict.claim.fact)
        for twin in twin_facts(fact, verdict.twins):
            has_own = Claim(*twin, verdict.claim.kind) in self._standing
            if not (has_own or is_literal(twin.subject) or self._route(twin)):
                yield twin


def _blank(triple: Atom) -> bool:
    return any(term.startswith(BLANK) for term in triple)


def _joined(*operations: Iterator[str]) -> Iterator[str]:
    for number, text in enumerate(chain(*operations)):
        yield ";\n" * (number > 0) + text + "\n"
