import json
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest

from limen.hardware.moog.emulator.base import Behaviour
from limen.hardware.moog.emulator.server import Emulator
from tests.conftest import LIMEN
from tests.motion.bench import moog

# A loaded machine may stall any process for a while, so nothing here waits on a short time-out.
PATIENT = {"reply_timeout_s": 2, "heartbeat_s": 10}
QUICK = ("practice.trials=0", "timing.gap_s=0", "timing.cue_s=0")


def wait_for(condition, within_s=60):
    deadline_s = time.monotonic() + within_s
    while not condition():
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.005)


class Lab:
    """A rig file, its emulated base, and sessions of the real command against it."""

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.frames = []

    def write_rig(self, interface="legacy", **keys):
        if interface == "serial":
            link = {"device": str(self.folder / "moog.pty")}
        else:
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 0))
                link = {"port": probe.getsockname()[1]}
        self.settings = moog(interface, **(PATIENT | link | keys))
        section = self.settings.model_dump(mode="json", exclude_none=True)
        text = json.dumps({"name": "lab", "platform": section}).replace("1e-05", "0.00001")
        (self.folder / "rig.yaml").write_text(text)

    def emulate(self, interface="legacy", rise_s=0.2, timeout_s=10, **keys):
        self.write_rig(interface, **keys)
        behaviour = Behaviour(rise_s=rise_s, timeout_s=timeout_s)
        self.emulator = self._stack.enter_context(
            Emulator(self.settings, behaviour, self.frames.append)
        )
        return self.emulator

    def start(self, *arguments):
        """In a process group of its own, with its input left open."""
        with (self.folder / "stderr").open("a") as log:
            process = subprocess.Popen(
                [*LIMEN, *map(str, arguments)],
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                text=True,
                bufsize=1,
                start_new_session=True,
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def run_arguments(self, *overrides):
        sets = [part for each in (*QUICK, *overrides) for part in ("--set", each)]
        options = ("--rig", "rig.yaml", "--subject", "X", "--responder", "simulated")
        return ["run", "yaw-threshold", *options, *sets]

    def await_motion(self):
        """Returns once yaw is changing at over 2 deg/s."""
        least_step = 0.035 / self.settings.codec().rate_hz

        def is_moving():
            last = [frame for frame in self.frames[-2:] if frame.phase == "engaged"]
            return len(last) == 2 and abs(last[1].commanded[5] - last[0].commanded[5]) > least_step

        wait_for(is_moving)

    def commands(self, since=0):
        return {frame.command for frame in self.frames[since:]}

    @property
    def session(self):
        return next(self.folder.glob("data/*/*"))

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text()

    def events(self, kind):
        lines = (self.session / "journal.jsonl").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["kind"] == kind]


@pytest.fixture
def lab(tmp_path):
    with ExitStack() as stack:
        yield Lab(tmp_path, stack)
