"""Large Turtle, many small files and a store are read as the same triples in N-Triples are."""

import pyoxigraph as ox
import pytest

import sparqlmine
from tests.support.graphs import EX

ODD = f"""<{EX}a> <{EX}knows> _:b .
_:b <{EX}knows> <{EX}é> .
<{EX}a> <http://www.w3.org/2000/01/rdf-schema#label> "Tab\\t \\"quoted\\"\\nü"@en .
<{EX}a> <{EX}size> "01"^^<http://www.w3.org/2001/XMLSchema#integer> .
"""


def seen(source):
    triples = sparqlmine.open_graph(source).read()
    pairs = list(triples.pairs(EX + "near"))
    return triples.census(), pairs, triples.labels([EX + "a", EX + "entity7"])


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    text = ODD + "".join(
        f'<{EX}entity{n}> <{EX}near> <{EX}entity{n * 7 % 9000}> .\n<{EX}entity{n}> {label} "No. {n}" .\n'
        for n in range(9000)
    )
    (path := tmp_path_factory.mktemp("lines") / "graph.nt").write_text(text, "utf-8")
    return path


@pytest.mark.parametrize("ending", ["ttl", "rdf", "jsonld"])
def test_a_large_file_in_another_syntax(lines, tmp_path, ending):
    ox.serialize(ox.parse(path=lines), path := tmp_path / f"graph.{ending}", prefixes={"ex": EX})
    assert seen(path) == seen(lines)


def test_a_folder_of_small_files(lines, tmp_path):
    quads = list(ox.parse(path=lines))
    for start in range(0, len(quads), 100):
        ox.serialize(quads[start : start + 100], tmp_path / f"{start}.rdf")
    assert seen(tmp_path) == seen(lines)


def test_a_store(lines, tmp_path):
    sparqlmine.load(lines, tmp_path / "store")
    assert seen(tmp_path / "store") == seen(lines)


def test_a_backslash_in_an_iri_is_no_escape_in_a_large_file(lines, tmp_path):
    text = ox.serialize(ox.parse(path=lines), format=ox.RdfFormat.RDF_XML).decode()
    (path := tmp_path / "graph.rdf").write_text(text.replace('entity7"', 'C:\\new"'), "utf-8")
    assert (EX + "entity1", EX + "C:%5Cnew") in seen(path)[1]
