"""A subject at a Chromium tablet, who keeps a ledger of what they touched and confirmed."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil
from playwright.sync_api import Error

from tests.web.browser import TIMEOUT_MS, launch

_FIND = """(wanted) => wanted.map(([selector, height]) => {
  const box = document.querySelector(selector)?.getBoundingClientRect();
  return box?.width ? [box.x + box.width / 2, box.y + box.height * (1 - height)] : null;
})"""


@dataclass
class Answer:
    attempt: int
    choice: int
    confidence: int
    is_acknowledged: bool = False
    is_taken: bool = False


class Subject:
    def __init__(self, playwright, chance):
        self._playwright, self._chance = playwright, chance
        self._browser = self._url = None
        self.ledger = []
        self.away_until_s = 0.0
        self.before_confirming = lambda: None

    def processes(self):
        return [self._process, *self._process.children(recursive=True)]

    def describe(self):
        return f"{self._page.url} says {self._page.inner_text('body')!r}, after {self._view}"

    def close(self):
        if self._browser:
            self._browser.close()

    def step(self, url):
        """Open the link if it is new, and do what the page asks."""
        with suppress(Error):
            if not (self._browser and self._browser.is_connected()):
                self._launch()
            url = url if url and time.monotonic() > self.away_until_s else "about:blank"
            if url != self._url:
                # After a failed load, each try in that tab would be interrupted by the one before.
                if self._url is None:
                    self._open_tab()
                self._view = self._url = None
                self._page.goto(url, timeout=TIMEOUT_MS)
                self._url = url
            self._act()
            self._page.wait_for_timeout(80)

    def _launch(self):
        browser = launch(self._playwright)
        listed = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        self._process = psutil.Process(next(p["id"] for p in listed if p["type"] == "browser"))
        self._browser, self._url, self._sent = browser, None, {}

    def _open_tab(self):
        for context in self._browser.contexts:
            context.close()
        self._page = self._browser.new_page(has_touch=True, viewport={"width": 640, "height": 480})
        self._page.on("websocket", self._overhear)

    def _overhear(self, socket):
        socket.on("framesent", self._note_sent)
        socket.on("framereceived", self._note_received)

    def _note_sent(self, text):
        if text.startswith("{"):
            message = json.loads(text)
            self._sent[message["id"]] = message.get("attempt")

    def _note_received(self, text):
        message = json.loads(text)
        if message["type"] == "view":
            self._view = message
        elif message["type"] == "ack":
            attempt = self._sent.get(message["id"])
            for answer in [each for each in self.ledger if each.attempt == attempt][-1:]:
                answer.is_acknowledged = True
                answer.is_taken |= message["is_taken"]

    def _act(self):
        view = self._view
        if view is None:
            self._tap("#retry")
        elif view["kind"] == "instructions":
            self._tap("#start")
        elif view["kind"] == "prompt":
            self._answer(view)

    def _spots(self, *wanted):
        """None unless all are showing. A locator would wait, and a fault may have taken them."""
        spots = self._page.evaluate(_FIND, wanted)
        return spots if all(spots) else None

    def _tap(self, selector):
        if spots := self._spots((selector, 0.5)):
            self._page.touchscreen.tap(*spots[0])

    def _answer(self, view):
        choice, percent = self._chance.choice((-1, 1)), self._chance.randint(50, 100)
        slider = "#first [role=slider]" if choice < 0 else "#second [role=slider]"
        if spots := self._spots((slider, (percent - 50) / 50), ("#confirm", 0.5)):
            self._page.touchscreen.tap(*spots[0])
            if self._view is view:
                self.ledger.append(Answer(view["attempt"], choice, percent))
                self.before_confirming()
                self._page.touchscreen.tap(*spots[1])
