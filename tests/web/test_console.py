"""The operator's console in real Chromium."""

import random

import pytest
from playwright.sync_api import expect

from limen.core import events
from tests.web.browser import PORTRAIT, answer, button
from tests.web.sessions import eventually

FIT = {"condition": "yaw", "model": "probit", "parameter": "sigma", "n_trials": 12, "note": ""}
FIT |= {"estimate": 1.2345, "lower": 0.75, "upper": None}


@pytest.fixture
def both(live, open_page):
    def opened(*arguments, before=lambda page: None, **options):
        session = live(*arguments, **options)
        console = open_page(session.urls["console"], touch=False, before=before)
        return session, console, open_page(session.urls["tablet"])

    return opened


def test_a_spoken_answer_a_note_a_void_a_pause_and_the_end(both):
    session, console, tablet = both()
    button(console, "Start").click()
    session.prompt(1)
    confidence = console.get_by_label("Confidence", exact=True)
    confidence.fill("40")
    button(console, "Right").click()  # off the scale, so not sent
    confidence.fill("85")
    button(console, "Left").click()
    assert session.outcomes(1) == [(-1, 85)]
    assert session.of(events.Finished)[0].response.responder == "operator"
    expect(console.get_by_text("1 of 20 trials")).to_be_visible()

    markup = "<img src=x onerror=alert(1)><b>=1+1</b> ü"
    console.get_by_label("Note").fill(markup)
    button(console, "Add note").click()
    expect(console.get_by_text(markup, exact=True)).to_be_visible()
    assert console.locator("#log img, #log b").count() == 0
    assert session.of(events.Noted)[0].text == markup

    button(console, "Void last trial").click()
    console.get_by_label("Reason").fill("dozed")
    button(console, "Void trial").click()
    (voided,) = eventually(lambda: session.of(events.Voided))
    assert (voided.attempt, voided.reason, voided.source) == (1, "dozed", "console")

    session.prompt(2)
    button(console, "Pause").click()
    expect(console.get_by_text("Pausing once this trial is answered")).to_be_visible()
    answer(tablet, "Right", 60)
    expect(tablet.get_by_text("Paused.")).to_be_visible()
    expect(button(tablet, "Continue")).to_be_hidden()  # there is an operator to decide
    console.reload()
    expect(console.get_by_text(markup, exact=True)).to_have_count(1)
    button(console, "Resume").click()
    session.prompt(3)
    button(console, "End…").click()
    button(console, "End session").click()
    expect(tablet.get_by_text("That is all")).to_be_visible()


def test_the_platform_is_seen_to_move_and_the_stop_is_always_at_hand(both):
    session, console, _ = both({"stimulus.frequency_hz": 0.1, "selector.max": 1})
    button(console, "Start").click()
    expect(console.locator("#rig-state")).to_have_text("moving")
    expect(console.locator("#readings div", has_text="yaw")).not_to_contain_text("0.00°")
    console.get_by_label("Note").press("Escape")
    assert session.outcomes(1) == ["interrupted"]
    button(console, "Resume").click()
    expect(console.locator("#rig-state")).to_have_text("moving")
    console.set_viewport_size(PORTRAIT | {"height": 500})
    button(console, "End…").click()
    console.evaluate("scrollTo(0, 10000)")
    expect(button(console, "Stop")).to_be_in_viewport(ratio=1)
    button(console, "Stop").click()
    assert session.outcomes(2) == ["interrupted"] * 2


def test_nothing_moves_without_the_tablet_or_the_console_that_engaged(live, open_page):
    session = live(dry_run=False, needs_engage=True)
    console = open_page(session.urls["console"], touch=False)
    expect(console.get_by_alt_text("QR code")).to_be_visible()
    button(console, "Engage").click()
    session.reach("waiting")
    assert not session.of(events.Engaged)
    tablet = open_page(console.get_by_role("link").get_attribute("href"))
    button(tablet, "Start").tap()
    session.prompt(1)
    console.close()
    eventually(session.pages.console.hold_reason)
    answer(tablet, "Left", 90)
    session.reach("waiting")
    assert "console" in session.status.message
    assert len(session.of(events.Presented)) == 1
    open_page(session.urls["console"])
    session.prompt(2)


def test_blinded_results_stay_on_the_server_until_asked_for(both):
    frames = []

    def listen(page):
        page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))

    session, console, tablet = both({"fits.blind": True}, before=listen)
    button(tablet, "Start").tap()
    session.audience.on_fits([FIT])
    answer(tablet, "Left", 77)
    expect(console.get_by_text("1 of 20 trials")).to_be_visible()
    assert frames and not any("1.2345" in frame or '"choice"' in frame for frame in frames)
    button(console, "Show results").click()
    expect(button(console, "σ 1.23 0.75 to …")).to_be_visible()
    assert any("1.2345" in frame for frame in frames)
    assert "shown" in eventually(lambda: session.of(events.Noted))[0].text
    button(console, "Hide results").click()
    expect(console.get_by_text("Results are hidden")).to_be_visible()
    expect(console.locator("#estimates")).to_be_empty()


def test_every_axis_has_two_ticks_to_read_its_scale_from(both):
    _, console, _ = both()
    chance = random.Random(1)
    cases = [([-4, 4], False, 4.4), ([2.3, 8.4], True, 4)]
    for _ in range(500):
        low, size = 10 ** chance.uniform(-3, 2), 10 ** chance.uniform(-1, 2)
        most = chance.uniform(2, 12)
        cases += [([-low, low * size], False, most), ([low, low * (1 + size)], True, most)]
    script = """async cases => {
        const { axisAround, ticksOf } = await import(
            new URL("chart.js", document.querySelector("script[src]").src));
        return cases.map(([ends, log, most]) => ticksOf(axisAround(ends, "", { log }), most));
    }"""
    ticks = console.evaluate(script, cases)
    assert ticks[0] == [-4, -2, 0, 2, 4]
    assert min(map(len, ticks)) >= 2
