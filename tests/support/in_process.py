"""Runs the command line in the test's own process, which saves a second of imports each time."""

import io
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from types import SimpleNamespace
from unittest.mock import patch

from sparqlmine.cli.main import _status


def run(*arguments, status=0, cwd="."):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    argv = ["sparqlmine", *map(str, arguments)]
    with patch.object(sys, "argv", argv), chdir(cwd), redirect_stdout(out), redirect_stderr(err):
        ended = _status()
    stdout, stderr = (stream.buffer.getvalue().decode() for stream in (out, err))
    assert ended == status, stderr
    return SimpleNamespace(stdout=stdout, stderr=stderr)
