"""One open page's WebSocket: its heartbeat, and the bounds on what it may send."""

import asyncio
import json
import logging
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError

PING_INTERVAL_S = 0.4
AWAY_AFTER_S = 2.0
MAX_MESSAGE_BYTES = 16_384
MESSAGES_PER_S = 20
MESSAGES_AT_ONCE = 100

# Close codes after which a page does not reconnect by itself. link.js has the same.
SESSION_OVER = 4000
IN_USE = 4001


def encode(kind: str, /, **fields: object) -> str:
    return json.dumps({"type": kind, **fields}, separators=(",", ":"))


class Page(ABC):
    """The server's side of a page. All but `wake` is called on the server's thread."""

    name: ClassVar[str]
    refresh_s: ClassVar[float] = PING_INTERVAL_S

    def __init__(self) -> None:
        self.links: tuple[Link, ...] = ()  # replaced whole, so that any thread may read it

    def admit(self, link: "Link") -> bool:
        return True

    @abstractmethod
    def news(self, link: "Link") -> Iterator[str]:
        """The messages that bring this link up to date."""

    @abstractmethod
    def receive(self, link: "Link", text: str) -> None:
        """Raises `ValidationError` for anything that the page would not send."""

    def wake(self) -> None:
        for link in self.links:
            link.wake()


class Link:
    def __init__(self, socket: web.WebSocketResponse, page: Page, client: str) -> None:
        self.client = client  # a browser tab keeps this through reloads
        self.is_visible = True
        self.sent: dict[str, object] = {}  # the page's own note of what this link has had
        self._socket = socket
        self._page = page
        self._loop = asyncio.get_running_loop()
        self._has_news = asyncio.Event()
        self._replies: deque[str] = deque()
        self._close_code: int | None = None
        self._heard_s = time.monotonic()
        self._allowance = float(MESSAGES_AT_ONCE)

    @property
    def is_alive(self) -> bool:
        return self._close_code is None and time.monotonic() - self._heard_s < AWAY_AFTER_S

    def is_news(self, topic: str, value: object) -> bool:
        """True once for each change of value."""
        is_new = topic not in self.sent or self.sent[topic] != value
        self.sent[topic] = value
        return is_new

    def wake(self) -> None:
        with suppress(RuntimeError):  # the server has closed
            self._loop.call_soon_threadsafe(self._has_news.set)

    def reply(self, message: str) -> None:
        """Any thread may call this."""
        self._replies.append(message)
        self.wake()

    def close(self, code: int) -> None:
        """After sending what is still due."""
        self._close_code = code
        self.wake()

    async def serve(self) -> None:
        page = self._page
        if not page.admit(self):
            await self._socket.close(code=IN_USE)
            return
        page.links += (self,)
        sending = asyncio.create_task(self._send())
        try:
            await self._listen()
            if self._close_code is not None:
                await sending
        finally:
            page.links = tuple(link for link in page.links if link is not self)
            if not sending.cancel() and not sending.cancelled() and (error := sending.exception()):
                logging.getLogger("limen").warning("The %s's link failed: %r", page.name, error)

    async def _listen(self) -> None:
        async for message in self._socket:
            if message.type is not WSMsgType.TEXT or not self._is_within_rate():
                self.close(WSCloseCode.POLICY_VIOLATION)
                return
            if message.data in ("visible", "hidden"):  # the answer to a ping
                self.is_visible = message.data == "visible"
                continue
            try:
                self._page.receive(self, message.data)
            except ValidationError:
                self.close(WSCloseCode.POLICY_VIOLATION)
                return

    def _is_within_rate(self) -> bool:
        now_s = time.monotonic()
        earned = (now_s - self._heard_s) * MESSAGES_PER_S
        self._allowance = min(self._allowance + earned, MESSAGES_AT_ONCE) - 1
        self._heard_s = now_s
        return self._allowance >= 0

    async def _send(self) -> None:
        """The server pings, because a browser slows the timers of a tab in the background."""
        ping_due_s = 0.0
        with suppress(ConnectionError):
            while True:
                self._has_news.clear()
                code = self._close_code
                replies = [self._replies.popleft() for _ in range(len(self._replies))]
                for message in (*replies, *self._page.news(self)):
                    await self._socket.send_str(message)
                if code is not None:
                    await self._socket.close(code=code)
                    return
                if time.monotonic() >= ping_due_s:
                    ping_due_s = time.monotonic() + PING_INTERVAL_S
                    await self._socket.send_str(encode("ping"))
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._page.refresh_s):
                        await self._has_news.wait()
