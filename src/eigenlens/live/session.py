"""Answers a page's requests, over whatever carries them. The newest request cancels the others."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from eigenlens.errors import OUT_OF_MEMORY, InputError, spellings
from eigenlens.live import changes, downloads
from eigenlens.live.controls import Controls
from eigenlens.live.shown import Shown, analysed
from eigenlens.live.state import Source, State, state_of
from eigenlens.parallel import using_threads
from eigenlens.progress import Advance, Cancelled, Watcher, watched_by
from eigenlens.result.combined import Combined, Explorer
from eigenlens.table.examples import EXAMPLES

Message = dict[str, Any]
Tell = Callable[[Message], None]

_TICK_SECONDS = 0.1


class _Progress(Watcher):
    def __init__(self, tell: Tell, is_wanted: Callable[[], bool]) -> None:
        self._tell, self._is_wanted, self._told = tell, is_wanted, 0.0

    def checkpoint(self) -> None:
        if not self._is_wanted():
            raise Cancelled

    def begin(self, title: str) -> None:
        self.checkpoint()
        self._tell({"progress": title, "share": None})

    def announce(self, text: str) -> None:
        self.begin(text)

    @contextmanager
    def task(self, title: str, total: float) -> Iterator[Advance]:
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            self.checkpoint()
            if time.monotonic() - self._told > _TICK_SECONDS:
                self._told = time.monotonic()
                self._tell({"progress": title, "share": min(done / (total or 1), 1)})

        self.checkpoint()
        yield advance


class Session:
    """A request changes the wanted state, which is shown once it has been analysed."""

    def __init__(self, explore: Explorer, start: State | None = None) -> None:
        self._explore, self._controls = explore, Controls(explore.methods)
        self._wanted = start
        self._refused: State | None = None  # which a way out may mend
        self._path: list[Shown] = []  # the latest analysis at each step of the trail
        self._usual: set[str] = set()  # columns that were measures when none was named
        self._serial = 0
        self._choosing, self._working = threading.Lock(), threading.Lock()

    @property
    def shown(self) -> Shown | None:
        return self._path[-1] if self._path else None

    @classmethod
    def of(cls, analysis: Combined) -> "Session":
        """Starting from an analysis that has been made already."""
        made = analysis._exploration
        session = cls(made.explorer, state := state_of(made))
        session._keep(Shown(state, made.dataset, analysis, 0))
        return session

    def accept(
        self, request: Mapping[str, Any], source: Source | None = None
    ) -> Callable[[Tell], None]:
        """Take a request in its turn, and give the work that answers it, for another thread."""
        with self._choosing:
            try:
                with _spelling():
                    wanted = self._wanted = self._after(request, source)
            except InputError as error:
                refusal = self._refusal(error, self._wanted)
                return lambda tell: tell(refusal)
            except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError):
                return lambda tell: tell({"error": "That request is not one that the page makes."})
            serial = self._serial = self._serial + 1
        return lambda tell: self._answer(wanted, serial, tell)

    def download(self, name: str) -> tuple[str, bytes]:
        """A file's name and its bytes."""
        with self._working, watched_by(_Progress(lambda _: None, lambda: True)):
            shown = self._need_shown()
            return downloads.make(name, shown.analysis, shown.recipe, shown.state.source.stem)

    def _need_shown(self) -> Shown:
        if not self.shown:
            raise InputError("Open a table first.")
        return self.shown

    def _after(self, request: Mapping[str, Any], source: Source | None) -> State | None:
        action = request["action"]
        if action == "show":
            return self._wanted
        if action == "example":
            return State(Source.of_example(request["name"]))
        if action == "open" and source:
            return State(source)
        state = self._refused if action == "mend" else self._wanted
        if not state:
            raise InputError("Open a table first.")
        if action == "join" and source:
            return replace(state, options={**state.options, "join": [source.data]})
        if action in ("set", "mend"):
            return changes.with_options(state, request["options"], self._controls)
        shown = self._need_shown()
        if shown.state.source is not state.source:
            raise InputError("Another table is being opened.")
        if action == "back":
            before = [each.state for each in self._path]
            return changes.back(state, int(request["depth"]), before, self._controls)
        if action in ("keep", "drop", "save"):
            return changes.of_selection(state, request, shown)
        return replace(state, options=changes.of_column(state, request, shown, self._usual))

    def _answer(self, state: State | None, serial: int, tell: Tell) -> None:
        if state is None:
            tell({"examples": EXAMPLES})
            return
        watcher = _Progress(tell, lambda: self._serial == serial)
        try:
            with self._working, watched_by(watcher), _spelling():
                watcher.begin("Reading")
                with using_threads(state.options.get("threads")):
                    shown = self.shown
                    if not shown or shown.state is not state:
                        shown = analysed(state, serial, self._path, self._explore, self._controls)
                    watcher.begin("Drawing")
                    message = shown.message(self._controls)
                with self._choosing:
                    watcher.checkpoint()
                    self._keep(shown)
                    self._wanted = shown.state
            tell(message)
        except Cancelled:
            pass
        except Exception as error:
            with self._choosing:
                if self._serial != serial:
                    return
                self._refused, self._wanted = state, self.shown.state if self.shown else None
            tell(self._refusal(error, state))

    def _refusal(self, error: Exception, state: State | None) -> Message:
        if isinstance(error, InputError):
            ways_out = self._controls.ways_out(error, state.options if state else {})
            self._refused = state
            return {"error": str(error), "waysOut": ways_out, "examples": EXAMPLES}
        broke = f"eigenlens failed: {type(error).__name__}: {error}"
        return {"error": OUT_OF_MEMORY if isinstance(error, MemoryError) else broke}

    def _keep(self, shown: Shown) -> None:
        state = shown.state
        if not self.shown or self.shown.state.source is not state.source:
            self._path, self._usual = [], set()
        if not state.options.get("columns"):
            self._usual |= set(shown.dataset.variables.measures)
        above = [each for each in self._path if len(each.state.trail) < len(state.trail)]
        self._path = [*above, shown]


@contextmanager
def _spelling() -> Iterator[None]:
    """So that an error knows which options it names."""
    token = spellings.set({})
    try:
        yield
    finally:
        spellings.reset(token)
