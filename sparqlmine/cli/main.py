"""The `sparqlmine` command: its table of commands, and how it ends."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import typer

from sparqlmine.cli import (
    audit,
    classification,
    evaluate,
    mine,
    predict,
    profile,
    review,
    typer_app,
)
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.options.amie_flags import refuse_amie_flags

_COMMANDS = (
    *(mine.load, profile.profile, mine.mine, mine.verify),
    *(predict.semantify, profile.gain, predict.predict, predict.triads, audit.audit),
    *(review.explain, review.review, review.export, review.publish),
)
_EVALUATIONS = (
    *(evaluate.links, evaluate.facts, evaluate.triads),
    *(review.verdicts, evaluate.release, evaluate.ranking, classification.classification),
)


def application(typed: Sequence[str] | None = None) -> typer.Typer:
    """Build the command line; given the words that were typed, only as much as they need."""
    return typer_app.application(_COMMANDS, _EVALUATIONS, typed)


def run() -> NoReturn:
    """Exit with 0 for success, 1 for a failure, 2 for wrong usage and 130 for Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up too
    sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")  # type: ignore[union-attr]
    # Rules and predictions are many small objects without cycles, which the collector only rescans.
    gc.set_threshold(200_000, 50, 100)
    # A thread that returns from a short kernel would otherwise wait 5 ms for the interpreter.
    sys.setswitchinterval(0.0002)
    # Nothing here needs BLAS, whose idle threads spin for a while after it is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = _status()
    if status == 130:
        print("Stopped. No file or store is left half written.", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # After Ctrl-C or a failure, queries and kernels may still be running. They cannot be stopped,
    # and an orderly shutdown of the interpreter under them would crash.
    os._exit(status)


def _status() -> int:
    """Run the command, print any error as a plain message, and return the exit status."""
    words = sys.argv[1:]
    try:
        refuse_amie_flags(words)
        application(words)(words, prog_name="sparqlmine")
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 0
    except KeyboardInterrupt:
        return 130
    except SparqlmineError as error:
        print(f"Error: {error.with_flags or error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        return 1
    except OSError as error:
        remedy = "Check the path, its permissions and the free space."
        print(f"Error: {error}. {remedy}", file=sys.stderr)
        return 1
    except MemoryError:
        print("Error: out of memory. Narrow the job with --head or --include.", file=sys.stderr)
        return 1
    return 0
