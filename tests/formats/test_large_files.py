"""Several processes write the same file as one does."""

import os

import pytest

import sparqlmine
from sparqlmine.runtime import forking
from tests.support.graphs import hide, store_of, studio


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(forking, "PART", 7)


@pytest.mark.parametrize("ending", ["ttl", "csv"])
def test_the_file_does_not_depend_on_the_jobs(tmp_path, ending):
    store = store_of(hide(studio(60), ["composer", "actor"], 0.2)[0])
    for jobs in (1, 3):
        found = sparqlmine.semantify(
            store, scorer="max", min_support=5, min_pca=0.05, min_confidence=0, jobs=jobs
        )
        assert len(found) > 20 * forking.PART
        found.save(tmp_path / f"{jobs}.{ending}")
    assert (tmp_path / f"1.{ending}").read_bytes() == (tmp_path / f"3.{ending}").read_bytes()


def test_the_parts_of_a_process_that_dies_are_written_all_the_same():
    parent = os.getpid()

    def numbers(places):
        if places.start == 70 and os.getpid() != parent:
            os._exit(1)
        return ((number, os.getpid()) for number in range(200)[places])

    texts = forking.texts_of(
        lambda some: (f"{n} {by}," for n, by in some), forking.Records(numbers, 200, 2)
    )
    written = [tuple(map(int, one.split())) for one in "".join(texts).split(",")[:-1]]
    assert [number for number, _ in written] == list(range(200))
    assert len({by for _, by in written}) == 3
