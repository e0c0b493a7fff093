"""The process that owns the link. It outlives its session for as long as parking takes.

It reads a pickled `Job` and then orders from standard input, and writes snapshots to standard
output. A thread serves each pipe, so a session that hangs cannot hold up a frame.
"""

import gc
import pickle
import signal
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import BinaryIO

from limen.core.errors import DeviceFault
from limen.hardware.moog.claim import Claim
from limen.hardware.moog.codecs import Codec
from limen.hardware.moog.links import Link
from limen.hardware.moog.messages import Close, Order
from limen.hardware.moog.pilot import Patience, Pilot
from limen.hardware.moog.timing import Metronome, SendTiming, ask_for_priority
from limen.hardware.moog.watch import Watch
from limen.hardware.motion.mechanism import Mechanism

SNAPSHOT_INTERVAL_S = 0.03


@dataclass(frozen=True)
class Job:
    mechanism: Mechanism
    codec: Codec
    watch: Watch
    patience: Patience
    link: Link
    claim: Claim


def _read_orders(pipe: BinaryIO, orders: deque[Order]) -> None:
    try:
        with suppress(EOFError, pickle.UnpicklingError):  # the session died, perhaps mid-message
            while True:
                orders.append(pickle.load(pipe))
    finally:
        orders.append(Close())


def _write_reports(pipe: BinaryIO, reports: SimpleQueue[object]) -> None:
    with suppress(OSError), pipe:
        while (report := reports.get()) is not None:
            pickle.dump(report, pipe)
            pipe.flush()


def _stream(
    pilot: Pilot,
    link: Link,
    metronome: Metronome,
    orders: deque[Order],
    reports: SimpleQueue[object],
) -> SendTiming:
    reported = pilot.snapshot()
    while not pilot.has_closed:
        deadline_s = metronome.wait()
        pilot.receive(link.receive())
        while orders:
            pilot.obey(orders.popleft())
        link.send(pilot.next_frame(deadline_s))
        pilot.note_sent(metronome.note_sent())
        is_due = deadline_s - reported.frame_s > SNAPSHOT_INTERVAL_S and reports.empty()
        if is_due or pilot.has_news(reported):
            reports.put(reported := pilot.snapshot())
    return metronome.summary()


def main() -> None:
    orders: deque[Order] = deque()
    reports: SimpleQueue[object] = SimpleQueue()
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP"):
            signal.signal(number, lambda *_: orders.append(Close()))
    # Files of our own, since Python waits at exit for a standard stream that a thread is using.
    source, sink = open(0, "rb", closefd=False), open(1, "wb", closefd=False)  # noqa: SIM115
    job: Job = pickle.load(source)
    has_priority = ask_for_priority()
    sys.setswitchinterval(0.0002)
    gc.disable()
    threading.Thread(target=_read_orders, args=(source, orders), daemon=True).start()
    writer = threading.Thread(target=_write_reports, args=(sink, reports), daemon=True)
    writer.start()
    try:
        with job.claim.stream_lock().acquire(timeout=1):
            job.link.open()
            flag = job.claim.left_up_path
            pilot = Pilot(job.mechanism, job.codec, job.watch, job.patience, left_up=flag.exists())
            with suppress(PermissionError):  # another user's, which can stay
                flag.touch()
            metronome = Metronome(job.codec.rate_hz, has_priority=has_priority)
            timing = _stream(pilot, job.link, metronome, orders, reports)
            if not pilot.contact.may_be_up:
                with suppress(PermissionError):
                    flag.unlink(missing_ok=True)
        reports.put(timing)
    except DeviceFault as fault:
        reports.put(str(fault))
    finally:
        reports.put(None)
        writer.join(timeout=1)
