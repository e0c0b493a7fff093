"""Real Chromium, kept to loopback, and a subject's fingers."""

import shutil

from playwright.sync_api import expect

TIMEOUT_MS = 60_000
LANDSCAPE = {"width": 1024, "height": 768}
PORTRAIT = {"width": 768, "height": 1024}

expect.set_options(timeout=TIMEOUT_MS)


def launch(playwright):
    arguments = [
        *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"),
        *("--disable-component-update", "--no-proxy-server", "--disable-features=MediaRouter"),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def spot(page, name, height):
    """The point on a slider at this height, from 0 to 1, once the slider is there."""
    expect(slider(page, name)).to_be_visible()
    box = slider(page, name).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] * (1 - height)


def answer(page, name, percent):
    page.touchscreen.tap(*spot(page, name, (percent - 50) / 50))
    button(page, "Confirm").tap()


class Finger:
    def __init__(self, page):
        self._session = page.context.new_cdp_session(page)

    def _send(self, kind, *points):
        touches = [{"x": x, "y": y} for x, y in points]
        self._session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def down(self, point):
        self._send("touchStart", point)

    def move(self, point):
        self._send("touchMove", point)

    def up(self):
        self._send("touchEnd")

    def cancel(self):
        self._send("touchCancel")
