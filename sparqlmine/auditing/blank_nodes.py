"""Reads a graph's blank nodes, and gives each a lasting label and a name that a curator knows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from hashlib import sha256

from pyoxigraph import Literal

from sparqlmine.graph.graph import Graph
from sparqlmine.graph.source_quads import SourceQuads
from sparqlmine.sources.as_written import Pattern
from sparqlmine.sources.literals import LiteralTriple
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.labels import label_rank
from sparqlmine.terms.literals import is_literal, literal_parts
from sparqlmine.terms.quads import Quad
from sparqlmine.terms.scope import Scope

_LABEL_DEPTH = 2
_MOST_VALUES_SHOWN = 3


def blank_quads_of(graph: Graph, wanted: Collection[str]) -> list[Quad]:
    """The quads of some predicates that have a blank node.

    They are all read at once, since each reading of a source labels its blank nodes afresh.
    """
    census = {p: tally for p, tally in graph.read().census().items() if p in wanted}
    if not any(tally.with_blank_nodes for tally in census.values()):
        return []
    pattern = Pattern(predicates=set(census), with_blank_node=True)
    return _relabelled(list(dict.fromkeys(SourceQuads(graph).select(pattern))))


def parsed_value(term: str) -> str | Literal:
    """A literal as an object, in the form that other literals are read in. Other terms stay."""
    if not is_literal(term):
        return term
    text, suffix = literal_parts(term)
    language = suffix[1:].partition("--")[0] if suffix.startswith("@") else ""
    return LiteralTriple("", "", text, language, suffix[3:-1]).literal


def _relabelled(quads: list[Quad]) -> list[Quad]:
    """Labels blank nodes by their surroundings, so that each run gives the same findings."""
    label = {node: "" for quad in quads for node in quad.blank_nodes}
    rows = [(quad.subject, quad.predicate, str(parsed_value(quad.object))) for quad in quads]
    for _ in range(_LABEL_DEPTH):
        around: dict[str, list[str]] = defaultdict(list)
        for subject, predicate, value in rows:
            around[subject].append(f"{predicate} {label.get(value, value)}")
            around[value].append(f"{label.get(subject, subject)} {predicate}")
        label = {
            node: sha256(str(sorted(around[node])).encode()).hexdigest()[:12] for node in label
        }
    copies: Counter[str] = Counter()
    for node, text in label.items():
        label[node] = f"{BLANK}b{text}{copies[text] or ''}"
        copies[text] += 1
    return [Quad(label.get(s, s), p, label.get(o, o), graph) for s, p, o, graph in quads]


class BlankNames:
    """Names a blank node by its label, or else by its class, its owner and what it holds.

    An example is `[Census of Linz: year 2001; count 183504]`.
    """

    def __init__(self, quads: Iterable[Quad], scope: Scope, name: Callable[[str], str]) -> None:
        """`name` puts an IRI or a literal into words."""
        self._scope = scope
        self._name = name
        self._outgoing: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._incoming: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for subject, predicate, value, _ in quads:
            self._outgoing[subject].add((predicate, str(parsed_value(value))))
            self._incoming[value].add((predicate, subject))

    def of(self, node: str) -> str:
        if label := self._label(node):
            return label
        values = sorted(pair for pair in self._outgoing[node] if not pair[1].startswith(BLANK))
        classes = [value for predicate, value in values if predicate == self._scope.type_predicate]
        roles = sorted(predicate for predicate, _ in self._incoming[node])
        words = self._name((classes or roles)[0]) if classes or roles else "a blank node"
        if owner := self._owner(node):
            words += f" of {owner}"
        held = [
            f"{self._name(predicate)} {self._name(value)}"
            for predicate, value in values
            if predicate != self._scope.type_predicate
        ]
        if len(held) > _MOST_VALUES_SHOWN:
            held[_MOST_VALUES_SHOWN:] = ["…"]
        return f"[{words}: {'; '.join(held)}]" if held else f"[{words}]"

    def _label(self, node: str) -> str:
        labels = [
            (rank, value)
            for predicate, value in self._outgoing[node]
            if is_literal(value)
            if (rank := label_rank(predicate, self._scope.label_predicates)) is not None
        ]
        return self._name(min(labels)[1]) if labels else ""

    def _owner(self, node: str) -> str:
        """The name of the nearest entity that leads to the node, through other blank nodes."""
        path = {node}
        while owners := sorted(one for _, one in self._incoming[node] if one not in path):
            named = [owner for owner in owners if not owner.startswith(BLANK)]
            if named:
                return self._name(named[0])
            node = owners[0]
            path.add(node)
            if label := self._label(node):
                return label
        return ""
