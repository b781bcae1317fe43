"""Times whole processes, and their peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

SPARQLMINE = [sys.executable, "-m", "sparqlmine"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def once(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=log,
            stderr=log,
            env={**os.environ, **(environment or {})},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
        if status:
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
