"""One whole session: the real commands, a cable between them, and an operator who persists."""

import os
import subprocess
from contextlib import closing

from benchmarks.fault_campaign.cable import Cable
from tests.motion.conftest import QUICK, Lab
from tests.web.sessions import RunningCommand, eventually

# Half a second of yaw, at close to the rig's limit of acceleration.
BRISK = ("stimulus.frequency_hz=2", "selector.start=10", "selector.max=10")
FEW_FITS = ("fits.models=[probit]",)
QUICK_BASE = ("--rise-s=0.1", "--lag-s=0.02")
DEFAULT_PATIENCE = {"reply_timeout_s": 0.25, "heartbeat_s": 2}
RIGS = {"legacy": {}, "current": {"rate_hz": 100}, "serial": {"neutral_height_m": 0.1}}


class Scene:
    def __init__(self, folder, stack, interface, trials, seed, subject, wall_clock):
        self.interface, self.trials = interface, trials
        self.subject, self.wall_clock, self._stack = subject, wall_clock, stack
        self.lab, self._far = Lab(folder, stack), Lab(folder / "base", stack)
        self._far.folder.mkdir()
        self.lab.write_rig(interface, **DEFAULT_PATIENCE, **RIGS[interface])
        self._far.write_rig(interface, **RIGS[interface])
        self.cable = stack.enter_context(closing(Cable(self.lab.settings, self._far.settings)))
        self.logs, self.runs, self.torn_answers = [], [], []
        self.on_cue = lambda cue: None
        self.start_emulator()
        options = "--rig=rig.yaml", "--subject=X", "--responder=tablet", f"--seed={seed}"
        settings = [f"--set={each}" for each in (*QUICK, *BRISK, *FEW_FITS, f"trials={trials}")]
        self._first_arguments = "run", "yaw-threshold", *options, *settings
        self._start_runner()

    def start_emulator(self):
        self.logs.append(self._far.folder / f"frames-{len(self.logs)}.csv")
        arguments = "emulate", "rig.yaml", *QUICK_BASE, f"--log={self.logs[-1]}"
        emulator = self._stack.enter_context(RunningCommand(*arguments, cwd=self._far.folder))
        eventually(lambda: any(line.startswith("Emulating") for line in emulator.lines))
        self.emulator, self.cable.is_plugged["base"] = emulator, True

    @property
    def runner(self):
        return self.runs[-1]

    def _start_runner(self):
        has_begun = any(self.lab.folder.glob("data/*/*/journal.jsonl"))
        arguments = ("resume", self.lab.session) if has_begun else self._first_arguments
        options = {"env": os.environ | self.wall_clock.environment, "start_new_session": True}
        runner = RunningCommand(*arguments, cwd=self.lab.folder, stdin=subprocess.PIPE, **options)
        self.runs.append(self._stack.enter_context(runner))
        self._lines_read, self._url = 0, None

    def step(self):
        """False once limen has finished the session."""
        status = self.runner.poll()
        if status == 0:
            self.runner.finish()
            return False
        if status is not None:
            self._start_runner()
        for line in self.runner.lines[self._lines_read :]:
            self._lines_read += 1
            self._read(line)
        self.subject.step(self._url)
        return True

    def _read(self, line):
        if line.startswith("Tablet: "):
            self._url = line.split()[1]
        elif line.startswith(("[disengaged]", "[fault]")):
            try:
                os.write(self.runner.stdin.fileno(), b"engage\n")
            except BrokenPipeError:
                return
        elif line.startswith("[engaging]"):
            self.on_cue("engaging")
        elif " test trial " in line:
            self.on_cue("motion")
