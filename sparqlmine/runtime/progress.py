"""Progress reports. Long steps announce themselves here, and the command line shows them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def _ignore(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda steps: None)


_listener: ContextVar[Listener] = ContextVar("listener", default=_ignore)
notice_listeners: list[Callable[[str], object]] = []


def stage(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a stage of `total` steps. The function it yields may be called from any thread.

    The time left is estimated from the steps, so they should take about equally long.
    """
    return _listener.get()(description, total)


def notice(text: str) -> None:
    """Tell the user why a run is slow. Any thread may call it."""
    for listener in notice_listeners:
        listener(text)


def tracked(
    items: Iterable[Item], description: str, step: int = 10_000, total: int | None = None
) -> Iterator[Item]:
    """The same items, as a stage that advances after every `step` of them."""
    with stage(description, total) as advance:
        for number, item in enumerate(items, 1):
            if number % step == 0:
                advance(step)
            yield item


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's stages to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
