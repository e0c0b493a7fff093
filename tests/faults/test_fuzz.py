"""Whatever a parser is given, only its value or a clear refusal comes out.

Replies on their own are in tests/motion/test_codecs.py, and answers in tests/web/test_access.py.
"""

import json
import math
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

import limen.configs
from limen.core.clock import RealClock
from limen.core.controls import Controls
from limen.core.devices import Prompt
from limen.core.errors import InputError
from limen.core.trial import Miss, Scale
from limen.experiments.plan import Plan
from limen.experiments.protocol import load_protocol
from limen.hardware.keyboard import parse_answer
from limen.hardware.moog import messages
from limen.hardware.rig import load_rig
from limen.runner.listeners import Listener
from limen.runner.record import Record
from limen.runner.spec import SessionSpec
from limen.store.journal import JOURNAL_NAME, Journal, read_journal
from limen.store.trial_table import trial_table
from limen.web.console import Console
from limen.web.tablet import Tablet
from tests.motion import bench as motion
from tests.runner.bench import Bench
from tests.web.test_access import QuietLink

CONFIGS = sorted(Path(limen.configs.__file__).parent.glob("*/*.yaml"))
ODD_VALUES = [
    *(None, True, 0, 1, -1, 2, 0.5, 1e-300, 1e300, 10**30, math.nan, math.inf),
    *("", "x", "²", "\0", "answered", "practice", [], [0], ["x"], {}, {"x": 1}),
]
PROMPT = Prompt(7, "", ("Left", "Right"), Scale("percent", 5), ("", ""))
chances = st.randoms(use_true_random=True)  # seeded by hypothesis, and even over a long file


def slots(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from slots(holder[key])


def spoil_a_value(document, chance):
    holder, key = chance.choice(list(slots(document)))
    if chance.random() < 0.1:
        del holder[key]
    else:
        holder[key] = chance.choice(ODD_VALUES)
    return document


def spoil_bytes(content, chance):
    at, noise = chance.randrange(len(content)), chance.randbytes(chance.randrange(3))
    noise = chance.choice([noise, bytes(chance.choices(b'0189-.:,"[]{}&*!|\n\t ', k=2))])
    return content[:at] + noise + content[at + chance.randrange(3) :]


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("whole"), {"practice.trials": 1, "trials": 4})
    bench.on(bench.finished(2), "void").on(bench.moving(4), "stop")
    bench.on(bench.in_state("paused"), "end").run().run(resume=True)
    return (bench.folder / JOURNAL_NAME).read_bytes().splitlines(keepends=True)


def open_whole(lines, folder):
    """As `limen fit` and `limen resume` do. The table and the plan must agree on what counts."""
    (path := folder / JOURNAL_NAME).write_bytes(b"".join(lines))
    events = read_journal(path)
    answered = trial_table(events).query("status == 'answered'")
    assert answered.response.isin([-1, 1]).all() and answered.response.notna().all()
    assert answered.stimulus.map(math.isfinite).all()
    spec = SessionSpec.from_journal(events[0])
    plan = Plan(spec.protocol, spec.seed)
    record = Record(Journal(path, None, events), plan, RealClock(), Listener())
    assert plan.progress()[0] == len(answered)
    assert math.isfinite(record.session_time_s())
    if plan.stage:
        assert math.isfinite(plan.propose(0).stimulus)


@settings(max_examples=400)
@given(chances, st.sampled_from(["value", "value", "bytes", "copy", "move", "drop", "cut"]))
def test_a_damaged_journal(lines, tmp_path_factory, chance, damage):
    lines, at = lines.copy(), chance.randrange(len(lines))
    if damage == "value":
        lines[at] = json.dumps(spoil_a_value(json.loads(lines[at]), chance)).encode() + b"\n"
        lines = lines[: chance.choice([at + 2, None])]
    elif damage == "bytes":
        lines[at] = spoil_bytes(lines[at], chance)
    elif damage == "cut":
        del lines[at : at + chance.randrange(6)]
    else:
        line = lines[at] if damage == "copy" else lines.pop(at)
        lines.insert(chance.randrange(len(lines)), b"" if damage == "drop" else line)
    with suppress(InputError):
        open_whole(lines, tmp_path_factory.getbasetemp())


@pytest.mark.parametrize("kind", [b"started", b"presented", b"finished", b"voided"])
def test_a_doubled_line_is_refused_and_never_counted_twice(lines, tmp_path, kind):
    open_whole(lines, tmp_path)
    at = next(at for at, line in enumerate(lines) if b'"kind":"%s"' % kind in line)
    with pytest.raises(InputError, match=f"line {at + 2}: the journal is damaged"):
        open_whole(lines[: at + 1] + lines[at:], tmp_path)


@settings(max_examples=300)
@given(chances, st.booleans())
def test_a_damaged_protocol_or_rig(tmp_path_factory, chance, by_value):
    source, path = chance.choice(CONFIGS), tmp_path_factory.getbasetemp() / "damaged.yaml"
    if by_value:
        document = yaml.load(source.read_bytes(), yaml.CSafeLoader)
        path.write_text(yaml.safe_dump(spoil_a_value(document, chance)))
    else:
        path.write_bytes(spoil_bytes(source.read_bytes(), chance))
    with suppress(InputError):
        (load_rig if source.parent.name == "rigs" else load_protocol)(path)


@settings(max_examples=300)
@given(st.text("lrLR12 57,.%0\t-٧²e") | st.text())
def test_any_typed_line(line):
    with suppress(InputError):
        answer = parse_answer(line, PROMPT)
        assert isinstance(answer, Miss) or answer.confidence in range(50, 101, 5)


SPEC = SessionSpec.load("yaw-threshold", dry_run=True)
MESSAGES = [
    {"type": "answer", "attempt": 7, "choice": 1, "confidence": 75, "response_time_s": 1},
    {"type": "missed", "attempt": 7},
    {"type": "continue", "view": 1},
    {"type": "stop"},
    {"type": "void", "text": "sneezed", "attempt": 6},
    {"type": "blind", "is_on": True},
]


@settings(max_examples=300)
@given(chances, st.sampled_from([Tablet, Console]))
def test_a_damaged_message_from_a_page(chance, kind):
    message, page = {"id": 1} | chance.choice(MESSAGES), kind(SPEC, controls := Controls())
    if kind is Tablet:
        page.ask(PROMPT)
    by_bytes = spoil_bytes(json.dumps(message).encode(), chance).decode(errors="replace")
    for text in (by_bytes, json.dumps(spoil_a_value(message, chance)), "[" * 16_000):
        with suppress(ValidationError):  # which closes the link
            page.receive(QuietLink(), text)
    while command := controls.take():
        assert command.name in ("answer", "stop", "void", "note")


@pytest.mark.parametrize("interface", motion.INTERFACES)
@settings(max_examples=12)
@given(chances)
def test_damaged_replies_never_make_the_pilot_break_a_limit(interface, chance):
    keys = {"rate_hz": 60} if interface == "current" else {}
    bench = motion.Bench(motion.moog(interface, **keys), rise_s=0.1, lag_s=0.01)
    bench.engage(bench)
    bench.tamper = lambda reply: spoil_bytes(reply, chance) if chance.random() < 0.3 else reply
    for number in range(2, 5):
        bench.run(0.6)
        bench.pilot.obey(messages.Engage(number, False))
    motion.assert_within_limits(bench.frames, bench.settings)
