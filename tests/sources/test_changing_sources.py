"""An open graph never mixes two versions of its source."""

import gzip

import pytest
import rdflib

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.sources.source import Sources
from tests.support.graphs import EX


def people(year):
    return "".join(
        f'<{EX}p{n}> <{EX}knows> <{EX}p{n + 1}> .\n<{EX}p{n}> <{EX}born> "{year}" .\n'
        for n in range(20)
    ).encode()


@pytest.mark.parametrize("name", ["a.nt", "a.ttl", "a.nt.gz", "a.tsv"])
def test_a_file_that_is_rewritten_is_not_read_again(tmp_path, name):
    def write(year):
        text = people(year).replace(b"> ", b">\t") if name == "a.tsv" else people(year)
        (tmp_path / "new").write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
        (tmp_path / "new").replace(tmp_path / name)

    write(1990)
    with sparqlmine.open_graph(tmp_path / name) as graph:
        assert sparqlmine.profile(graph)
        write(2000)
        with pytest.raises(SparqlmineError, match="changed or removed after it was opened"):
            sparqlmine.audit(graph)


def test_an_rdflib_graph_is_read_as_it_was_opened():
    source = rdflib.Graph().parse(data=people(1990), format="nt")
    graph = sparqlmine.open_graph(source)
    assert graph.contents.facts == 20
    source.remove((None, None, None))
    source.parse(data=people(2000), format="nt")
    years = graph.attributes.quantities[EX + "born"].values
    assert set(years.astype(int)) == {1990}


def test_a_file_that_grows_while_it_is_read_is_refused(tmp_path):
    path = tmp_path / "a.nt"
    path.write_bytes(people(1990))
    (source,) = Sources.of(path).files
    with pytest.raises(SparqlmineError, match="changed"), source.open() as stream:
        stream.readline()
        with path.open("ab") as file:
            file.write(people(2000))
