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
from rich.console import Console

from sparqlmine.cli.progress import Display
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.runtime.progress import listening, stage
from tests.support.graphs import CITIES

ERASE_LINE = "\x1b[2K"
SHOW_CURSOR = "\x1b[?25h"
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
    stream = io.StringIO()
    clock = SimpleNamespace(now=0)
    display = Display(Console(file=stream, force_terminal=False, get_time=lambda: clock.now))

    def lines_at(seconds):
        clock.now = seconds
        start = stream.tell()
        display.print_stages()
        return [" ".join(line.split()) for line in stream.getvalue()[start:].splitlines()]

    with listening(display.stage):
        yield SimpleNamespace(lines_at=lines_at, text=stream.getvalue)


def test_the_time_left_follows_from_the_pace_of_the_stage(log):
    assert log.lines_at(100) == []
    with stage("Reading", 1000) as advance:
        advance(10)
        assert log.lines_at(700) == ["0:10:00 Reading 1% -:--:--"]
        advance(300)
        assert log.lines_at(710) == ["0:10:10 Reading 31% 0:23:00"]
    advance(1)
    assert log.lines_at(720) == []


def test_a_stage_with_no_total_shows_its_count_and_its_name_as_text(log):
    with stage("Loading [/a].nt") as advance:
        advance(20_000)
        assert log.lines_at(61) == ["0:01:01 Loading [/a].nt 20,000"]


def test_stages_between_two_reports_leave_no_trace(log):
    assert run_tasks(abs, [-1, -2], 2, "Counting") == [1, 2]
    assert log.text() == ""


def test_a_task_advances_its_stage_by_its_weight():
    steps, totals = [], []
    with listening(lambda _, total: totals.append(total) or nullcontext(steps.append)):
        run_tasks(abs, [1, 2, 3], 1, "Counting", weights=[90, 9, 1])
    assert (totals, steps) == ([100], [90, 9, 1])


@pytest.mark.parametrize(("engine", "open_stream"), [("index", pty.openpty), ("sparql", os.pipe)])
def test_a_long_task_is_reported_and_ctrl_c_leaves_no_file(
    tmp_path, monkeypatch, engine, open_stream
):
    monkeypatch.setenv("TERM", "xterm")
    screen, stderr = open_stream()
    command = [sys.executable, "-c", WITH_AN_ENDLESS_SEARCH, "mine", CITIES, "--engine", engine]
    command += ["--min-head-size", "5", "-o", tmp_path / "rules.ttl"]
    with subprocess.Popen(command, stderr=stderr) as process, os.fdopen(screen, "rb", 0) as reader:
        os.close(stderr)
        shown = b""
        while shown.count(b"Mining rules") < 3:  # so that it is shown again while the task runs
            shown += (more := reader.read(4096))
            assert more, shown
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # which is how a terminal ends
            while more := reader.read(4096):
                shown += more
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())
    rest = shown.decode().rpartition("Mining rules")[2]
    assert "Stopped." in rest
    if open_stream is pty.openpty:
        assert ERASE_LINE in rest
        assert SHOW_CURSOR in rest
    else:
        assert b"\x1b" not in shown
