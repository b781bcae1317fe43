"""Findings of every shape, about a tiny graph."""

from dataclasses import replace

import sparqlmine
from sparqlmine import Atom, Findings
from sparqlmine.results.insertions import assumed_edit
from sparqlmine.results.wording import Wording, labels_for
from tests.support.evidence import source
from tests.support.graphs import EX

YEAR = '"19\\"85"@en'


def faults(folder):
    lines = [
        'ex:ran rdfs:label "Ran" ; ex:editor ex:Toru . ex:Toru ex:edited ex:ran .',
        f"ex:Pi ex:year {YEAR} . ex:Kagemusha ex:editor ex:Akira . [] ex:editor ex:Akira .",
    ]
    path = source(folder, lines)
    summary = sparqlmine.mine(path).summary
    with sparqlmine.open_graph(path) as graph:
        finding = Wording(labels_for(graph, [EX + "ran"]), graph.names, graph.scope).finding
        reasons = ["Toru is the composer of 19 films and the editor of one other"]
        more = {"correction": "composer", "rule": "editor of a film", "twins": f"^<{EX}edited>"}
        found = [
            finding("wrong", Atom(EX + "ran", EX + "editor", EX + "Toru"), 0.9, reasons, **more),
            finding("wrong", Atom(EX + "Pi", EX + "year", YEAR), 0.8, ["it is no year"]),
            finding("missing", Atom(EX + "Pi", EX + "editor", ""), 0.7, ["other films have one"]),
            finding("wrong", Atom("_:b 1", EX + "editor", EX + "Akira"), 0.6, ["it is no film"]),
            finding("duplicate", Atom(EX + "Toru", EX + "id", EX + "Akira"), 0.5, ["same id"]),
        ]
        found = [replace(one, edits=(assumed_edit(one.claim, one.twins, ""),)) for one in found]
        return Findings(found, graph, summary, {})
