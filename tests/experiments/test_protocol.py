import pytest

from limen.configs import bundled
from limen.core.document import validate
from limen.core.errors import InputError
from limen.experiments.protocol import Protocol, load_protocol
from limen.hardware.rig import load_rig

MINIMAL = """\
stimulus: {kind: motion, axis: yaw, profile: sinusoidal, frequency_hz: 1, unit: deg/s}
selector:
  kind: staircase
  start: 4
  max: 16
trials: 20
"""
TWO_CONDITIONS = (
    MINIMAL
    + """\
conditions:
  slow:
    stimulus: {frequency_hz: 0.5}
    selector: {max: 8}
    trials: 5
  fast:
"""
)


@pytest.fixture
def load(tmp_path):
    def load_text(text, **overrides):
        path = tmp_path / "mine.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_protocol(path, {k.replace("__", "."): v for k, v in overrides.items()})

    return load_text


@pytest.mark.parametrize("name", bundled("protocol"))
def test_bundled_protocol_loads_and_survives_the_journal(name):
    protocol = load_protocol(name)
    assert protocol.name == name
    dumped = protocol.model_dump(mode="json")
    assert validate(Protocol, dumped, "journal").model_dump(mode="json") == dumped


@pytest.mark.parametrize("name", bundled("rig"))
def test_bundled_rig_loads_and_survives_the_journal(name):
    rig = load_rig(name)
    dumped = rig.model_dump(mode="json")
    assert validate(type(rig), dumped, "journal").model_dump(mode="json") == dumped


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            MINIMAL.replace("trials", "trails"),
            "line 6: trails: unknown key; did you mean 'trials'?",
        ),
        (MINIMAL.replace("start", "strat"), "line 4: selector.strat: .* did you mean 'start'?"),
        (MINIMAL.replace("max", "Max"), "line 5: selector.Max: .* did you mean 'max'?"),
        (MINIMAL + "trials: 30\n", "line 7: trials: duplicate key, first given on line 6"),
        (MINIMAL.replace("20", "-3"), "line 6: trials: should be greater than or equal to 1"),
        (MINIMAL.replace("20", "true"), "line 6: trials: should be a valid integer"),
        (MINIMAL.replace("start: 4", "start: 0,5"), "line 4: selector.start: .* valid number"),
        (MINIMAL.replace("start: 4", "start: nan"), "line 4: selector.start: .* finite"),
        (MINIMAL.replace("start: 4", "start: 40"), "line 4: selector.start: 40 must lie between"),
        (MINIMAL.replace("  max: 16\n", ""), "line 2: selector.max: is missing"),
        (MINIMAL.replace("staircase", "stairs"), "line 3: selector.kind: .* mean 'staircase'?"),
        (MINIMAL.replace("  start", "\tstart"), "line 4: not valid YAML"),
        (MINIMAL + "resolution: 3\n", "line 7: resolution: must divide 50"),
        (MINIMAL + "name: ../up\n", "line 7: name: .* must be letters"),
        (MINIMAL + "timing:\n  gap_s: -1\n", "line 8: timing.gap_s"),
        (MINIMAL + "timing: 3\n", "line 7: timing: should be a section"),
        (MINIMAL + "timing: {period_s: 3}\n", "line 7: .* cannot keep a fixed schedule"),
        (MINIMAL + "observer: {sigam: 1}\n", "line 7: observer.sigam: .* did you mean 'sigma'?"),
        (MINIMAL + "fits: {models: [cds]}\n", "line 7: fits.models: .*'csd'"),
        (MINIMAL + "blocks:\n  - conditions: [mian]\n", "line 8: .* did you mean 'main'?"),
        (TWO_CONDITIONS.replace("max: 8", "mx: 8"), "line 10: conditions.slow.selector.mx"),
        ("", "expected lines of 'key: value'"),
        (MINIMAL.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_reported_with_its_line(load, text, expected):
    with pytest.raises(InputError, match=expected):
        load(text)


def test_yaml_guesses_do_not_change_a_value(load):
    protocol = load(MINIMAL.replace("20", "010") + "wording: {answers: [No, Yes]}\n")
    assert protocol.conditions["main"].trials == 10
    assert protocol.answers("main") == ("No", "Yes")
    assert load(MINIMAL, selector__min="1e-3").conditions["main"].selector.min == 0.001


def test_a_file_from_windows_reads_the_same(load):
    assert load(b"\xef\xbb\xbf" + MINIMAL.replace("\n", "\r\n").encode()) == load(MINIMAL)


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12)),
        "a: &a [*a]\n",
        "a: " + "[" * 5000,
        "#" * 300_000,
    ],
    ids=["alias bomb", "cycle", "nesting", "size"],
)
def test_an_oversized_file_is_refused(load, text):
    with pytest.raises(InputError, match="over "):
        load(text)


def test_conditions_inherit_what_they_do_not_state(load):
    slow, fast = load(TWO_CONDITIONS).conditions.values()
    assert (slow.stimulus.frequency_hz, slow.selector.max, slow.selector.start) == (0.5, 8, 4)
    assert (fast.stimulus.frequency_hz, fast.selector.max, fast.trials) == (1, 16, 20)


def test_an_override_reaches_every_condition_and_the_saved_copy(load):
    protocol = load(TWO_CONDITIONS, trials="7", selector__max=5, observer__sigma="3")
    for condition in protocol.conditions.values():
        assert (condition.trials, condition.selector.max, condition.observer.sigma) == (7, 5, 3)
    assert load(protocol.text).model_dump() == protocol.model_dump()


def test_changing_the_selector_kind_keeps_the_shared_keys(load):
    selector = load(MINIMAL, selector__kind="constant").conditions["main"].selector
    assert selector.stated_levels() == (16, 8, 4, 2, 1, 0.5, 0.25)


@pytest.mark.parametrize("name", ["yaw-threshold", "yaw-quick", "heading", "vestibular-battery"])
@pytest.mark.parametrize("kind", ["staircase", "constant", "random", "psi", "confidence-entropy"])
def test_a_new_kind_and_a_low_max_suit_every_motion_protocol(name, kind):
    protocol = load_protocol(name, {"selector.max": 1.5, "selector.kind": kind})
    for condition in protocol.conditions.values():
        assert condition.selector.kind == kind
        assert condition.selector.level_range()[1] <= 1.5
        keeps_rule = name == "yaw-quick" and kind in ("psi", "confidence-entropy")
        assert condition.stop.rules() == ({"interval_ratio"} if keeps_rule else set())


def test_a_low_max_changes_the_file_and_no_other_override():
    def selector(name, overrides):
        return next(iter(load_protocol(name, overrides).conditions.values())).selector

    assert selector("yaw-threshold", {"selector.max": 2}).start == 2
    assert selector("yaw-threshold", {"conditions.yaw.selector.max": 3}).start == 3
    assert selector("heading", {"selector.max": 3}).levels == (0.5, 1, 2)
    assert selector("grating-metad", {"selector.kind": "staircase"}).first_level() == 4
    with pytest.raises(InputError, match="3 must lie between"):
        selector("yaw-threshold", {"selector.start": 3, "selector.max": 2})
    with pytest.raises(InputError, match=r"selector\.max: should be a valid number"):
        selector("yaw-threshold", {"selector.max": "wide"})
    with pytest.raises(InputError, match=r"selector\.start: must be given"):
        selector("dots-weber", {"selector.start": None})


def test_a_bad_override_is_blamed_on_the_option(load):
    with pytest.raises(InputError, match=r"--set selector\.mx: unknown key; did you mean 'max'"):
        load(MINIMAL, selector__mx=3)
