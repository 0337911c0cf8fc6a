"""`shapefilter browse` on a copy of the shapes, in this process or as a real command."""

import json
import shutil
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

from shapefilter.collection.describing import Describer
from shapefilter.collection.pool import Kernels
from shapefilter.ranking.stages import Stages
from shapefilter.report.app.browser import Browser
from shapefilter.report.app.pile import Pile
from shapefilter.report.app.queries import Queries, query_dir
from shapefilter.report.app.server import Server


class Client:
    """Calls a running app as its page does."""

    def __init__(self, url):
        self.url, self.host = url, urlsplit(url).netloc
        self.token = parse_qs(urlsplit(url).query)["token"][0]

    def request(self, method, path, body=None, **headers):
        connection = HTTPConnection(self.host, timeout=60)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def raw(self, call, body=None, **values):
        path = f"/{call}?{urlencode({**values, 'token': self.token})}"
        return self.request("GET" if body is None else "POST", path, body)

    def get(self, call, **values):
        return self._value(self.raw(call, **values))

    def post(self, call, **values):
        return self._value(self.raw(call, json.dumps(values)))

    def _value(self, response):
        if response.status != 200:
            raise ValueError(f"{response.status} {response.content.decode()}")
        return json.loads(response.content)

    def cards(self, listing="all", **values):
        return self.get("screen", listing=listing, count=600, **values)["cards"]

    def ids(self, word=""):
        """Of the shapes with that word in their names, in the order of the names."""
        return [c["id"] for c in sorted(self.cards(), key=lambda c: c["name"]) if word in c["name"]]

    def marks(self, query):
        listings = "good", "bad", "unsure"
        return {c["id"]: c["mark"] for each in listings for c in self.cards(each, query=query)}


@pytest.fixture
def folder(shapes, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPEFILTER_QUERY_DIR", str(tmp_path / "queries"))
    monkeypatch.setenv("SHAPEFILTER_FILTER_DIR", str(tmp_path / "filters"))
    return shutil.copytree(shapes, tmp_path / "shapes")


@pytest.fixture
def serve(folder):
    running = []

    def serve(*inputs, load=True, kernels=None, **settings):
        pile = Pile(
            list(map(str, inputs or [folder])),
            Stages(Describer(workers=1, **settings), kernels or Kernels()),
        )
        server = Server(Browser(pile, Queries(query_dir())))
        running.append((server, thread := threading.Thread(target=server.run)))
        thread.start()
        if load:
            pile.load()
        client = Client(server.url)
        client.server, client.pile = server, pile
        return client

    yield serve
    for server, thread in running:
        server.stop()
        thread.join()


@pytest.fixture
def command(folder):
    processes = []

    def command(*words):
        line = [sys.executable, "-m", "shapefilter", "browse", *map(str, words)]
        processes.append(process := subprocess.Popen(line, stdout=subprocess.PIPE, text=True))
        client = Client(process.stdout.readline().strip())
        client.process = process
        while not client.get("screen")["complete"]:
            time.sleep(0.05)
        return client

    yield command
    for process in processes:
        process.kill()
        process.communicate()
