"""Splits a query that a server finds too heavy into parts, each for some IRIs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from sparqlmine.errors import TooHeavyError, UncountedError
from sparqlmine.runtime.templates import iri_list, query

Result = TypeVar("Result")
LONGEST_LIST = 500


def in_parts(
    ask: Callable[[Sequence[str]], Result], iris: Sequence[str], size: int = LONGEST_LIST
) -> Iterator[Result]:
    """Ask about all the IRIs, `size` at a time. After a failure, go on with a quarter as many."""
    start = 0
    while start < len(iris):
        part = iris[start : start + size]
        try:
            result = ask(part)
        except TooHeavyError as error:
            if len(part) == 1:
                raise TooHeavyError(f"even for <{part[0]}> alone, {error}") from None
            size = max(1, len(part) // 4)
        else:
            start += len(part)
            yield result


def whole_or_in_parts(
    ask: Callable[[str], Result],
    variable: str,
    iris: Callable[[], Sequence[str]],
    size: int = LONGEST_LIST,
) -> Iterator[Result]:
    """Ask about everything. If that is too heavy, restrict the variable to a few IRIs at once."""
    try:
        yield ask("")
    except TooHeavyError:
        yield from in_parts(
            lambda part: ask(query("some", variable=variable, iris=iri_list(part))), iris(), size
        )


@contextmanager
def counting(what: str) -> Iterator[None]:
    """Turn a TooHeavyError into an error that names what could not be counted."""
    try:
        yield
    except TooHeavyError as error:
        raise UncountedError(
            f"Could not count {what}: {error} "
            "Use --engine index, a larger --timeout or a narrower scope."
        ) from None
