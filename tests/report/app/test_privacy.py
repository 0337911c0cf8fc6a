"""Who gets an answer from the app, and what it will hand out."""

import json
import stat
import sys
import time

import psutil
import pytest

from shapefilter import ShapefilterError
from shapefilter.report.app.server import Server


def test_every_call_needs_the_token_this_host_and_this_origin(serve):
    app = serve()
    shape, port = app.ids()[0], app.host.partition(":")[2]
    body = json.dumps({"shape": shape})
    for method, path in (("GET", "/?"), ("GET", f"/picture?shape={shape}&"), ("POST", "/start?")):
        for token in ("", "wrong", app.token[:-1], "%C3%A9"):
            assert app.request(method, f"{path}token={token}", body).status == 403
        path += f"token={app.token}"
        for host in ("example.test", f"127.0.0.1.example.test:{port}", f"example.test:{port}"):
            assert app.request(method, path, body, Host=host).status == 403
        for origin in ("null", "http://example.test", "http://127.0.0.1:1"):
            assert app.request(method, path, body, Origin=origin).status == 403
        assert app.get("screen")["queries"] == []
        assert app.request(method, path, body, Origin=f"http://{app.host}").status == 200
    assert app.token != serve().token


def test_it_serves_only_the_collections_shapes(serve, folder):
    app, other = serve(folder / "chair.low"), serve(folder / "chair.tall")
    path = next((folder / "chair.tall").iterdir())
    for shape in (other.ids()[0], str(path), f"../chair.tall/{path.name}", "0", ""):
        assert {app.raw(call, shape=shape).status for call in ("picture", "close_up")} == {404}
    assert app.raw("app.js").status == app.raw("../chair.tall").status == 404


def test_bad_requests_get_a_message_and_change_nothing(serve):
    app = serve()
    query = app.post("start", shape=(shape := app.ids()[0]))
    bodies = [
        *("{", "[]", "{}", " " * 3_000_000),
        json.dumps({"query": query, "marks": {shape: "maybe"}}),
        json.dumps({"query": query, "marks": {shape: "bad"}, "other": 1}),
    ]
    assert {app.raw("judge", body).status for body in bodies} == {400}
    assert app.raw("judge", query=query).status == 405
    assert app.raw("screen", listing="x").status == 400
    for folder in (" ", "a\0b", __file__):
        with pytest.raises(ValueError, match="400"):
            app.post("copy", query=query, probable=False, folder=folder, link=False)
    assert app.marks(query) == {shape: "good"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a shell script as the browser")
def test_the_command_is_on_loopback_and_writes_nothing_beside_the_shapes(
    command, folder, tmp_path, monkeypatch
):
    (browser := tmp_path / "browser").write_text(
        '#!/bin/sh\necho "$1" > "$0.new"; mv "$0.new" "$0.url"'
    )
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.chdir(folder)
    before, app = sorted(folder.rglob("*")), command(".")
    app.raw("picture", shape=app.ids()[0])
    app.post("start", shape=app.ids()[0])
    sockets = psutil.Process(app.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    assert sorted(folder.rglob("*")) == before
    assert stat.S_IMODE((tmp_path / "queries").stat().st_mode) == 0o700

    while not (tmp_path / "browser.url").exists():
        time.sleep(0.05)
    opened = (tmp_path / "browser.url").read_text().strip().removeprefix(f"http://{app.host}")
    assert app.token not in opened
    assert app.request("GET", opened).headers["Location"] == f"/?token={app.token}"
    assert app.request("GET", opened).status == 403


def test_a_port_in_use_is_named(serve):
    port = int(serve().host.partition(":")[2])
    with pytest.raises(ShapefilterError, match=f"port {port}"):
        Server(None, port)
