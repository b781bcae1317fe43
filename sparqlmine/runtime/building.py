"""Values that are built when they are first needed, however many threads ask for them."""

import threading
from collections.abc import Callable, Hashable
from functools import cache, cached_property
from itertools import product
from typing import Any, Generic, TypeVar

Built = TypeVar("Built")
Key = TypeVar("Key", bound=Hashable)

_PARTS, _LEAST_PART = 32, 250_000


class built_once(cached_property[Built]):
    """A cached property that only one thread builds, which Python 3.12 no longer ensures."""

    def __init__(self, build: Callable[[Any], Built]) -> None:
        super().__init__(build)
        self._building = threading.RLock()

    def __get__(self, instance: Any, owner: Any = None) -> Built:  # type: ignore[override]
        with self._building:
            return super().__get__(instance, owner)  # type: ignore[no-any-return]


def cached_once(build: Callable[[Key], Built]) -> Callable[[Key], Built]:
    """As `functools.cache`, but a thread waits for a value that another is already building."""
    cached = cache(build)
    locks: dict[Key, threading.Lock] = {}

    def value(key: Key) -> Built:
        with locks.setdefault(key, threading.Lock()):
            return cached(key)

    return value


class BuiltTogether(Generic[Built]):
    """A value that is joined from parts, each for a run of some rows, when it is first needed.

    All threads that need it build it together, so that none merely waits.
    """

    def __init__(self, rows: int, join: Callable[[list[Built]], Built]) -> None:
        self._starts = range(0, max(rows, 1), max(_LEAST_PART, rows // _PARTS + 1))
        self._locks = {start: threading.Lock() for start in self._starts}
        self._lacking, self._parts = set(self._starts), dict[int, Built]()
        self._join, self._joining = join, threading.Lock()
        self._value: Built | None = None

    def value(self, build: Callable[[slice], Built]) -> Built:
        """`build` makes a part. It is not kept, so that it may be a method of the holder."""
        if self._value is not None:
            return self._value
        for waits, (start, lock) in product((False, True), self._locks.items()):
            if lock.acquire(waits):
                try:
                    if start in self._lacking:
                        self._parts[start] = build(slice(start, start + self._starts.step))
                        self._lacking.remove(start)
                finally:
                    lock.release()
        with self._joining:
            if self._value is None:
                for start in set(self._starts).difference(self._parts):  # if a join has failed
                    self._parts[start] = build(slice(start, start + self._starts.step))
                self._value = self._join(list(map(self._parts.pop, self._starts)))
            return self._value
