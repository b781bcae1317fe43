"""Times whole processes, and their peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

SPARQLMINE = [sys.executable, "-m", "sparqlmine"]


class Cost(NamedTuple):
    """The wall time and the peak resident memory of a process."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def once(
    command: Sequence[object],
    environment: Mapping[str, str] | None = None,
    *,
    output: Path | None = None,
    cap: float | None = None,
) -> Cost:
    """Run a command and measure it, or exit with its messages if it fails.

    `output` takes standard output. After `cap` seconds the process is killed.
    """
    with tempfile.TemporaryFile() as log, output.open("wb") if output else nullcontext(log) as out:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=out,
            stderr=log,
            # An installed package has its bytecode, so a checkout is allowed to write its own.
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(environment or {})},
        )
        timer = threading.Timer(cap or threading.TIMEOUT_MAX, process.kill)
        timer.daemon = True
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        seconds = time.perf_counter() - start
        process.returncode = status
        if status and not (cap and seconds >= cap):
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def in_turns(commands: Mapping[str, Sequence[object]], runs: int) -> dict[str, Cost]:
    """Each command's median after a warm-up. They take turns, so that noise hits them alike."""
    rounds = [{name: once(command) for name, command in commands.items()} for _ in range(runs + 1)]
    return {
        name: Cost(
            *map(statistics.median, zip(*(costs[name] for costs in rounds[1:]), strict=True))
        )
        for name in commands
    }
