"""The tablet's page in real Chromium."""

import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from limen.core import events
from limen.core.controls import Command
from limen.core.trial import Response
from limen.web.link import AWAY_AFTER_S
from tests.web.browser import PORTRAIT, Finger, answer, button, slider, spot
from tests.web.sessions import eventually

SLOW = {"stimulus.frequency_hz": 0.1, "selector.start": 1, "selector.max": 1}  # 10 s a motion


@pytest.fixture
def begun(live, open_page):
    def begin(overrides=(), **page_options):
        session = live(overrides)
        page = open_page(session.urls["tablet"], **page_options)
        button(page, "Start").click()
        return session, page

    return begin


class Wire:
    """Stands between the page and limen, to watch, repeat or lose what passes."""

    def __init__(self):
        self.received, self.sent = [], []
        self.loses = lambda message: False

    def attach(self, page):
        page.route_web_socket("**/socket*", self._connect)

    def _connect(self, near):
        self.near, self.far = near, near.connect_to_server()
        far = self.far
        near.on_message(lambda text: self._pass(text, self.sent, far))
        far.on_message(lambda text: self._pass(text, self.received, near))

    def _pass(self, text, log, onward):
        message = json.loads(text) if text.startswith("{") else {"type": "pong"}
        log.append(message)
        if not self.loses(message):
            onward.send(text)

    def answers(self):
        return [message for message in self.sent if message["type"] == "answer"]

    def cut(self):
        self.far.close()
        self.near.close()


def is_moving(session):
    return session.presenter.status()["state"] == "moving"


def test_nothing_is_chosen_until_touched_and_all_can_change_until_confirm(begun):
    session, page = begun(viewport=PORTRAIT)
    for attempt in (1, 2):
        session.prompt(attempt)
        expect(page.get_by_role("slider")).to_have_count(2)
        expect(page.locator("[aria-valuenow], .thumb:visible")).to_have_count(0)
        expect(button(page, "Confirm")).to_be_disabled()
        page.keyboard.press("Enter")
        page.touchscreen.tap(*spot(page, "Left", 0.9))
        expect(slider(page, "Left")).to_have_attribute("aria-valuenow", "95")
        finger = Finger(page)
        finger.down(spot(page, "Right", 0.2))
        finger.move(spot(page, "Right", 0.5))
        finger.move(spot(page, "Right", 1.06 if attempt == 1 else -0.06))
        finger.up()
        expect(page.locator("[aria-valuenow]")).to_have_count(1)
        button(page, "Confirm").tap()
    assert session.outcomes(2) == [(1, 100), (1, 50)]


def test_mouse_and_keys(begun):
    session, page = begun({"resolution": 5}, touch=False)
    page.mouse.click(*spot(page, "Left", 0.61))
    page.mouse.move(*spot(page, "Left", 0.1))  # with the button up
    button(page, "Confirm").click()
    for attempt, keys in enumerate(
        ("ArrowRight Enter 8 5 ArrowUp", "ArrowLeft End ArrowRight Home PageUp", "Tab"), 2
    ):
        session.prompt(attempt)
        expect(slider(page, "Left")).to_be_visible()
        if keys == "Tab":
            slider(page, "Left").focus()
            keys = "Tab ArrowDown ArrowDown"
        for key in (*keys.split(), "Enter"):
            page.keyboard.press(key)
    assert session.outcomes(4) == [(-1, 80), (1, 90), (1, 60), (1, 95)]


