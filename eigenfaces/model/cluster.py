"""Reading a source on the workers of a Dask cluster, so that no pixel passes through the client."""

import asyncio
import logging
import math
import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.data.diagnostics import Diagnostics
from eigenfaces.data.imageset import Loadable
from eigenfaces.data.labels.files import labels_from_file
from eigenfaces.data.loading import ImageStream, open_images
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.sources.arrays import ArraySource
from eigenfaces.data.sources.builtin import BUILT_IN
from eigenfaces.data.sources.opening import HELD_BYTES
from eigenfaces.data.sources.source import Source
from eigenfaces.errors import EigenfacesError, EigenfacesWarning, some_of, warn
from eigenfaces.imaging.fingerprints import Seen, fingerprints
from eigenfaces.support.arrays import Array, DiskMatrix, even_spans
from eigenfaces.support.progress import Progress

_SHARE_BYTES = 128_000_000
ANSWER_SECONDS = 5


class _Survey(NamedTuple):
    preparation: Preparation
    shares: int
    remarks: list[str]
    names: Sequence[str]


# A source of just that share, pickled; or where there can be none, its entries in the source.
_Share = bytes | range


@contextmanager
def read_on_cluster(
    scheduler: str, source: Loadable, options: LoadOptions, progress: Progress
) -> Iterator[tuple[Preparation, Any, Seen]]:
    """The preparation, and a Dask array of one image a row, which the workers hold meanwhile."""
    if not isinstance(source, str | os.PathLike):
        raise EigenfacesError(
            "workers read their images from a path. For pixels in memory, leave the scheduler out."
        )
    if options.align:
        raise EigenfacesError(
            "workers cannot learn to align. Write aligned faces with `crop` first."
        )
    is_built_in = str(source) in BUILT_IN and not Path(source).exists()
    name = str(source if is_built_in else Path(source).expanduser().absolute())
    # The labels are read here, so the workers need not see their file.
    label_file = options.labels
    places: dict[str, Any] = {
        option: Path(path).absolute() for option, path in options.face_files.items()
    }
    options = replace(options, labels=None, **places)
    with _connected(scheduler) as client:
        import dask.array
        from distributed import wait

        for path in [name] * (not is_built_in) + list(map(str, places.values())):
            _require_seen(client, path)
        listed = client.submit(
            _list, name, options, len(client.nthreads()), bool(label_file), pure=False
        )
        preparation, count, remarks, names = client.submit(itemgetter(0), listed).result()
        labels = label_file and labels_from_file(names, Path(label_file), options.encoding)
        for remark in remarks:
            warn(remark)
        shares = [
            client.submit(_read, name, options, preparation, client.submit(itemgetter(at), listed))
            for at in range(1, count + 1)
        ]
        reports = [client.submit(_report, share) for share in shares]
        for done, report in enumerate(reports, 1):
            wait(report)
            progress("Reading on the workers", done, count)
        diagnostics, dtypes, hashes = zip(*client.gather(reports), strict=True)
        overall = sum(diagnostics, Diagnostics())
        overall.report(name, preparation, every_face=False)
        dtype, width = np.result_type(*dtypes), math.prod(preparation.shape)
        chunks = [
            dask.array.from_delayed(client.submit(_rows, share, dtype), (found.count, width), dtype)
            for share, found in zip(shares, diagnostics, strict=True)
            if found.count
        ]
        seen = Seen.of(np.concatenate(hashes), labels or overall.labels)
        yield preparation, dask.array.concatenate(chunks), seen


def _require_seen(client: Any, path: str) -> None:
    if blind := [worker for worker, sees in client.run(os.path.exists, path).items() if not sees]:
        raise EigenfacesError(
            f"{path} does not exist on the workers {some_of(blind)}. "
            "Put it on storage that every worker sees under the same path."
        )


def _list(name: str, options: LoadOptions, workers: int, with_names: bool) -> list[Any]:
    """The survey, and then each share."""
    with warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always", EigenfacesWarning)
        with open_images(name, options, None, HELD_BYTES) as stream:
            source, width = stream.source, math.prod(stream.preparation.shape)
            count = max(2 * workers, math.ceil(len(source) * width / _SHARE_BYTES))
            shares = [_share(source, at, name) for at in even_spans(max(len(source), 1), count)]
            texts = [str(r.message) for r in remarks if r.category is EigenfacesWarning]
            names = source.names() if with_names else ()
            return [_Survey(stream.preparation, len(shares), texts, names), *shares]


def _share(source: Source, span: slice, name: str) -> _Share:
    """A tar, and an array that had to be unpacked to disk, last only while they are open."""
    rows = source.stack.rows if isinstance(source, ArraySource) else None
    if source.is_sequential or (isinstance(rows, DiskMatrix) and rows.path != Path(name)):
        return range(len(source))[span]
    return pickle.dumps(source.part(span))


def _read(
    name: str, options: LoadOptions, preparation: Preparation, share: _Share
) -> tuple[Array, Diagnostics]:
    with ExitStack() as stack:
        if isinstance(share, range):
            stream = stack.enter_context(open_images(name, options, preparation, HELD_BYTES))
        else:
            stream = ImageStream(name, pickle.loads(share), preparation, options, HELD_BYTES, stack)
            share = range(len(stream.source))
        batches = [batch.matrix for batch in stream.batches_in(share)]
        return np.concatenate(batches or [np.empty((0, 1), np.uint8)]), stream.diagnostics


def _report(share: tuple[Array, Diagnostics]) -> tuple[Diagnostics, np.dtype[Any], Array]:
    return share[1], share[0].dtype, fingerprints(share[0])


def _rows(share: tuple[Array, Diagnostics], dtype: np.dtype[Any]) -> Array:
    return share[0].astype(dtype, copy=False)


@contextmanager
def _connected(scheduler: str) -> Iterator[Any]:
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
