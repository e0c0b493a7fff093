"""Serves each page on a socket of its own, to whoever has its token, from one thread."""

import asyncio
import logging
import secrets
import socket
import threading
from collections.abc import Coroutine
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from limen.web.link import MAX_MESSAGE_BYTES, SESSION_OVER, Link, Page

MAX_LINKS = 16
_FAREWELL_S = 2.0
_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_REFUSAL = "This link is not valid. Use the one that limen printed when this session started."

# aiohttp quotes a malformed request in its log, and the request may hold a token.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


class Site:
    """The token is the first part of every path."""

    def __init__(self, page: Page, listener: socket.socket) -> None:
        self.page = page
        self.listener = listener
        self._token = secrets.token_urlsafe(16)
        address, port = listener.getsockname()
        names = (address, "localhost") if address == "127.0.0.1" else (address,)
        self._hosts = [name if port == 80 else f"{name}:{port}" for name in names]
        self.url = f"http://{self._hosts[0]}/{self._token}/"
        self._files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}

    def application(self) -> web.Application:
        application = web.Application(middlewares=[self._guard])
        application.router.add_get("/{token}", self._add_slash)
        application.router.add_get("/{token}/socket", self._open_link)
        application.router.add_get("/{token}/{file:[^/]*}", self._send_file)
        return application

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        token = request.match_info.get("token", "").encode(errors="replace")
        is_plain_fetch = origin is None and not request.path.endswith("/socket")
        if not (
            host in self._hosts
            and (is_plain_fetch or origin == f"http://{host}")
            and secrets.compare_digest(token, self._token.encode())
        ):
            raise web.HTTPForbidden(text=_REFUSAL)
        return await handler(request)

    async def _add_slash(self, request: web.Request) -> web.Response:
        raise web.HTTPFound(f"{request.path}/")

    async def _send_file(self, request: web.Request) -> web.Response:
        path = self._files.get(request.match_info["file"] or f"{self.page.name}.html")
        if path is None:
            raise web.HTTPNotFound
        policy = (
            f"default-src 'self'; connect-src 'self' ws://{request.host}; img-src data:; "
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )
        headers = {
            "Content-Security-Policy": policy,
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
        kind = _TYPES[path.suffix]
        return web.Response(
            body=path.read_bytes(), content_type=kind, charset="utf-8", headers=headers
        )

    async def _open_link(self, request: web.Request) -> web.WebSocketResponse:
        if len(self.page.links) >= MAX_LINKS:
            raise web.HTTPTooManyRequests
        socket = web.WebSocketResponse(
            max_msg_size=MAX_MESSAGE_BYTES, compress=False, timeout=_FAREWELL_S
        )
        await socket.prepare(request)
        await Link(socket, self.page, request.query.get("client", "")).serve()
        return socket


class Server:
    def __init__(self, sites: list[Site]) -> None:
        self._sites = sites
        self._runners: list[web.AppRunner] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="web", daemon=True)
        self._thread.start()
        self._wait_for(self._start())

    def _wait_for(self, work: Coroutine[None, None, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self) -> None:
        for site in self._sites:
            runner = web.AppRunner(
                site.application(), access_log=None, logger=_SILENT, shutdown_timeout=0.1
            )
            await runner.setup()
            await web.SockSite(runner, site.listener).start()
            self._runners.append(runner)

    def close(self) -> None:
        """Each open page first gets what it is still due: an acknowledgement, the end screen."""
        self._wait_for(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _stop(self) -> None:
        deadline_s = self._loop.time() + _FAREWELL_S
        while self._loop.time() < deadline_s and (
            links := [link for site in self._sites for link in site.page.links]
        ):
            for link in links:
                link.close(SESSION_OVER)
            await asyncio.sleep(0.01)
        for runner in self._runners:
            await runner.cleanup()
