"""Progress on a terminal and in a log, and Ctrl-C."""

import io
import os
import pty
import signal
import subprocess
import sys
from contextlib import nullcontext, suppress
from types import SimpleNamespace

import pytest

from sparqlmine.cli.progress import Display
from sparqlmine.parallel import run_tasks
from sparqlmine.progress import listening, stage
from tests.support.graphs import CITIES

WITH_AN_ENDLESS_SEARCH = """
import signal, threading
from sparqlmine.cli import main, progress
from sparqlmine.mining.search import Search

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
progress._LOG_SECONDS = 0.1
Search.rules_of = lambda *arguments: threading.Event().wait()
main.run()
"""


@pytest.fixture
def log():
    """Reports to a file, by a clock that the test sets."""
    stream, now = io.StringIO(), [0]
    display = Display(stream, lambda: now[0])

    def line_at(seconds):
        now[0], start = seconds, stream.tell()
        display.report()
        return stream.getvalue()[start:]

    with listening(display.stage):
        yield SimpleNamespace(line_at=line_at, text=stream.getvalue)


def test_the_time_left_follows_from_the_pace_of_the_stage(log):
    assert log.line_at(100) == ""
    with stage("Reading", 1000) as advance:
        advance(10)
        assert log.line_at(110) == "0:01:50 Reading: 1%\n"
        advance(40)
        assert log.line_at(700) == "0:11:40 Reading: 5%, about 3.2 h left\n"
        advance(700)
        assert log.line_at(1000) == "0:16:40 Reading: 75%, about 5 min left\n"
        advance(240)
        assert log.line_at(1090) == "0:18:10 Reading: 99%, about 10 s left\n"
        advance(99)
        assert log.line_at(1100) == "0:18:20 Reading: 100%\n"


def test_a_stage_with_no_total_shows_its_count(log):
    with stage("Loading") as advance:
        advance(20_000)
        with stage("Indexing"):
            assert log.line_at(60) == "0:01:00 Indexing\n"
        assert log.line_at(61) == "0:01:01 Loading: 20,000\n"


def test_stages_between_two_reports_leave_no_trace(log):
    assert run_tasks(abs, [-1, -2], 2, "Counting") == [1, 2]
    assert log.text() == ""


def test_a_task_advances_its_stage_by_its_weight():
    steps, totals = [], []
    with listening(lambda _, total: totals.append(total) or nullcontext(steps.append)):
        run_tasks(abs, [1, 2, 3], 1, "Counting", weights=[90, 9, 1])
    assert (totals, steps) == ([100], [90, 9, 1])


@pytest.mark.parametrize(
    ("engine", "open_stream", "line_end"), [("index", pty.openpty, "\r"), ("sparql", os.pipe, "\n")]
)
def test_a_long_task_is_reported_and_ctrl_c_leaves_no_file(tmp_path, engine, open_stream, line_end):
    screen, stderr = open_stream()
    command = [sys.executable, "-c", WITH_AN_ENDLESS_SEARCH, "mine", CITIES, "--engine", engine]
    command += ["--min-head-size", "5", "-o", tmp_path / "rules.ttl"]
    with subprocess.Popen(command, stderr=stderr) as process, os.fdopen(screen, "rb", 0) as reader:
        os.close(stderr)
        shown = b""
        while b"Mining rules: 0%" not in shown:
            shown += (more := reader.read(4096))
            assert more, shown
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # which is how a terminal ends
            while more := reader.read(4096):
                shown += more
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())
    rest = shown.decode().rpartition("Mining rules: 0%")[2].lstrip(" ")
    assert rest.startswith(line_end)
    is_cleared = rest[1:].startswith(" " * len("0:00:00 Mining rules: 0%"))
    assert is_cleared == (line_end == "\r")
