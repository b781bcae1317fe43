"""Containers: limits on memory, and nowhere to keep a cache."""

import runpy

import pytest

from sparqlmine.sources.endpoint.checkpoint import Checkpoint
from sparqlmine.sources.endpoint.client import Answer
from sparqlmine.sources.memory import cgroup_limits


@pytest.mark.parametrize(
    ("listed", "files"),
    [
        ("0::/", {"memory.max": 500}),
        (
            "0::/jobs/7/step",
            {"jobs/memory.max": 900, "jobs/7/memory.max": 500, "jobs/7/step/memory.max": "max"},
        ),
        ("5:cpu,cpuacct:/a\n4:memory:/docker/abc\n0::/", {"memory/memory.limit_in_bytes": 500}),
        (
            "4:memory:/job",
            {"memory/memory.limit_in_bytes": 1 << 62, "memory/job/memory.limit_in_bytes": 500},
        ),
    ],
    ids=["v2", "nested v2", "v1 in a container", "nested v1"],
)
def test_the_tightest_control_group_is_found(tmp_path, listed, files):
    texts = {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()}
    for name, text in (texts | {"proc/self/cgroup": listed}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert min(cgroup_limits(tmp_path)) == 500


@pytest.fixture
def no_home(tmp_path, monkeypatch):
    """A file in a folder's place stops even the superuser, whom permissions do not."""
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CACHE_HOME", "SPARQLMINE_CACHE"):
        monkeypatch.delenv(name, raising=False)


def test_a_kernel_runs_where_nothing_can_be_cached(tmp_path, monkeypatch, no_home):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", "")
    (tmp_path / "__pycache__").touch()
    (tmp_path / "doubling.py").write_text(
        "from sparqlmine.runtime.compiling import kernel\n@kernel\ndef double(n): return 2 * n\n"
    )
    assert runpy.run_path(str(tmp_path / "doubling.py"))["double"](21) == 42


def test_an_endpoint_is_read_without_a_checkpoint_if_none_can_be_kept(no_home):
    checkpoint = Checkpoint()
    checkpoint.open("source", "state")
    checkpoint.put("query", Answer([], []))
    assert checkpoint.get("query") is None
    checkpoint.discard()
