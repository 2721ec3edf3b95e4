"""The live page in a notebook."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import traitlets
from anywidget import AnyWidget

from eigenlens.errors import InputError
from eigenlens.live import assets
from eigenlens.live.session import Message, Session
from eigenlens.live.shown import Shown
from eigenlens.result.combined import Combined


class Widget(AnyWidget):
    """`analysis` is the analysis that the page shows now.

    `selection` holds the selected rows' positions in the table, from 0, as `iloc` takes them. It
    can be set, and observed as any trait can.
    """

    _esm = assets.script("widget") + "export default $widget;"
    _styles = traitlets.Unicode(assets.styles()).tag(sync=True)  # for a shadow root of our own
    selection = traitlets.Any()

    def __init__(self, analysis: Combined) -> None:
        self._session = Session.of(analysis)
        self._on_page: list[int] = []
        super().__init__(selection=[])
        self.on_msg(self._receive)

    @property
    def analysis(self) -> Combined:
        return self._shown.analysis

    @property
    def _shown(self) -> Shown:
        assert self._session.shown
        return self._session.shown

    @traitlets.validate("selection")
    def _as_positions(self, proposal: Any) -> list[int]:
        given, height = np.ravel(proposal["value"]), self._shown.dataset.table.height
        if given.dtype == bool and len(given) == height:
            given = np.flatnonzero(given)
        if len(given) and not (
            given.dtype.kind in "iu" and given.min() >= 0 and given.max() < height
        ):
            raise InputError(f"A selection is positions from 0 to {height - 1:,}, or a mask.")
        return [int(each) for each in np.unique(given)]

    @traitlets.observe("selection")
    def _show_selection(self, change: Any) -> None:
        if self.selection != self._on_page:
            self._on_page = self.selection
            self.send({"select": self._analysed_positions()})

    def _analysed_positions(self) -> list[int]:
        return np.flatnonzero(np.isin(self._shown.dataset.rows, self.selection)).tolist()

    def _receive(self, widget: Any, request: Message, buffers: Sequence[bytes]) -> None:
        action = request.get("action")
        if action == "selected":
            if request["serial"] == self._shown.serial:
                self._on_page = np.unique(self._shown.dataset.rows[request["positions"]]).tolist()
                self.selection = self._on_page
        elif action == "download":
            _in_background(lambda: self._download(request))
        else:
            work = self._session.accept(request)
            _in_background(lambda: work(lambda message: self._tell(message, action == "show")))

    def _tell(self, message: Message, is_unchanged: bool) -> None:
        if "page" in message:
            if not is_unchanged:
                self._on_page = self.selection = []
            message = {**message, "select": self._analysed_positions()}
        self.send(message)

    def _download(self, request: Message) -> None:
        try:
            name, content = self._session.download(request["name"])
            self.send({"file": name, "view": request["view"]}, [content])
        except InputError as error:
            self.send({"error": str(error)})


def _in_background(work: Callable[[], object]) -> None:
    """The kernel stays free, to run cells and to hear of a newer request."""
    threading.Thread(target=work, daemon=True).start()
