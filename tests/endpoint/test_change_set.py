"""A change set on the server that its cards were made from."""

import pytest

import sparqlmine
from sparqlmine import Quad
from sparqlmine.terms.names import XSD
from tests.support.graphs import EX
from tests.support.updating import (
    InVirtuoso,
    accept_all,
    as_n_quads,
    changed,
    faulty_register,
    require_round_trip,
)

GRAPHS = [EX + "g1", EX + "g2"]


def test_the_findings_on_a_file_are_applied_and_undone(empty_virtuoso, tmp_path):
    before = faulty_register(GRAPHS)
    (source := tmp_path / "graph.nq").write_text(as_n_quads(before), "utf-8")
    found = sparqlmine.audit(source)
    after = changed(before, [one.edit for one in found])
    texts = accept_all(found, tmp_path / "found.csv")
    require_round_trip(InVirtuoso(empty_virtuoso), before, after, *texts)


@pytest.mark.parametrize("source", ["file", "server"])
def test_every_kind_of_literal_is_deleted_from_each_graph(empty_virtuoso, tmp_path, source):
    typed = {"decimal": "180.50", "int": "007", "string": "a", "duration": "P1D", "double": "1 "}
    literals = [f'"{text}"^^<{XSD}{name}>' for name, text in typed.items()] + ['"é\\\\u"@de-ch']
    kept = {Quad(EX + "a", EX + "knows", EX + "b", graph) for graph in GRAPHS}
    before = kept | {
        Quad(f"{EX}e{number}", EX + "banned", literal, graph)
        for number, literal in enumerate(literals)
        for graph in GRAPHS
    }
    engine = InVirtuoso(empty_virtuoso)
    engine.load(before)
    (tmp_path / "graph.nq").write_text(as_n_quads(before), "utf-8")
    (tmp_path / "banned.txt").write_text("?x ex:banned ?y => not ?x ex:banned ?y")
    found = sparqlmine.audit(
        tmp_path / "graph.nq" if source == "file" else empty_virtuoso.url,
        graphs=GRAPHS,
        constraints=tmp_path / "banned.txt",
    )
    if source == "server":  # it sends a duration as a number, which no update would match
        (duration,) = (one for one in found if one.edit.by_hand)
        kept |= {quad for quad in before if quad.subject == duration.subject == EX + "e3"}
    require_round_trip(engine, before, kept, *accept_all(found, tmp_path / "found.csv"))
