"""Progress of long work, reported to whoever is watching. By default nobody is."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]


class Watcher:
    """Shows no bars, and logs announcements. The terminal's subclass draws both."""

    @contextmanager
    def task(self, title: str, total: float) -> Iterator[Advance]:
        yield lambda amount: None

    def announce(self, text: str) -> None:
        logging.getLogger("eigenlens").warning(text)

    def begin(self, title: str) -> None:
        """One of several analyses starts."""

    def checkpoint(self) -> None:
        """Called often in long work, from any of its threads. It may raise `Cancelled`."""


class Cancelled(BaseException):
    """The work is no longer wanted. Like KeyboardInterrupt, it is no failure to be handled."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def task(title: str, total: float) -> Iterator[Advance]:
    """Yield a function to call with each amount done, out of `total`."""
    with (_watcher.get() or Watcher()).task(title, total) as advance:
        yield advance


def begin(title: str) -> None:
    if watcher := _watcher.get():
        watcher.begin(title)


def checkpoint() -> None:
    if watcher := _watcher.get():
        watcher.checkpoint()


def announce(text: str) -> None:
    """Explain a wait that the user would not expect."""
    (_watcher.get() or Watcher()).announce(text)
