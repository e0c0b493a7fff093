"""A claim follows its base, and not the number of a port, which changes and passes to others."""

import os
import pty
from contextlib import ExitStack, closing

import pytest

from limen.core.errors import DeviceFault
from limen.hardware.moog.emulator.base import Behaviour
from limen.hardware.moog.emulator.server import Emulator
from tests.motion.bench import moog


def flag_of(device, **keys):
    """Only named; no port is opened."""
    return moog("serial", device=str(device), **keys).job().claim.left_up_path


def test_a_real_base_keeps_its_claim_under_any_name_of_its_port(tmp_path):
    alias = tmp_path / "base"
    alias.symlink_to("/dev/ttyUSB0")
    names = [alias, "/dev/ttyUSB0", "/dev/ttyUSB1", "/dev/serial/by-id/usb-FTDI"]
    names += ["COM3", "com4", r"\\.\COM12"]
    assert len({flag_of(name) for name in names}) == 1
    others = flag_of(alias, base_id=41), flag_of(tmp_path / "moog.pty")
    assert flag_of(alias) not in others


def test_a_terminal_that_a_session_once_had_is_free_for_another_base(lab):
    lab.emulate("serial")
    earlier = lab.folder / "earlier.pty"
    earlier.symlink_to(lab.settings.address)
    with moog("serial", device=str(earlier)).job().claim.session_lock():
        earlier.unlink()
        with closing(lab.settings.connect()) as drive:
            assert drive.snapshot.state == "parked"


def test_a_base_that_comes_back_on_another_terminal_is_still_taken(lab):
    lab.write_rig("serial")
    with ExitStack() as stack:
        with Emulator(lab.settings, Behaviour()):
            first = lab.settings.address
            stack.callback(os.close, os.open(first, os.O_RDWR | os.O_NOCTTY))  # keeps the number
            stack.enter_context(lab.settings.job().claim.session_lock())
        stack.enter_context(Emulator(lab.settings, Behaviour()))
        assert lab.settings.address != first
        with pytest.raises(DeviceFault, match="Another limen"):
            lab.settings.connect().close()


def test_a_base_left_up_is_parked_first_when_it_comes_back_on_another_terminal(lab):
    lab.write_rig("serial")
    link, descriptors = lab.folder / "moog.pty", pty.openpty()
    with ExitStack() as stack:
        for descriptor in descriptors:
            stack.callback(os.close, descriptor)
        link.symlink_to(os.ttyname(descriptors[1]))
        lab.settings.job().claim.left_up_path.touch()
        lab.emulate("serial")
    lab.settings.connect().close()
    assert lab.frames[0].command == "park"
