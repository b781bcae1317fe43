import pytest
from pyoxigraph import Store

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import CITIES, n_triples, triples, write


def quads(folder):
    return set(Store.read_only(str(folder)))


@pytest.fixture
def broken(tmp_path):
    path = tmp_path / "broken.nt"
    path.write_text(n_triples(triples(";".join(f"a p e{n}" for n in range(20_000)))) + "oops\n")
    return path


def test_a_store_is_a_source_and_loads_add_up(tmp_path):
    store = tmp_path / "new/store"
    loaded = sparqlmine.load(CITIES, store)
    assert len(quads(store)) == loaded
    assert list(sparqlmine.semantify(store)) == list(sparqlmine.semantify(CITIES))
    sparqlmine.load([write(tmp_path / "more.nt", triples("a p b")), CITIES], store)
    assert len(quads(store)) == loaded + 1


def test_a_failed_load_leaves_the_store_as_it_was(tmp_path, broken):
    sparqlmine.load(CITIES, tmp_path / "store")
    before = quads(tmp_path / "store")
    with pytest.raises(SparqlmineError, match="line 20001"):
        sparqlmine.load(broken, tmp_path / "store")
    assert quads(tmp_path / "store") == before


def test_a_failed_first_load_leaves_nothing(tmp_path, broken):
    with pytest.raises(SparqlmineError, match="line 20001"):
        sparqlmine.load([CITIES, broken], tmp_path / "store")
    assert list(tmp_path.iterdir()) == [broken]


def test_a_folder_of_other_files_is_not_made_a_store(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SparqlmineError, match="is not a store"):
        sparqlmine.load(CITIES, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_store_that_is_being_written_is_refused(tmp_path):
    writer = Store(tmp_path / "store")
    with pytest.raises(SparqlmineError, match="another program"):
        sparqlmine.load(CITIES, tmp_path / "store")
    assert len(writer) == 0
