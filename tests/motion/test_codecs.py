"""Six frames worked out from the published layouts, against the driver and the emulator alike."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limen.hardware.moog.codecs import Command, Malformed, State
from limen.hardware.moog.emulator.wire import CurrentWire, LegacyWire, Report, SerialWire
from tests.motion.bench import INTERFACES, moog

LEGACY_START = bytes.fromhex("000000AF 00000000 00000000 BE6A161E" + "00000000" * 4)
LEGACY_POSITION = bytes.fromhex(
    "00000082 3C23D70A BCA3D70A BE6A161E 3CF5C28F 3D23D70A BD4CCCCD 00000000"
)
LEGACY_REPLY = bytes.fromhex(
    "00000000 00000060 00000023 3C23D70A BCA3D70A BE6A161E 3CF5C28F 3D23D70A BD4CCCCD 00000000"
)
SERIAL_ENGAGE = bytes.fromhex("FF B4 4C FF3F FF3F 4871 FF3F FF3F FF3F 2900")
CURRENT_ENGAGE = bytes.fromhex(
    "00000024 00000001 00000000 00000064 00000001 03E80040" + "00000000" * 5 + "BE6147AE 00000000"
)
CURRENT_REPLY = bytes.fromhex(
    "00000034 00001234 00000000 000000C8 03E80053 00000000 00000000 00000000 00000000 00000001"
    "3C23D70A BCA3D70A 3D23D70A 3CF5C28F BD4CCCCD BE6147AE 00000000"
)
CODECS = {name: moog(name).codec() for name in INTERFACES}


def pose(heave):
    return [0.03, -0.05, heave, 0.01, -0.02, 0.04]


def engage_frame(settings):
    codec = settings.codec()
    return codec.encode(Command.ENGAGE, codec.start_pose().tolist(), 1)


def serial_reply(faults=(0x80, 0), counts=(0x3FFF,) * 6, status=0x13):
    return struct.pack("<5B6HBH", 0xFF, *faults, 0x80, 0, *counts, status, 1)


def test_the_driver_writes_the_worked_commands():
    assert engage_frame(moog(neutral_height_m=0.2286)) == LEGACY_START
    assert CODECS["legacy"].encode(Command.HOLD, pose(-0.2286), 1) == LEGACY_POSITION
    assert engage_frame(moog("serial", base_id=41)) == SERIAL_ENGAGE
    assert engage_frame(moog("current")) == CURRENT_ENGAGE


def test_the_driver_reads_the_worked_replies():
    for name, frame, heave in (
        ("legacy", LEGACY_REPLY, -0.2286),
        ("current", CURRENT_REPLY, -0.22),
    ):
        reply = CODECS[name].decode(frame)
        assert (reply.state, reply.faults, reply.in_dof_mode) == (State.ENGAGED, (), True)
        assert reply.feedback == pytest.approx(pose(heave))


def test_the_emulator_reads_the_worked_commands():
    serial = SerialWire(41, 0.762 / 32767, 0.4572 / 32767, 1e-5)
    for wire, frame, name, expected in (
        (LegacyWire(), LEGACY_START, "start", [0, 0, -0.2286, 0, 0, 0]),
        (LegacyWire(), LEGACY_POSITION, "position", pose(-0.2286)),
        (serial, SERIAL_ENGAGE, "start", [0, 0, -0.052561, 0, 0, 0]),
        (CurrentWire(), CURRENT_ENGAGE, "start", [0, 0, -0.22, 0, 0, 0]),
    ):
        request = wire.read(frame)
        assert (request.name, request.pose) == (name, pytest.approx(expected, abs=1e-6))
    assert serial.read(SERIAL_ENGAGE[:2] + b"\x4d" + SERIAL_ENGAGE[3:]) is None


def test_the_emulator_writes_the_worked_replies():
    def report(heave):
        return Report("engaged", frozenset(), True, False, False, pose(heave), None, 4660, 1000)

    assert LegacyWire().write(report(-0.2286)) == LEGACY_REPLY
    assert CurrentWire().write(report(-0.22)) == CURRENT_REPLY


def test_the_serial_opening_frame_has_its_known_checksum():
    frame = moog("serial", base_id=41).codec().encode(Command.HOLD, [0] * 6, 1, in_length_mode=True)
    assert frame == bytes.fromhex("FF 82 43" + "0004" * 6 + "2900")


def test_reversed_axes_and_heave_zero_apply_both_ways():
    settings = moog(reversed_axes=["yaw", "lateral"], heave_zero="neutral", neutral_height_m=0.2286)
    codec = settings.codec()
    assert engage_frame(settings) == b"\0\0\0\xaf" + bytes(28)  # not even a negative zero
    sent = codec.encode(Command.HOLD, pose(-0.3), 1)
    assert LegacyWire().read(sent).pose == pytest.approx([0.03, 0.05, -0.0714, 0.01, -0.02, -0.04])
    assert codec.decode(LEGACY_REPLY[:12] + sent[4:]).feedback == pytest.approx(pose(-0.3))


def test_state_8_is_parking_on_serial_and_a_fault_on_udp():
    assert CODECS["serial"].decode(serial_reply(status=0x18)).state is State.PARKING
    assert CODECS["legacy"].decode(bytes(11) + b"\x28" + bytes(28)).state is State.FAULT


def test_bits_that_a_healthy_base_may_set_are_no_fault():
    assert not CODECS["legacy"].decode(LEGACY_REPLY[:7] + b"\xe0" + LEGACY_REPLY[8:]).faults
    for faults in ((0x80, 0), (0, 0x80)):
        assert not CODECS["serial"].decode(serial_reply(faults)).faults
    assert CODECS["serial"].decode(serial_reply((0x20, 0x88))).faults == (
        "communication",
        "motor thermal",
    )


def test_any_bit_of_the_current_fault_words_is_a_fault():
    for bit in range(96):
        frame = CURRENT_REPLY[:24] + (1 << bit).to_bytes(12) + CURRENT_REPLY[36:]
        assert len(CODECS["current"].decode(frame).faults) == 1


@given(st.lists(st.integers(1, 30), min_size=1))
def test_serial_replies_are_found_however_the_bytes_arrive(sizes):
    replies = [serial_reply(counts=(0x3FFF, 0xFF, n, 0xFFFF, 1, 0x01FF)) for n in range(4)]
    waiting, stream, found = b"\xff\x3f" + b"".join(replies), bytearray(), []
    for size in [*sizes, len(waiting)]:
        stream += waiting[:size]
        waiting = waiting[size:]
        found += CODECS["serial"].take_frames(stream)
    assert found[-4:] == replies
    assert b"".join(found[:-4]) == b"\xff\x3f"


@given(st.data())
def test_a_damaged_reply_is_read_or_called_malformed(data):
    for name, good in zip(INTERFACES, (LEGACY_REPLY, CURRENT_REPLY, serial_reply()), strict=True):
        at, noise = data.draw(st.integers(0, len(good))), data.draw(st.binary(max_size=6))
        for frame in (good[:at] + noise + good[at + len(noise) :], good[:at] + noise):
            try:
                reply = CODECS[name].decode(frame)
            except Malformed:
                continue
            assert all(abs(value) < float("inf") for value in reply.feedback or ())


def test_feedback_that_is_not_a_number_is_malformed():
    with pytest.raises(Malformed):
        CODECS["legacy"].decode(LEGACY_REPLY[:12] + b"\x7f\xc0\0\0" + LEGACY_REPLY[16:])
