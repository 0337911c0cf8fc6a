"""The page and its calls over HTTP, for this machine and for whoever has the token."""

import re
import secrets
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from pydantic import TypeAdapter, ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from shapefilter.errors import ShapefilterError, message_of
from shapefilter.report.app import screens
from shapefilter.report.app.browser import Browser
from shapefilter.report.app.queries import GoneError
from shapefilter.report.document import page_text
from shapefilter.report.legend import FUNCTION_TITLES, KIND_COLOURS
from shapefilter.text import counted, printable

ADDRESS = "127.0.0.1"
_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for a tunnel
_MOST_BYTES = 2 << 20  # of a request, which may hold a small picture
_OBJECT = TypeAdapter(dict[str, Any])
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """It holds its port from the start, so a browser may come before `run`."""

    def __init__(self, browser: Browser, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((ADDRESS, port))
        except OSError as error:
            problem = f"Cannot listen on port {port}: {error.strerror}. Leave out --port."
            raise ShapefilterError(problem) from error
        # asyncio does not set this on a socket that it is given. Each answer would wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._token, self._tickets = secrets.token_urlsafe(24), set[str]()
        self._app = Starlette(routes=_routes(browser))
        options: dict[str, Any] = {"log_config": None, "access_log": False, "proxy_headers": False}
        options |= {"ws": "none", "lifespan": "off", "timeout_graceful_shutdown": 2}
        self._uvicorn = uvicorn.Server(uvicorn.Config(self, interface="asgi3", **options))
        self.root = f"http://{ADDRESS}:{self._socket.getsockname()[1]}/"
        self.url = f"{self.root}?token={self._token}"

    def single_use_url(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return f"{self.root}?token={ticket}"

    def run(self) -> None:
        """Until Ctrl-C or `stop`."""
        self._uvicorn.run([self._socket])

    def stop(self) -> None:
        """From any thread."""
        self._uvicorn.should_exit = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._instead(Request(scope)) or self._app)(scope, receive, send)

    def _instead(self, request: Request) -> Response | None:
        """The answer to a request that is not to reach the app."""
        host, token = request.headers.get("host", ""), request.query_params.get("token", "")
        if not _HOST.fullmatch(host):
            return _refusal(403, "This page answers only as 127.0.0.1 or localhost.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "Other pages cannot use this one.")
        if token in self._tickets:
            self._tickets.remove(token)
            return RedirectResponse(f"/?token={self._token}", 303, _HEADERS)
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return _refusal(403, "Open the whole address that shapefilter browse printed.")
        return None


def _routes(browser: Browser) -> list[Route]:
    names = [Path(name).resolve().name or name for name in browser.pile.inputs]
    page = page_text(
        "app.html",
        ("viewer.js", "detail.js", "grid.js", "app.js", "handing.js", "search.js"),
        title=names[0] if len(names) == 1 else counted(len(browser.pile.sources), "file"),
        functions=FUNCTION_TITLES,
        colours=KIND_COLOURS,
    )

    checked = validate_call(config={"arbitrary_types_allowed": True})
    reads = (
        screens.screen,
        screens.skipped,
        screens.picture,
        screens.query_picture,
        screens.defects,
        screens.close_up,
    )
    actions: list[Callable] = [browser.start, browser.judge, browser.undo, browser.rename]
    actions += browser.search, browser.refine
    actions += browser.delete, browser.listing, browser.copy, browser.save_filter
    return [
        Route("/", lambda _: HTMLResponse(page, headers=_HEADERS)),
        *(Route(f"/{f.__name__}", _endpoint(partial(checked(f), browser))) for f in reads),
        *(Route(f"/{f.__name__}", _endpoint(checked(f)), methods=["POST"]) for f in actions),
    ]


def _endpoint(function: Callable) -> Callable[[Request], Awaitable[Response]]:
    """Its arguments come from the address or, in a POST, from a JSON object."""

    async def answer(request: Request) -> Response:
        try:
            result = await run_in_threadpool(function, **await _arguments(request))
        except ValidationError as error:
            return _refusal(400, f"A bad request: {error.errors()[0]['msg']}")
        except (ShapefilterError, OSError) as error:
            return _refusal(404 if isinstance(error, GoneError) else 400, message_of(error))
        if isinstance(result, bytes):
            kept = _HEADERS | {"Cache-Control": "private, max-age=86400"}
            return Response(result, media_type="image/webp", headers=kept)
        return JSONResponse(result, headers=_HEADERS)

    return answer


async def _arguments(request: Request) -> dict[str, Any]:
    if request.method != "POST":
        return {name: value for name, value in request.query_params.items() if name != "token"}
    if not 0 < int(request.headers.get("content-length", 0)) <= _MOST_BYTES:
        raise ShapefilterError(f"A request must hold 1 to {_MOST_BYTES:,} bytes.")
    return _OBJECT.validate_json(await request.body())


def _refusal(status: int, message: str) -> Response:
    return Response(printable(message), status, _HEADERS, "text/plain")