def test_a_key_or_finger_that_was_down_before_the_prompt_does_not_count(live, open_page):
    session = live()
    page = open_page(session.urls["tablet"])
    expect(button(page, "Start")).to_be_visible()
    page.keyboard.down("ArrowLeft")
    page.keyboard.down("End")
    session.controls.send(Command("resume", "test"))
    where = spot(page, "Left", 0.5)
    page.keyboard.down("ArrowLeft")  # each now repeats
    page.keyboard.down("End")
    expect(page.locator(".chosen")).to_have_count(0)

    finger = Finger(page)
    finger.down(where)
    session.controls.send(Command("answer", "test", attempt=1, answer=Response(1, 60, "x")))
    expect(page.locator(".chosen")).to_have_count(0)
    expect(slider(page, "Left")).to_be_visible()
    finger.move(spot(page, "Left", 0.8))
    finger.up()
    expect(page.locator(".chosen")).to_have_count(0)


def test_a_cancelled_drag_keeps_the_last_place_touched(begun):
    session, page = begun()
    finger = Finger(page)
    finger.down(spot(page, "Right", 0.3))
    finger.move(spot(page, "Right", 0.8))
    expect(slider(page, "Right")).to_have_attribute("aria-valuenow", "90")
    finger.cancel()
    button(page, "Confirm").tap()
    assert session.outcomes(1) == [(1, 90)]


@pytest.mark.parametrize(("confidence", "expected"), [("ratings", 4), ("none", None)])
def test_other_scales_labels_and_a_miss(begun, confidence, expected):
    labels = {"wording.answers": ["<b>Up</b>", "Down"], "wording.missed": "Verpasst"}
    session, page = begun({"confidence": confidence, "ratings": 5} | labels)
    page.touchscreen.tap(*spot(page, "<b>Up</b>", 0.7))
    assert page.locator("b").count() == 0
    button(page, "Confirm").tap()
    session.prompt(2)
    button(page, "Verpasst").tap()
    assert session.outcomes(2) == [(-1, expected), "missed"]


