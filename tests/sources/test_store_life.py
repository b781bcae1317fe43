"""A store's index, and a store through a full disk, a kill and a second process."""

import resource
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest
from pyoxigraph import Literal, NamedNode, Quad, Store

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.sources.store import StoreDatabase, fill_store
from sparqlmine.terms.names import RDFS
from tests.support.commands import COMMAND, run
from tests.support.graphs import CITIES, EX, n_triples, towns, write

AXIOMS = Store()
AXIOMS.add(Quad(*map(NamedNode, (EX + "capital", RDFS + "subPropertyOf", EX + "city"))))


def facts(source, **options):
    return sparqlmine.open_graph(source, **options).contents.facts


@pytest.fixture
def store(tmp_path):
    sparqlmine.load(CITIES, tmp_path / "store")
    return tmp_path / "store"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"exclude": ["ex:Linz", "ex:capital"]},
        {"include": ["ex:river", "ex:country"]},
        {"ontology": AXIOMS},
    ],
    ids=lambda options: "".join(options),
)
def test_a_run_takes_its_edges_from_the_index_alone(store, options, monkeypatch):
    def only_literals(database, predicates):
        return (quad for quad in quads(database, predicates) if isinstance(quad.object, Literal))

    def result(source):
        found = sparqlmine.semantify(source, engine="index", min_confidence=0, **options)
        return list(found.explanations()), found.summary.contents

    expected, quads = result(CITIES), StoreDatabase.quads
    monkeypatch.setattr(StoreDatabase, "quads", only_literals)
    assert result(store) == expected


def test_a_changed_store_or_a_damaged_index_is_read_again(store):
    def held():
        return sum(map(len, sparqlmine.open_graph(store).edges.facts.values()))

    before = held()
    for number in range(1, 3):
        Store(store).add(Quad(*map(NamedNode, (f"{EX}new{number}", EX + "river", EX + "Rhine"))))
        assert held() == held() == before + number
    index = store / "sparqlmine-index.bin"
    whole = index.read_bytes()
    for damaged in (whole[:-100], whole[:-100] + bytes(96) + whole[-4:], b""):
        index.unlink()
        index.write_bytes(damaged)
        assert held() == before + 2
        assert index.read_bytes() != damaged


@pytest.mark.parametrize("exists", [False, True])
def test_a_full_disk_leaves_the_store_and_the_output_as_they_were(store, tmp_path, exists):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    source, target = (
        write(tmp_path / "large.nt", towns(20_000)),
        store if exists else tmp_path / "new",
    )
    assert "Make room" in run("load", source, "--store", target, status=1, preexec_fn=full).stderr
    assert facts(store) == facts(CITIES)
    assert {path.name for path in tmp_path.iterdir()} == {"store", "large.nt"}


@pytest.mark.parametrize("exists", [False, True])
def test_a_second_process_is_turned_away_and_a_kill_loses_nothing(store, tmp_path, exists):
    target = store if exists else tmp_path / "new"
    with subprocess.Popen(
        [*COMMAND, "load", "-", "--store", target], stdin=subprocess.PIPE
    ) as first:
        first.stdin.write(n_triples(towns(40_000)).encode())  # returns once most of it was read
        for second in (["load", CITIES, "--store", target], ["mine", target]):
            assert "another program" in run(*second, status=1).stderr
        first.kill()
    if exists:
        assert facts(target) == facts(CITIES)
    else:
        assert "did not finish" in run("mine", target, status=1).stderr
    run("load", CITIES, "--store", target)
    assert facts(target) == facts(CITIES)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("failure", ["source", "move", "other writer", None])
def test_a_large_addition_is_all_or_nothing(store, failure, monkeypatch):
    def quads():
        yield from added
        if failure == "source":
            raise OSError("cut short")
        if failure == "other writer":
            Store(store).add(extra)

    def replace_all_but_current(path, target):
        if path.name == "CURRENT":
            raise OSError("killed")
        return replace(path, target)

    *added, extra = (Quad(*map(NamedNode, (f"{EX}n{n}", EX + "p", EX + "o"))) for n in range(31))
    Store(store).add(Quad(extra.object, extra.predicate, extra.object))  # in the write-ahead log
    before, replace = set(Store.read_only(str(store))), Path.replace
    monkeypatch.setattr("sparqlmine.sources.store._MOST_IN_A_TRANSACTION", 10)
    with monkeypatch.context() as patch:
        if failure == "move":
            patch.setattr(Path, "replace", replace_all_but_current)
        with pytest.raises((OSError, SparqlmineError)) if failure else nullcontext():
            fill_store(store, quads())
    before |= {extra} if failure == "other writer" else set()
    assert set(Store.read_only(str(store))) == (before if failure else before | set(added))
    fill_store(store, added)
    assert set(Store(store)) == before | set(added)
    assert not list(store.glob(".*"))
