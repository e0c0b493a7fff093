"""What limen's child processes share."""

import os


def one_thread_environment() -> dict[str, str]:
    """Ours, with BLAS held to one thread: a pool of them would compete with the trial loop."""
    limits = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
    return os.environ | dict.fromkeys(limits, "1")
