"""A wall clock that jumps for the processes given its environment, and for no others."""

import struct
import subprocess
from pathlib import Path


class WallClock:
    def __init__(self, folder):
        library, self._shift = folder / "wall_clock.so", folder / "wall_clock.shift"
        source = Path(__file__).with_suffix(".c")
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
        self._shift.write_bytes(bytes(8))
        self.environment = {"LD_PRELOAD": str(library), "WALL_CLOCK_SHIFT": str(self._shift)}

    def shift(self, by_s):
        with self._shift.open("r+b") as file:
            file.write(struct.pack("q", by_s))
