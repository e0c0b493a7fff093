"""The faults. Each runs on a thread of its own, returns once it is over, and says if it struck."""

import re
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import psutil

from tests.web.sessions import eventually


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill_runner(scene, chance):
    runner = scene.runner
    runner.kill()
    return runner.wait() == -signal.SIGKILL


def _kill_child(module, scene, chance):
    for child in psutil.Process(scene.runner.pid).children():
        if child.status() != psutil.STATUS_ZOMBIE and module in " ".join(child.cmdline()):
            child.kill()
            return True
    return False


def kill_browser(scene, chance):
    _signal(scene.subject.processes(), signal.SIGKILL)
    return True


def kill_emulator(scene, chance):
    scene.emulator.kill()
    scene.emulator.wait()
    scene.cable.is_plugged["base"] = False
    scene.start_emulator()
    return True


def fill_disk(scene, chance):
    """The kernel refuses the runner's writes past a size, which tears the line that crosses it."""
    runner = scene.runner
    journal = scene.lab.session / "journal.jsonl"
    size = journal.stat().st_size + chance.randrange(400)
    psutil.Process(runner.pid).rlimit(psutil.RLIMIT_FSIZE, (size, size))
    eventually(lambda: runner.returncode is not None, timeout_s=150)
    torn = journal.read_bytes().rpartition(b"\n")[2]
    scene.torn_answers += map(int, re.findall(rb'"attempt":(\d+),"status":"answered"', torn))
    return runner.returncode != 0


def _outage_s(chance):
    """From a few frames to past the time-outs of both limen and the base."""
    return 0.05 * 24 ** chance.random()


def drop_packets(scene, chance):
    directions = chance.choice([["commands"], ["replies"], ["commands", "replies"]])
    share, outage_s, dropped = chance.choice([0.1, 0.5, 1, 1]), _outage_s(chance), []

    def loses(direction):
        is_lost = direction in directions and chance.random() < share
        dropped.append(is_lost)
        return is_lost

    scene.cable.loses = loses
    time.sleep(outage_s)
    scene.cable.loses = lambda direction: False
    return any(dropped)


def delay_packets(scene, chance):
    scene.cable.delay_s = _outage_s(chance) / 2  # each way
    time.sleep(_outage_s(chance))
    scene.cable.delay_s = 0
    return True


def unplug_serial(scene, chance):
    scene.cable.is_plugged["session"] = False
    time.sleep(_outage_s(chance))
    scene.cable.is_plugged["session"] = True
    return True


def close_tablet(scene, chance):
    away_s = chance.uniform(0.3, 1)
    scene.subject.away_until_s = time.monotonic() + away_s
    time.sleep(away_s)
    return True


def freeze_tablet(scene, chance):
    """Its socket stays open and silent, as when it leaves the network's reach."""
    processes = scene.subject.processes()
    _signal(processes, signal.SIGSTOP)
    time.sleep(chance.uniform(2, 3.5))
    _signal(processes, signal.SIGCONT)
    return True


def jump_clock(scene, chance):
    scene.wall_clock.shift(chance.choice([-1, 1]) * round(10 ** chance.uniform(0, 7.5)))
    return True


class Fault(NamedTuple):
    inject: Callable
    target: str  # which suffers one fault at a time
    share: int  # of the campaign; those that restart a process take the longest


FAULTS = {
    "runner killed": Fault(kill_runner, "runner", 4),
    "disk full": Fault(fill_disk, "runner", 4),
    "stream killed": Fault(partial(_kill_child, "streamer"), "stream", 7),
    "fit worker killed": Fault(partial(_kill_child, "online_fits"), "fit worker", 4),
    "emulator killed": Fault(kill_emulator, "link", 3),
    "packets dropped": Fault(drop_packets, "link", 19),
    "packets delayed": Fault(delay_packets, "link", 14),
    "serial unplugged": Fault(unplug_serial, "link", 6),
    "browser killed": Fault(kill_browser, "tablet", 2),
    "tablet closed": Fault(close_tablet, "tablet", 13),
    "tablet frozen": Fault(freeze_tablet, "tablet", 8),
    "clock jumped": Fault(jump_clock, "clock", 16),
}
