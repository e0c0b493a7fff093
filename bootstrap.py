"""Set limen up in ./.venv from the lock file, then run something in it.

    python3 bootstrap.py limen run yaw-threshold --dry-run
    python3 bootstrap.py pytest

Anything but `limen` also gets the extras, the development tools and, on Debian or Ubuntu, the
system packages that the tests drive.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
UV_REQUIREMENT = "uv>=0.14,<0.15"
# A virtual screen and OpenGL for PsychoPy, a null sound sink, a browser, a locale with commas, and
# a compiler for the fault campaign's wall clock.
SYSTEM_PACKAGES = """
    xvfb xauth xdotool libgl1 libglu1-mesa libgl1-mesa-dri libfontconfig1 fonts-dejavu-core
    libportaudio2 pulseaudio pulseaudio-utils libasound2-plugins chromium locales-all
    gcc libc6-dev
""".split()  # noqa: SIM905


def install_uv() -> Path:
    tools = ROOT / ".tools"
    scripts = tools / ("Scripts" if sys.platform == "win32" else "bin")
    if not shutil.which("uv", path=scripts):
        venv.create(tools, with_pip=True, clear=True)
        subprocess.run(
            [scripts / "python", "-m", "pip", "install", "-q", UV_REQUIREMENT], check=True
        )
    return scripts / "uv"


def install_system_packages() -> None:
    if not shutil.which("apt-get"):
        print(f"The tests need the equivalents of: {' '.join(SYSTEM_PACKAGES)}", file=sys.stderr)
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", *SYSTEM_PACKAGES]
    states = subprocess.run(query, capture_output=True, text=True).stdout.split()
    if states.count("installed") < len(SYSTEM_PACKAGES):
        sudo = [] if os.geteuid() == 0 else ["sudo"]
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        install = [*apt, "install", "-y", "--no-install-recommends", *SYSTEM_PACKAGES]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)


def main(command: list[str]) -> int:
    if not command:
        print(__doc__, file=sys.stderr)
        return 2
    options = ["--locked", "--quiet", "--project", str(ROOT), "--python", sys.executable]
    if command[0] != "limen":
        install_system_packages()
        options += ["--all-extras", "--group", "dev", "--compile-bytecode"]
    # Container images often set this, and every start would then compile its imports again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    uv = install_uv()
    arguments = [str(uv), "run", *options, *command]
    if sys.platform != "win32":
        os.execv(uv, arguments)  # so that Ctrl-C reaches limen alone
    return subprocess.run(arguments).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
