"""`eigenlens app`: one person's page, served to their own machine only."""

import asyncio
import json
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eigenlens.errors import InputError, on_command_line, option
from eigenlens.live import assets
from eigenlens.live.session import Session
from eigenlens.live.state import Source

Value = TypeVar("Value")

HOST = "127.0.0.1"
MOST_UPLOAD = 1_000_000_000  # bytes
MOST_REQUEST = 20_000_000  # bytes, which is a selection of two million rows
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; "
    "img-src data: blob:; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; "
    "form-action 'none'",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}
_PAGE = """<!doctype html>
<html lang="en-GB">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>eigenlens</title>
<style>body {{ margin: 0; }} {styles}</style>
<body data-most-upload="{most}">
<script type="module" src="/app.js?token={token}"></script>
"""


def serve(session: Session, port: int, browser: bool, say: Callable[[str], None]) -> None:
    """Until the process is interrupted. Dropped files are removed on the way out."""
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"{option('port', port)} is not free. Leave it out, or choose another."
        ) from error
    # Or each small line of progress would wait for the browser to acknowledge the last.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    token, port = secrets.token_urlsafe(32), listener.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="eigenlens-", ignore_cleanup_errors=True) as folder:
        app = _Guard(_Routes(session, token, Path(folder)).app, token, port)
        config = uvicorn.Config(
            app, log_level="critical", lifespan="off", ws="none", proxy_headers=False
        )
        running = _in_background(lambda: uvicorn.Server(config).run([listener]))
        address = f"http://{HOST}:{port}/?token={token}"
        say(f"eigenlens is at {address} (Ctrl-C stops it)")
        if browser:
            _in_background(lambda: webbrowser.open(address))
        while not running.done():
            threading.Event().wait(0.1)  # Windows delivers Ctrl-C only between waits
        running.result()


def _in_background(work: Callable[[], Value]) -> Future[Value]:
    """On a thread that does not hold up the exit, and spells options as the command line does."""
    future = Future[Value]()
    future.set_running_or_notify_cancel()

    def run() -> None:
        on_command_line.set(True)
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class _Guard:
    """Refuses a request, before its body is read, unless it comes from our own page."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{HOST}:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_safely)

    def _refusal(self, request: Request) -> Response | None:
        headers, token = request.headers, request.query_params.get("token", "")
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refuse(403, "eigenlens answers only its own page.")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token):
            return _refuse(403, "Open the address that `eigenlens app` printed, with its token.")
        if request.method == "POST":
            if "transfer-encoding" in headers or not headers.get("content-length", "").isdecimal():
                return _refuse(411, "A request must state its length.")
            most = MOST_UPLOAD if request.scope["path"] == "/upload" else MOST_REQUEST
            if int(headers["content-length"]) > most:
                return _refuse(413, f"The limit is {most / 1e6:,.0f} MB.")
        return None


def _refuse(status: int, text: str) -> Response:
    return PlainTextResponse(text, status, {"Connection": "close"})


class _Routes:
    def __init__(self, session: Session, token: str, folder: Path) -> None:
        self._session, self._folder = session, folder
        page = _PAGE.format(styles=assets.styles(), token=token, most=MOST_UPLOAD)
        script = assets.script("app")
        self.app = Starlette(
            routes=[
                Route("/", lambda _: HTMLResponse(page)),
                Route("/app.js", lambda _: Response(script, media_type="text/javascript")),
                Route("/request", self._request, methods=["POST"]),
                Route("/upload", self._upload, methods=["POST"]),
                Route("/download", self._download),
            ]
        )

    async def _request(self, request: Request) -> Response:
        try:
            return self._answer(await request.json())
        except (ValueError, RecursionError, ClientDisconnect):
            return _refuse(400, "That request is not one that the page makes.")

    async def _upload(self, request: Request) -> Response:
        """The file keeps its own name, which says its format, in a folder of its own."""
        name = PureWindowsPath(request.query_params.get("name", "")).name  # cuts at either slash
        path = Path(tempfile.mkdtemp(dir=self._folder)) / (name if name.strip(". ") else "table")
        try:
            with path.open("xb") as file:
                async for block in request.stream():
                    file.write(block)
        except (OSError, ValueError, ClientDisconnect) as error:
            return _refuse(
                400, f"{name} could not be received: {getattr(error, 'strerror', error)}."
            )
        action = "join" if "join" in request.query_params else "open"
        return self._answer({"action": action}, Source.of_files(path))

    async def _download(self, request: Request) -> Response:
        making = _in_background(
            lambda: self._session.download(request.query_params.get("name", ""))
        )
        try:
            name, content = await asyncio.wrap_future(making)
        except InputError as error:
            return _refuse(400, str(error))
        return Response(
            content, headers={"File-Name": json.dumps(name)}, media_type="application/octet-stream"
        )

    def _answer(self, request: Mapping[str, Any], source: Source | None = None) -> Response:
        """A line of JSON for each message: progress, and then the page or an error."""
        on_command_line.set(True)
        work, loop = self._session.accept(request, source), asyncio.get_running_loop()
        lines = asyncio.Queue[str]()

        def tell(message: dict[str, Any] | None) -> None:
            loop.call_soon_threadsafe(
                lines.put_nowait, json.dumps(message) + "\n" if message else ""
            )

        _in_background(lambda: work(tell)).add_done_callback(lambda _: tell(None))

        async def stream() -> AsyncIterator[str]:
            while line := await lines.get():
                yield line

        return StreamingResponse(stream(), media_type="application/x-ndjson")
