"""Who may reach each page, and what each may send."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from limen.core import events
from limen.core.controls import Command, Controls
from limen.core.devices import Prompt
from limen.core.trial import Scale
from limen.runner.spec import SessionSpec
from limen.web.link import MAX_MESSAGE_BYTES, MESSAGES_AT_ONCE
from limen.web.tablet import Tablet
from tests.web.sessions import eventually


def run(coroutine):
    with ThreadPoolExecutor() as other_thread:  # Playwright has this one's event loop
        return other_thread.submit(asyncio.run, asyncio.wait_for(coroutine, 60)).result()


def origin_of(url):
    return f"http://{urlsplit(url).netloc}"


def status_of(url, **headers):
    async def fetch():
        async with aiohttp.ClientSession() as client:
            try:
                if url.endswith("socket"):
                    await (await client.ws_connect(url, headers=headers)).close()
                    return 101
                return (await client.get(url, headers=headers)).status
            except aiohttp.WSServerHandshakeError as refusal:
                return refusal.status

    return run(fetch())


def converse(url, texts):
    """Send the texts, then read up to an acknowledgement of id 0. None if the link is closed."""

    async def talk():
        async with aiohttp.ClientSession() as client:
            socket = await client.ws_connect(f"{url}socket", origin=origin_of(url))
            for text in texts:
                await socket.send_str(text if isinstance(text, str) else json.dumps(text))
            async for message in socket:
                if message.type is aiohttp.WSMsgType.TEXT and message.json().get("id") == 0:
                    return message.json()
        return None

    return run(talk())


def test_each_page_needs_its_own_token_host_and_origin(live):
    urls = live().urls
    for name, other in (("tablet", "console"), ("console", "tablet")):
        url, origin = urls[name], origin_of(urls[name])
        assert urlsplit(url).hostname == "127.0.0.1"
        assert status_of(url) == status_of(url.rstrip("/")) == 200
        assert status_of(f"{url}socket", Origin=origin) == 101
        for wrong in ("/", "/ü/", urlsplit(urls[other]).path, urlsplit(url).path[:-2] + "/"):
            assert status_of(origin + wrong) == 403
            assert status_of(f"{origin}{wrong}socket", Origin=origin) == 403
        assert status_of(url, Host="other.invalid") == 403
        assert status_of(f"{url}socket") == 403
        assert status_of(f"{url}socket", Origin=origin_of(urls[other])) == 403
        assert status_of(f"{url}nothing.js") == 404


def test_a_wrong_token_in_the_browser_gets_a_remedy_and_no_page(live, open_page):
    session = live()
    page = open_page(origin_of(session.urls["tablet"]) + "/mistyped/")
    assert "Use the one that limen printed" in page.inner_text("body")
    assert page.get_by_role("button").count() == 0
    assert session.pages.tablet.hold_reason()


def test_the_tablet_can_stop_but_give_no_other_command(live):
    session = live(dry_run=False)
    url, probe = session.urls["tablet"], {"type": "ready", "view": -1, "id": 0}
    for name in ("engage", "resume", "pause", "void", "note", "end"):
        assert converse(url, [{"type": name, "id": 0}]) is None
    assert converse(url, [{"type": "blind", "is_on": False, "id": 0}]) is None
    assert converse(url, [{"type": "stop", "id": 0}])
    session.reach("paused")
    carry_on = ({"type": "continue", "view": view, "id": 1} for view in range(30))
    assert converse(url, [*carry_on, probe])
    session.controls.send(Command("note", "test"))
    eventually(lambda: session.of(events.Noted))
    assert session.of(events.Paused)[-1].source == "subject"
    assert all(each.source == "rig" for each in session.of(events.Continued))


def test_size_and_rate_are_bounded(live):
    url, probe = live().urls["tablet"], json.dumps({"type": "ready", "view": -1, "id": 0})
    assert converse(url, ["visible"] * 20 + [probe + " " * 1000])
    assert converse(url, [probe + " " * MAX_MESSAGE_BYTES]) is None
    with suppress(ConnectionError):  # closed before all was sent
        assert converse(url, ["visible"] * 20 * MESSAGES_AT_ONCE + [probe]) is None
    assert converse(url, [probe])


class QuietLink:
    def reply(self, message):
        pass


ANYTHING = st.one_of(
    st.none(), st.booleans(), st.integers(-2, 102), st.floats(), st.text(max_size=3)
)
GOOD = {"type": "answer", "id": 1, "attempt": 7, "choice": 1, "confidence": 75}
SPEC = SessionSpec.load("yaw-threshold", dry_run=True)


@given(st.dictionaries(st.sampled_from([*GOOD, "response_time_s", "x"]), ANYTHING, max_size=2))
def test_only_a_whole_answer_to_the_open_prompt_is_taken(changes):
    tablet, message = Tablet(SPEC, Controls()), GOOD | changes
    tablet.ask(Prompt(7, "", ("Left", "Right"), Scale("percent", 5), ("", "")))
    with suppress(ValidationError):
        tablet.receive(QuietLink(), json.dumps(message))
    if (taken := tablet.answer()) or not changes:
        assert message["attempt"] == 7 and taken.choice in (-1, 1)
        assert taken.confidence in range(50, 101, 5)
        assert taken.response_time_s is None or 0 <= taken.response_time_s <= 1e7


@pytest.mark.parametrize("host", ["0.0.0.0", "tablet.local"])
def test_the_rig_must_name_one_address_of_this_computer(limen_cli, tmp_path, host):
    rig = f"name: r\nplatform: {{driver: simulated}}\nresponder: {{driver: tablet, host: {host}}}"
    (tmp_path / "rig.yaml").write_text(rig)
    done = limen_cli("check", "yaw-threshold", "--rig", "rig.yaml", status=2)
    assert "own IPv4 address" in done.stderr