def test_feedback_and_breaks(begun):
    rests = {"breaks.every_trials": 1, "breaks.duration_s": 600}
    session, page = begun({"practice.trials": 1, "timing.feedback_s": 600} | rests)
    session.prompt(1)
    answer(page, "Left" if session.of(events.Presented)[0].trial.side < 0 else "Right", 70)
    expect(page.get_by_text("Correct", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    button(page, "Continue").tap()
    expect(page.get_by_text("The practice is over")).to_be_visible()
    button(page, "Start").tap()
    answer(page, "Left", 70)
    expect(page.get_by_text("Time for a break")).to_be_visible()
    expect(button(page, "Start")).to_be_disabled()


def test_a_double_confirm_a_repeat_and_a_stale_answer_count_once(begun):
    wire = Wire()
    session, page = begun(before=wire.attach)
    page.touchscreen.tap(*spot(page, "Left", 0.5))
    button(page, "Confirm").evaluate("confirm => { confirm.click(); confirm.click(); }")
    session.prompt(2, page)
    (first,) = wire.answers()
    for stale in (first, first | {"choice": 1}, first | {"attempt": 3, "id": 99}):
        wire.far.send(json.dumps(stale))
    eventually(lambda: {"type": "ack", "id": 99, "is_taken": False} in wire.received, page)
    answer(page, "Right", 60)
    session.prompt(3, page)
    assert session.outcomes(2) == [(-1, 75), (1, 60)]


@pytest.mark.parametrize("lost", [{"answer"}, {"ack", "view"}])
def test_an_answer_survives_a_dropped_socket(begun, lost):
    wire = Wire()
    session, page = begun(before=wire.attach)
    page.touchscreen.tap(*spot(page, "Left", 0.4))
    wire.loses = lambda message: message["type"] in lost
    button(page, "Confirm").tap()
    eventually(lambda: wire.answers() and ("answer" in lost or session.of(events.Finished)), page)
    eventually(lambda: "answer" in lost or wire.received[-1]["type"] == "ping", page)
    wire.cut()
    wire.loses = lambda message: False
    eventually(lambda: len(wire.answers()) == 2, page)
    answer(page, "Right", 100)
    assert session.outcomes(2, page) == [(-1, 70), (1, 100)]


def test_nothing_moves_while_the_network_is_silent(live, open_page, monkeypatch):
    session, wire = live(), Wire()
    page = open_page(session.urls["tablet"], before=wire.attach)
    expect(button(page, "Start")).to_be_visible()
    wire.loses = lambda message: True
    monkeypatch.setattr("limen.web.link.AWAY_AFTER_S", AWAY_AFTER_S)
    eventually(lambda: "not connected" in session.status.message, page)
    button(page, "Start").tap()
    expect(page.get_by_text("No connection")).to_be_visible()
    assert not session.of(events.Presented)
    wire.loses = lambda message: False
    session.prompt(1, page)
    expect(page.get_by_text("No connection")).to_be_hidden()


def test_a_reload_restores_the_prompt_and_its_clock(begun):
    session, page = begun()
    page.touchscreen.tap(*spot(page, "Left", 0.4))
    page.wait_for_timeout(300)
    page.reload()
    expect(button(page, "Confirm")).to_be_disabled()
    page.touchscreen.tap(*spot(page, "Right", 0.6))
    page.wait_for_timeout(100)
    button(page, "Confirm").tap()
    assert session.outcomes(1) == [(1, 80)]
    response = session.of(events.Finished)[0].response
    assert 0.29 < response.response_time_s < response.confidence_time_s - 0.09


def test_a_second_tablet_takes_over_only_when_asked_and_the_first_is_gone(begun, open_page):
    session, first = begun()
    second = open_page(session.urls["tablet"])
    expect(second.get_by_text("Another tablet is in use")).to_be_visible()
    answer(first, "Left", 55)
    session.prompt(2)
    first.close()
    eventually(session.pages.tablet.hold_reason)
    expect(second.get_by_role("slider")).to_have_count(0)
    button(second, "Try again").tap()
    answer(second, "Right", 65)
    assert session.outcomes(2) == [(-1, 55), (1, 65)]


def test_the_screen_is_black_in_motion_and_a_held_finger_brakes(begun):
    session, page = begun(SLOW)
    eventually(lambda: is_moving(session))
    assert Image.open(io.BytesIO(page.screenshot())).convert("RGB").getbbox() is None
    Finger(page).down((300, 300))
    assert session.outcomes(1) == ["interrupted"]
    session.reach("paused")
    assert session.of(events.Paused)[-1].source == "subject"
    assert not is_moving(session)


def test_a_tap_is_no_stop_but_a_hold_on_any_screen_is(begun):
    session, page = begun()
    expect(slider(page, "Left")).to_be_visible()
    page.touchscreen.tap(512, 150)
    page.wait_for_timeout(800)
    assert not session.of(events.Finished)
    finger = Finger(page)
    for stops in (1, 2):  # the prompt, then a message like the one shown while re-centring
        finger.down((512, 150))
        expect(page.get_by_text("Paused.")).to_be_visible()
        eventually(
            lambda n=stops: [e.source for e in session.of(events.Paused)].count("subject") == n
        )
        finger.up()


def test_the_page_is_told_nothing_that_differs_with_the_direction(begun):
    wire = Wire()
    session, page = begun(before=wire.attach)
    for attempt in range(1, 5):
        session.prompt(attempt, page)
        answer(page, "Left", 50)
    assert {each.trial.side for each in session.of(events.Presented)[:4]} == {-1, 1}
    views = [each for each in wire.received if each.get("kind") in ("dark", "prompt")]
    blanked = {json.dumps(view | {"number": 0, "attempt": 0}) for view in views}
    assert len(blanked) == 2
    assert {each["type"] for each in wire.received} == {"view", "ack", "ping"}


def test_a_locked_tablet_holds_a_real_session(live, open_page):
    session = live(dry_run=False)
    page = open_page(session.urls["tablet"])
    expect(button(page, "Start")).to_be_visible()
    page.evaluate("Object.defineProperty(document, 'visibilityState', {value: 'hidden'})")
    eventually(lambda: "not showing" in session.status.message)
