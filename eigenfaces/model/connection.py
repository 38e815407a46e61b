"""Reaching a Dask cluster, and telling plainly when it fails."""

import asyncio
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType
from typing import Any

from eigenfaces.errors import EigenfacesError

ANSWER_SECONDS = 5


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A client of the scheduler at an address, or of a `local` one that lasts as long as this."""
    try:
        from distributed import Client, KilledWorker, LocalCluster
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise EigenfacesError(
            '`scheduler=` needs the dask extra. In the project\'s folder: pip install ".[dask]"'
        ) from error
    with ExitStack() as stack:
        address = scheduler
        if scheduler == "local":
            stack.enter_context(_process_left_alone())
            cluster = LocalCluster(
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
            address = stack.enter_context(cluster).scheduler_address
        try:
            # In its own thread, because a notebook's already runs an event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _greet(address)).result()
            client = stack.enter_context(Client(address, timeout=ANSWER_SECONDS))
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise EigenfacesError(
                f"the scheduler at {scheduler} does not answer. Check that `dask scheduler` runs "
                "there, and that the address is like tcp://HOST:8786."
            ) from error
        try:
            client.wait_for_workers(1, timeout=2 * ANSWER_SECONDS)
        except TimeoutError as error:
            raise EigenfacesError(
                f"the scheduler at {scheduler} has no workers. Start some with `dask worker`."
            ) from error
        try:
            with _watched(client, scheduler):
                yield client
        except ModuleNotFoundError as error:
            raise EigenfacesError(
                f"the cluster lacks {error.name}. Install eigenfaces on all its machines."
            ) from error
        except (KilledWorker, CommClosedError, FutureCancelledError) as error:
            raise EigenfacesError(
                f"the cluster at {scheduler} failed during the fit: {error}"
            ) from error


async def _greet(address: str) -> None:
    """A Client waits for ever on a port that accepts connections and then says nothing."""
    from distributed import Security
    from distributed.comm import connect

    greeting = connect(address, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(greeting, ANSWER_SECONDS)).close()


@contextmanager
def _process_left_alone() -> Iterator[None]:
    """Starting workers sets variables in this process, and runs its main script again in each."""
    environment, main = dict(os.environ), sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)


@contextmanager
def _watched(client: Any, scheduler: str) -> Iterator[None]:
    """Dask waits for ever for a worker to come back. Closing the client ends the wait."""
    is_over, is_deserted = threading.Event(), threading.Event()

    def watch() -> None:
        last_seen = time.monotonic()
        with suppress(OSError):
            while not is_over.wait(ANSWER_SECONDS / 10):
                if client.nthreads():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > 2 * ANSWER_SECONDS:
                    is_deserted.set()
                    client.close()
                    return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except (Exception, asyncio.CancelledError) as error:
        if not is_deserted.is_set():
            raise
        raise EigenfacesError(
            f"the last worker of {scheduler} is gone, and none came in {2 * ANSWER_SECONDS} "
            "seconds. Start some with `dask worker`, with more memory if they ran out."
        ) from error
    finally:
        is_over.set()
        watcher.join(ANSWER_SECONDS)
