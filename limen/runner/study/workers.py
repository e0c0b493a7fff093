"""Spread runs over cores or a cluster, with the same result for any number of workers."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

from threadpoolctl import threadpool_limits

from limen.core.errors import InputError, LimenError

T = TypeVar("T")

_TRIALS_IN_A_BATCH = 40_000
_BATCHES_WANTED = 16
_FEWEST_RUNS_IN_A_BATCH = 10
_WORKER_START_S = 2.0
_CONNECT_TIMEOUT_S = 10


def batches(runs: int, trials_per_run: int) -> list[range]:
    """Never a function of the number of workers, so that sums are taken in one order."""
    wanted = max(-(-runs // _BATCHES_WANTED), _FEWEST_RUNS_IN_A_BATCH)
    size = max(min(wanted, _TRIALS_IN_A_BATCH // trials_per_run), 1)
    return [range(start, min(start + size, runs)) for start in range(0, runs, size)]


def spread(
    tasks: Sequence[Callable[[], T]], jobs: int | None = None, scheduler: str | None = None
) -> Iterator[T]:
    """Each task's result, in order. By default workers start only if they would pay."""
    if jobs is None and scheduler is None and tasks:
        started_s = time.perf_counter()
        yield _on_one_thread(tasks[0])
        tasks = tasks[1:]
        jobs = -1 if (time.perf_counter() - started_s) * len(tasks) > 2 * _WORKER_START_S else 1
    if jobs == 1 and scheduler is None:
        yield from map(_on_one_thread, tasks)
        return
    from joblib import Parallel, delayed

    with ExitStack() as stack:
        if scheduler:
            _use_cluster(scheduler, stack)
        parallel = Parallel(n_jobs=jobs or -1, return_as="generator", batch_size=1)
        yield from parallel(delayed(_on_one_thread)(task) for task in tasks)


def _on_one_thread(task: Callable[[], T]) -> T:
    # The number of BLAS threads changes the last bit of a sum, which can tip a selector's choice.
    with threadpool_limits(1):
        return task()


def _use_cluster(address: str, stack: ExitStack) -> None:
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs dask. Install limen's 'cluster' extra.") from None
    try:
        client = stack.enter_context(Client(address, timeout=_CONNECT_TIMEOUT_S))
    except ValueError as error:
        raise InputError(f"--scheduler {address}: {error}. Write tcp://HOST:PORT.") from None
    except OSError:
        raise LimenError(f"No dask scheduler answers at {address}. Check that it runs.") from None
    stack.enter_context(parallel_config(backend="dask", client=client))
