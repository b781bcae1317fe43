"""A store that several threads or processes use, and folders that cannot be replaced."""

import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pyoxigraph import Store

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.sources.store_lock import ReadLock, write_lock
from tests.support.graphs import CITIES, towns, triples, write

READER = """
import sys, sparqlmine
graph = sparqlmine.open_graph(sys.argv[1])
print(flush=True)
sys.stdin.read()
"""


def size(folder):
    return len(Store.read_only(str(folder)))


def test_threads_that_load_into_one_new_store_take_turns(tmp_path):
    graphs = [towns(1000, seed) for seed in range(4)]
    files = [write(tmp_path / f"{n}.nt", graph) for n, graph in enumerate(graphs)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda file: sparqlmine.load(file, tmp_path / "store"), files))
    facts = len(set().union(*graphs))
    assert size(tmp_path / "store") == facts
    assert sparqlmine.open_graph(tmp_path / "store").contents.facts == facts


def test_a_reader_that_is_being_dropped_does_not_stop_a_writer_of_its_process(tmp_path):
    reader, written = ReadLock(tmp_path), []

    def write_now():
        with write_lock(tmp_path):
            written.append(True)

    # The latest finalizer runs first, while the reader is gone but its lock is still held.
    weakref.finalize(reader, write_now)
    del reader
    assert written


def test_a_store_is_not_written_while_another_process_reads_it(tmp_path):
    store, more = tmp_path / "store", write(tmp_path / "more.nt", triples("a p b"))
    before = sparqlmine.load(CITIES, store)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", READER, store], **pipes) as reader:
        assert reader.stdout.readline() == b"\n"
        found = sparqlmine.semantify(store)
        for change in (lambda: sparqlmine.load(more, store), found.write_back):
            with pytest.raises(SparqlmineError, match="being read by another program"):
                change()
        assert size(store) == before
        reader.kill()
    sparqlmine.load(more, store)
    assert size(store) == before + 1
    found.write_back()
    assert size(store) > before + 1 + len(found)


def test_the_working_directory_or_a_mount_point_is_filled_in_place(tmp_path, monkeypatch):
    (tmp_path / "lost+found").mkdir()
    monkeypatch.chdir(tmp_path)
    inode = tmp_path.stat().st_ino
    assert sparqlmine.load(CITIES, ".") == size(Path())
    assert tmp_path.stat().st_ino == inode


def test_a_load_that_was_killed_while_it_moved_its_files_is_redone(tmp_path):
    sparqlmine.load(write(tmp_path / "old.nt", triples("a p b")), store := tmp_path / "store")
    (store / "sparqlmine-index.bin").unlink()
    (store / ".loading").mkdir()
    (store / "CURRENT").rename(store / ".loading/CURRENT")
    with pytest.raises(SparqlmineError, match="did not finish"):
        sparqlmine.mine(store)
    assert sparqlmine.load(CITIES, store) == size(store)


def test_without_posix_locks_no_file_of_the_store_is_left_open(tmp_path, monkeypatch):
    """On Windows, a LOCK file that stayed open would keep every later writer out."""
    monkeypatch.setattr("sparqlmine.sources.store_lock._HAS_LOCKS", False)
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda p, *a, **k: opened.append(p) or real_open(p, *a, **k))
    for _ in range(2):
        loaded = sparqlmine.load(CITIES, tmp_path / "store")
    assert size(tmp_path / "store") == loaded
    assert not [path for path in opened if Path(path).name in ("LOCK", "store")]
