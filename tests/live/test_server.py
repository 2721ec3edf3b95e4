"""The app is one person's tool, and safe as that. Every server here is one that the test starts."""

import json
import signal
import socket
import subprocess
import sys

import numpy as np
import polars as pl
import psutil
import pytest
from live_app import App, last

import eigenlens as el
from eigenlens.live.server import MOST_REQUEST, MOST_UPLOAD

IRIS = el.example("iris").write_csv().encode()
SHOW = json.dumps({"action": "show"})
ROUTES = [
    ("/", None),
    ("/app.js", None),
    ("/download", None),
    ("/request", SHOW),
    ("/upload", IRIS),
]


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


@pytest.fixture(scope="module")
def app(temporary):
    with App(temporary=temporary) as app:
        yield app


def test_it_listens_on_the_loopback_address_only(app):
    sockets = psutil.Process(app.process.pid).net_connections()
    assert [x.laddr for x in sockets if x.status == "LISTEN"] == [("127.0.0.1", app.port)]


@pytest.mark.parametrize(("path", "body"), ROUTES, ids=[path for path, _ in ROUTES])
def test_every_request_needs_the_token_and_our_own_host_and_origin(app, path, body):
    for token in ("", app.token[:-1], "é"):
        assert app.start(path, body, token=token).status == 403
    for headers in (
        {"Host": f"example.org:{app.port}"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert app.start(path, body, headers).status == 403
    assert app.start(path, body, {"Origin": f"http://127.0.0.1:{app.port}"}).status != 403


def test_the_page_can_reach_no_other_address(app):
    policy = app.start("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "script-src 'self';" in policy


def test_it_takes_no_path_or_address_from_the_page(app, tmp_path):
    secret = tmp_path / "secret.csv"
    el.example("iris").with_columns(diagnosis=pl.lit("hush")).write_csv(secret)
    assert "page" in app.ask("example", name="iris")
    for answer in (
        app.ask("set", options={"join": str(secret)}),
        app.ask("set", options={"scheduler": f"tcp://127.0.0.1:{app.port}"}),
        app.ask("set", options={"where": f"class in (from read_csv('{secret}'))"}),
        app.ask("example", name=str(secret)),
        app.ask("open", name=str(secret), path=str(secret)),
        app.ask("join", name=str(secret), path=str(secret)),
    ):
        assert "page" not in answer
        assert answer["error"]
        assert "diagnosis" not in json.dumps(answer)
    assert app.start("/download", name=f"../{secret}").status == 400


@pytest.mark.parametrize("name", ["../../escaped.csv", "..\\..\\escaped.csv", "/escaped.csv"])
def test_a_dropped_file_stays_in_its_folder(app, temporary, name):
    assert last(app.start("/upload", IRIS, name=name))["source"] == "escaped.csv"
    assert {len(each.relative_to(temporary).parts) for each in temporary.rglob("escaped.csv")} == {
        3
    }


@pytest.mark.parametrize(("path", "most"), [("/upload", MOST_UPLOAD), ("/request", MOST_REQUEST)])
def test_a_large_body_is_refused_before_any_of_it_is_sent(app, path, most):
    assert app.start(path, b"", {"Content-Length": str(most + 1)}).status == 413
    assert app.start(path, b"", {"Transfer-Encoding": "chunked"}).status == 411


@pytest.mark.parametrize("body", ["{", "[]", "3", '{"action": "keep"}', '{"action": "nothing"}'])
def test_a_malformed_request_gets_a_message(app, body):
    response = app.start("/request", body)
    assert response.status == 400 or last(response)["error"]


def test_ctrl_c_stops_it_in_mid_work_and_removes_dropped_files(tmp_path):
    rows = pl.DataFrame(np.random.default_rng(0).normal(size=(60_000, 8))).write_csv().encode()
    with App(temporary=tmp_path) as app:
        answer = app.start("/upload", rows, name="large.csv")
        assert "progress" in json.loads(answer.readline())
        assert list(tmp_path.rglob("large.csv"))
        app.process.send_signal(signal.SIGINT)
        assert app.process.wait() == 130
        assert app.process.stderr.read() == ""
        assert b'"page"' not in answer.fp.read()
    assert list(tmp_path.iterdir()) == []


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        words = [sys.executable, "-m", "eigenlens", "app", "--no-browser", "--port", port]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert f"--port {port} is not free" in done.stderr
