"""Time everything, each beside its peer or baseline. Run it on an idle machine, from a clone:

    python3 bootstrap.py python -m benchmarks [NAME...]

It takes about half an hour. `metad` also needs `jags` and a C compiler.
"""

import os
import subprocess
import sys

# The arguments of each, and the peers that it needs beyond the development tools.
SUITE = {
    "commands": ("", ""),
    "session": ("", ""),
    "fits": ("", ""),
    "simulate": ("", ""),
    "min_entropy": ("", "questplus"),
    "threshold_speed": ("", "psignifit"),
    "metad": ("", "metadpy==0.1.2 pymc==5.28.5 arviz==0.23.4"),
    "stop_latency": ("", ""),
    "noise_timing": ("", ""),
    "moog_timing": ("--duration-s 600 --together --bare-s 60", ""),
}


def main(names):
    if unknown := set(names) - set(SUITE):
        sys.exit(f"No benchmark {min(unknown)}. Choose from: {', '.join(SUITE)}")
    failed = []
    for name in names or SUITE:
        arguments, peers = SUITE[name]
        python = [sys.executable]
        if peers:  # in an overlay, so that the locked environment stays as it is
            overlay = [f"--with={peer}" for peer in peers.split()]
            python = [os.environ.get("UV", "uv"), "run", "--quiet", "--no-sync", *overlay, "python"]
        print(f"\n== {name}", flush=True)
        if subprocess.run([*python, "-m", f"benchmarks.{name}", *arguments.split()]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
