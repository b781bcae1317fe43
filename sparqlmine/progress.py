"""Lets long work say how far it is, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def _deaf(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda steps: None)


_listener: ContextVar[Listener] = ContextVar("listener", default=_deaf)


def stage(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a stage of `total` steps. The function it yields may be called from any thread."""
    return _listener.get()(description, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's stages to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
