"""Forked workers, for work that holds Python's lock, where threads are no help.

A fork inherits its tasks and their data, so only the results are pickled. It also copies every lock
but only one thread, so nothing is forked while another thread lives.
"""

import ctypes
import io
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import (
    AbstractContextManager,
    contextmanager,
    nullcontext,
    redirect_stderr,
    suppress,
)
from functools import partial
from typing import Any, TypeVar

from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.support.arrays import spans
from eigenfaces.support.parallel import blas_threads, map_threads, thread_count

Result = TypeVar("Result")
_Pause = Callable[[], AbstractContextManager[None]]

_PER_ROUND_OF_THREADS = 64
# From <linux/prctl.h>: choose the signal that this process gets when its parent dies.
_PR_SET_PDEATHSIG = 1

# None until the program allows forks.
_pause_threads: _Pause | None = None
# In a worker: all the tasks, until it is interrupted.
_tasks: list[Callable[[], Any]] = []


def allow_forks(pause_threads: _Pause = nullcontext) -> None:
    """For a program that owns its process. Within `pause_threads()`, its own threads are gone."""
    global _pause_threads
    _pause_threads = pause_threads if sys.platform == "linux" else None


def map_on_cores(
    function: Callable[[int], Result], count: int, per_task: int = 8
) -> Iterator[Result]:
    """`function` of each number below `count`, in order: in forked workers, or else in threads."""

    def of_some(span: slice) -> list[Result]:
        return [function(number) for number in range(span.start, span.stop)]

    if _pause_threads is not None and count > per_task:
        for results in run_side_by_side([partial(of_some, at) for at in spans(count, per_task)]):
            yield from results
    else:
        for span in spans(count, _PER_ROUND_OF_THREADS):
            yield from map_threads(function, range(span.start, span.stop))


def run_side_by_side(tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Each task's result, in order. Its warnings and its error come as if it had run here."""
    count = min(thread_count(), len(tasks))
    if count > 1 and _pause_threads is not None:
        with _pause_threads():
            # Dask's threads, for one, cannot be paused.
            is_alone = threading.active_count() == 1
        if is_alone:
            return _run_in_workers(tasks, count, _pause_threads)
    return (task() for task in tasks)


def _run_in_workers(
    tasks: Sequence[Callable[[], Result]], count: int, pause_threads: _Pause
) -> Iterator[Result]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    others = set(active_children())
    pool = ProcessPoolExecutor(count, get_context("fork"), _start_worker, (tasks, os.getpid()))
    try:
        with blas_threads(1):
            # The pool forks all its workers at the first task, before it starts its own thread.
            with pause_threads(), _interruptions(signal.SIG_BLOCK):
                futures = deque(pool.submit(_run_task, number) for number in range(len(tasks)))
            while futures:
                result, error, warned, logged = futures.popleft().result()
                for warning in warned:
                    # It has passed the filters already, which the worker inherited.
                    warnings.showwarning(*warning)
                for line in filter(str.strip, logged.splitlines()):
                    warn(line)
                if error is not None:
                    raise error
                yield result
    except BrokenExecutor as broken:
        raise EigenfacesError(
            "a worker process was stopped, most likely for lack of memory. Free some, or set "
            "OMP_NUM_THREADS=1 to work in a single process."
        ) from broken
    finally:
        # Killing a worker while it sends a result would leave the pool waiting for the rest.
        for worker in set(active_children()) - others:
            with suppress(ProcessLookupError):
                os.kill(worker.pid, signal.SIGINT)  # type: ignore[arg-type]
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interruptions(how: signal.Sigmasks) -> Iterator[None]:
    """Hold Ctrl-C back, or let it through. A worker takes it only within a task."""
    before = signal.pthread_sigmask(how, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(tasks: Sequence[Callable[[], Any]], parent_id: int) -> None:
    _tasks.extend(tasks)
    signal.signal(signal.SIGINT, _abandon_tasks)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent_id:
        os._exit(1)
    # The parent alone writes to the terminal.
    for stdout_or_stderr in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout_or_stderr)


def _abandon_tasks(*_: object) -> None:
    """Leave the running task by an exception, which removes its temporary files."""
    if _tasks:
        _tasks.clear()
        raise KeyboardInterrupt


def _run_task(number: int) -> tuple[Any, Exception | None, list[Any], str]:
    """The task's result or its error, its warnings, and what it wrote to stderr."""
    result, failure = None, None
    # Matplotlib tells of a missing font through `logging`, which writes to stderr.
    with warnings.catch_warnings(record=True) as caught, redirect_stderr(io.StringIO()) as stderr:
        try:
            with _interruptions(signal.SIG_UNBLOCK):
                result = _tasks[number]()
        except (EigenfacesError, OSError) as error:
            # The pool would pass it on too, but without the warnings that came before it.
            failure = error
    warned = [(str(one.message), one.category, one.filename, one.lineno) for one in caught]
    return result, failure, warned, stderr.getvalue()
