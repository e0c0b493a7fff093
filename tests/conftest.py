import os
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The suite runs in parallel, so BLAS threads would only fight each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

LIMEN = [sys.executable, "-m", "limen"]


@pytest.fixture
def limen_cli(tmp_path):
    """Run the real command in an empty folder, and check its exit status."""

    def run(*arguments, status=0, stdin="", **options):
        done = subprocess.run(
            [*LIMEN, *map(str, arguments)],
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
