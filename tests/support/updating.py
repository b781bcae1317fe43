"""Three engines that apply a change set, and what a curator's accepted cards should make of them."""

import re
import urllib.request
import zlib
from collections import Counter, defaultdict
from contextlib import contextmanager
from urllib.parse import urlencode

import rdflib
from pyoxigraph import RdfFormat, Store, parse

import sparqlmine
from sparqlmine.terms.quads import Quad, term_text
from tests.auditing.generated import as_turtle, with_faults
from tests.support.verdicts import fill_in

_TERM = r'<[^>]*>|_:\S+|"(?:[^"\\]|\\.)*"(?:@[\w-]+|\^\^<[^>]*>)?'


def quads_of(n_quads):
    """The quads of a text, with each literal as it is written there."""
    lines = (re.findall(_TERM, line) for line in n_quads.split("\n") if line.strip())
    return {
        Quad(*(term.strip("<>") if term[0] == "<" else term for term in line)) for line in lines
    }


def as_n_quads(quads):
    return "".join(" ".join(term_text(t) for t in quad if t) + " .\n" for quad in sorted(quads))


def faulty_register(graphs):
    """The quads of a register with faults. Each entity's facts lie in one of these graphs."""
    triples = parse(as_turtle(with_faults()), RdfFormat.TURTLE)
    quads = quads_of("".join(f"{triple} .\n" for triple in triples))
    owners = {quad.object: quad.subject for quad in quads if quad.object.startswith("_:")}

    def graph_of(entity):
        return graphs[zlib.crc32(owners.get(entity, entity).encode()) % len(graphs)]

    return {quad._replace(graph=graph_of(quad.subject)) for quad in quads}


def changed(quads, edits):
    """What the graph should be after these edits."""
    with_blank_nodes = [quad for quad in quads if quad.blank_nodes]
    deleted, inserted = set(), set()
    for edit in edits:
        for change in edit.with_value("").changes:
            if not change.by_hand:
                stated = [*change.where, *filter(None, [change.deleted])]
                pattern = [quad for quad in stated if quad.blank_nodes]
                (labels,) = _matches(pattern, with_blank_nodes, {})
                deleted.add(change.deleted and _relabelled(change.deleted, labels))
                inserted.update(_relabelled(quad, labels) for quad in change.inserted)
    assert deleted - {None} <= quads
    return quads - deleted | inserted


def _relabelled(quad, labels):
    return Quad(*(labels.get(term, term) for term in quad))


def _matches(pattern, quads, labels):
    """A card has labels of its own for blank nodes. Yields each way to match them to the graph's."""
    if not pattern:
        yield labels
        return
    first = pattern[0]
    for quad in (quad for quad in quads if quad.predicate == first.predicate):
        guessed = {a: b for a, b in zip(first, quad, strict=True) if a[:2] == b[:2] == "_:"}
        if _relabelled(first, guessed | labels) == quad:
            yield from _matches(pattern[1:], quads, guessed | labels)


def accept_all(found, sheet):
    """Accept every card in a sheet, and return the texts of the update and of its undo."""
    found.save(sheet)
    fill_in(sheet, ["accept"] * len(found))
    return exported(sheet)


def exported(cards, **options):
    update, undo = cards.with_suffix(".ru"), cards.with_suffix(".undo.ru")
    sparqlmine.export(cards, update, **options)
    sparqlmine.export(cards, undo, undo=True, **options)
    return update.read_text("utf-8"), undo.read_text("utf-8")


def require_round_trip(engine, before, after, update, undo):
    """Each engine has its own form for a literal, so it is compared only with itself."""
    expected = engine.load(after)
    original = engine.load(before)
    assert original != expected
    for text, wanted in [(update, expected), (undo, original)]:
        found = engine.update(text)
        assert found == wanted, f"extra: {found - wanted}, lacking: {wanted - found}"[:5000]


def _without_blank_labels(rows):
    """A blank node is named by its quads with other terms, since no engine keeps its label."""
    rows = list(rows)
    around = defaultdict(list)
    for row in rows:
        for term in row:
            if term.startswith("_:"):
                around[term].append(tuple("_" if one.startswith("_:") else one for one in row))
    return Counter(
        tuple(tuple(sorted(around[term])) if term in around else term for term in row)
        for row in rows
    )


class InOxigraph:
    def load(self, quads):
        self._store = Store()
        self._store.load(as_n_quads(quads), RdfFormat.N_QUADS)
        return self._contents()

    def update(self, text):
        self._store.update(text)
        return self._contents()

    def _contents(self):
        return _without_blank_labels(tuple(map(str, quad)) for quad in self._store)


@contextmanager
def _literals_as_written():
    rdflib.NORMALIZE_LITERALS = False
    try:
        yield
    finally:
        rdflib.NORMALIZE_LITERALS = True


class InRdflib:
    def load(self, quads):
        has_graphs = any(quad.graph for quad in quads)
        self._graph = rdflib.Dataset() if has_graphs else rdflib.Graph()
        with _literals_as_written():
            self._graph.parse(data=as_n_quads(quads), format="nquads" if has_graphs else "nt")
        return self._contents()

    def update(self, text):
        with _literals_as_written():
            self._graph.update(text)
        return self._contents()

    def _contents(self):
        def text(term):
            if isinstance(term, rdflib.Literal):
                return f'"{term}"@{term.language}^^{term.datatype}'
            return f"_:{term}" if isinstance(term, rdflib.BNode) else str(term)

        return _without_blank_labels(tuple(map(text, row)) for row in self._graph)


class InVirtuoso:
    """It has no default graph, so every quad needs a graph under example.org."""

    def __init__(self, server):
        self._server = server

    def load(self, quads):
        self._server.clear()
        self._graphs = sorted({quad.graph for quad in quads})
        for graph in self._graphs:
            triples = (quad._replace(graph="") for quad in quads if quad.graph == graph)
            self._server.load(as_n_quads(triples), graph)
        return self._contents()

    def update(self, text):
        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        passwords.add_password(None, self._server.update_url, "dba", "dba")
        opener = urllib.request.build_opener(urllib.request.HTTPDigestAuthHandler(passwords))
        opener.open(self._server.update_url, urlencode({"update": text}).encode()).close()
        return self._contents()

    def _contents(self):
        rows = self._server.select(
            "SELECT ?s ?p ?o ?g (DATATYPE(?o) AS ?type) (LANG(?o) AS ?language) "
            "{ GRAPH ?g { ?s ?p ?o } FILTER(STRSTARTS(STR(?g), 'http://example.org/')) }"
        )
        return _without_blank_labels(
            tuple(term.replace("nodeID://", "_:") for term in row) for row in rows
        )
