"""No protocol that loads can produce a frame outside the limits."""

import json
import re
from contextlib import suppress

from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from limen.core.errors import Interrupted
from limen.experiments.protocol import load_protocol
from tests.motion.bench import Bench, assert_within_limits, moog
from tests.motion.helpers import motion, trial

AXES = ("yaw", "roll", "pitch", "ralp", "larp", "surge", "lateral", "vertical", "translation")


@st.composite
def rigs(draw):
    interface, keys = draw(
        st.sampled_from([("legacy", {}), ("serial", {}), ("current", {"rate_hz": 250})])
    )
    return moog(
        interface,
        **keys,
        neutral_height_m=draw(st.floats(0.15, 0.22)),
        head_offset_m=draw(
            st.tuples(st.floats(-0.3, 0.3), st.floats(-0.3, 0.3), st.floats(-1.2, 0))
        ),
        seat_faces=draw(st.sampled_from(["forward", "right", "backward", "left"])),
        reversed_axes=draw(st.sets(st.sampled_from(["surge", "lateral", "yaw"]))),
        limits={
            "velocity_deg_s": draw(st.floats(8, 40)),
            "acceleration_deg_s2": draw(st.floats(40, 400)),
            "tilt_deg": draw(st.floats(2, 21)),
            "velocity_m_s": draw(st.floats(0.1, 0.5)),
            "acceleration_m_s2": draw(st.floats(0.6, 4.9)),
        },
    )


@st.composite
def stimuli(draw):
    axis = draw(st.sampled_from([*AXES, "heading"]))
    keys = {
        "duration_s": draw(st.floats(0.2, 2.5)),
        "profile": draw(st.sampled_from(["sinusoidal", "gaussian"])),
        "sigmas": draw(st.floats(2, 6)),
        "vibration": draw(st.none() | st.fixed_dictionaries({"peak_m_s2": st.floats(0.01, 0.3)})),
    }
    if axis in ("translation", "heading"):
        keys |= {
            "azimuth_deg": draw(st.floats(-180, 180)),
            "elevation_deg": draw(st.floats(-90, 90)),
        }
    if axis == "heading":
        keys["peak_velocity_m_s"] = draw(st.floats(0.01, 0.15))
    return motion(axis, **keys).model_dump(mode="json", exclude_none=True)


def load_at_its_largest(path, rig, conditions):
    """Ask for far too much, and then for what the refusal says will just fit."""

    def load(largest):
        written = {
            name: {"stimulus": stimulus, "selector": {"kind": "constant", "max": largest[name]}}
            for name, stimulus in conditions.items()
        }
        text = json.dumps({"name": "any", "trials": 9, "conditions": written})
        path.write_text(re.sub(r"(?<![\d.])(\d+)e", r"\1.0e", text))
        protocol = load_protocol(path)
        return protocol, [
            f for f in rig.check_demands(protocol.demands()) if f.verdict == "failure"
        ]

    largest = dict.fromkeys(conditions, 90)
    for failure in load(largest)[1]:
        advice = re.search(r"selector.max to (\S+)", failure.remedy)
        assume(advice)
        largest[failure.message.split("'")[1]] = float(advice[1])
    protocol, failures = load(largest)
    assert not failures
    return protocol


@settings(max_examples=15, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(
    rig=rigs(),
    conditions=st.fixed_dictionaries({"a": stimuli(), "b": stimuli()}),
    turns=st.lists(
        st.tuples(
            st.sampled_from("ab"), st.sampled_from([1, -1, 0.6]), st.none() | st.floats(0, 3)
        ),
        min_size=3,
        max_size=5,
    ),
)
def test_no_frame_is_outside_the_limits(tmp_path, rig, conditions, turns):
    demands = load_at_its_largest(tmp_path / "protocol.yaml", rig, conditions).demands()
    bench = Bench(rig, lag_s=0.02)
    platform = bench.presenter(**{name: demand.stimulus for name, demand in demands.items()})
    platform.engage(bench)
    for attempt, (name, share, stop_s) in enumerate(turns, 1):
        request = trial(name, share * demands[name].largest, attempt)
        if stop_s is not None:  # in a re-centring, a stimulus or a return
            bench.at(bench.now_s() + stop_s, platform.request_stop)
        with suppress(Interrupted):  # but a refusal would fail the test
            if platform.needs_recentring(request):
                platform.recentre(bench)
            platform.present(request, bench.now_s(), bench)
            platform.settle(bench)
        platform.halt()
    platform.close()
    assert not bench.base.faults
    assert_within_limits(bench.frames, rig)
