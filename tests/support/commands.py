"""Runs the command line as a user does, in a process of its own."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "sparqlmine"]


def run(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        check=False,
        **options,
    )
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done
