"""How late frames leave for a MOOG base during a session, beside a bare send loop.

    python benchmarks/moog_timing.py                       # 20 s at each rate
    python benchmarks/moog_timing.py --duration-s 600      # 40 minutes in all
    python benchmarks/moog_timing.py --duration-s 600 --together --bare-s 60

limen's rows are a real `limen run` of yaw-threshold against `limen emulate`, with the online fits
running, and count every frame from connecting to parked. The bare loop only sleeps and sends, at
the same priority, with no session running. All traffic is on loopback. Run it on an idle machine.
"""

import argparse
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from limen.configs import bundled
from limen.hardware.moog.timing import ask_for_priority

LIMEN = [sys.executable, "-m", "limen"]
RIGS = {60: "moog-legacy", 1000: "moog-current"}
Row = tuple[str, list[float], str]  # the sender; frames, median, p99, worst and gap; a note


def loopback_socket() -> socket.socket:
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    bound.bind(("127.0.0.1", 0))
    return bound


def priority_granted() -> str:
    return "real-time priority" if ask_for_priority() else "ordinary priority"


def bare_loop(rate_hz: int, duration_s: float) -> Row:
    priority = priority_granted()
    sent_s = np.empty(round(duration_s * rate_hz))
    with loopback_socket() as sink, loopback_socket() as sender:
        frame, address, start_s = bytes(52), sink.getsockname(), time.perf_counter() + 0.1
        for count in range(len(sent_s)):
            time.sleep(max(0, start_s + count / rate_hz - time.perf_counter()))
            sender.sendto(frame, address)
            sent_s[count] = time.perf_counter()
    late_ms = 1e3 * (sent_s - start_s - np.arange(len(sent_s)) / rate_hz)
    figures = [len(sent_s), *np.percentile(late_ms, [50, 99, 100]), 1e3 * np.diff(sent_s).max()]
    return "bare loop", figures, priority


def session(rate_hz: int, duration_s: float) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        with loopback_socket() as free:
            port = free.getsockname()[1]
        rig = re.sub(r" port: \d+", f" port: {port}", bundled("rig")[RIGS[rate_hz]].read_text())
        Path(folder, "rig.yaml").write_text(rig)
        log = Path(folder, "log")
        pipes = {
            "cwd": folder,
            "stdin": subprocess.PIPE,
            "stdout": subprocess.DEVNULL,
            "text": True,
        }
        emulate = [*LIMEN, "emulate", "rig.yaml", "--rise-s", "1"]
        run = [*LIMEN, "run", "yaw-threshold", "--rig", "rig.yaml", "--subject", "bench"]
        run += ["--responder", "simulated", "--set", "trials=100000", "--set", "practice.trials=0"]
        with (
            log.open("w") as errors,
            subprocess.Popen(emulate, stderr=subprocess.DEVNULL, **pipes) as emulator,
        ):
            try:
                with subprocess.Popen(run, stderr=errors, **pipes) as runner:
                    print("engage", file=runner.stdin, flush=True)
                    time.sleep(duration_s)
                    runner.communicate("end\n")
            finally:
                emulator.terminate()
        said = log.read_text(encoding="utf-8")
    if not (timing := re.search(r"^Platform: (\d+ frames .*)", said, re.MULTILINE)):
        raise SystemExit(said)
    figures = [float(each) for each in re.findall(r"([\d.]+) (?:frames|ms)", timing[1])]
    note = (
        f"{priority_granted()}; {said.count('test trial')} trials, {said.count('[fault]')} faults"
    )
    return "limen session", figures, note


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--duration-s", type=float, default=20, help="of each session")
    parser.add_argument("--bare-s", type=float, help="of each bare loop; by default the same")
    parser.add_argument("--rate-hz", type=int, choices=RIGS, nargs="+", default=list(RIGS))
    parser.add_argument("--together", action="store_true", help="run the rates at once")
    options = parser.parse_args()
    senders: dict[Callable[[int, float], Row], float] = {
        bare_loop: options.bare_s or options.duration_s,
        session: options.duration_s,
    }
    print("| Rate, Hz | Sender | Frames | Median, ms | p99, ms | Worst, ms | Longest gap, ms | |")
    print("|---" * 8 + "|")
    for sender, duration_s in senders.items():
        workers = len(options.rate_hz) if options.together else 1
        with ProcessPoolExecutor(workers, max_tasks_per_child=1) as pool:
            rows = pool.map(sender, options.rate_hz, [duration_s] * len(options.rate_hz))
            for rate_hz, (name, (frames, *times_ms), note) in zip(
                options.rate_hz, rows, strict=True
            ):
                cells = rate_hz, name, f"{frames:,.0f}", *(f"{ms:.2f}" for ms in times_ms), note
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
