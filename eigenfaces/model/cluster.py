"""Reading a source on the workers of a Dask cluster, so that no pixel passes through the client."""

import asyncio
import logging
import math
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.builtin import BUILT_IN
from eigenfaces.data.findings import Findings
from eigenfaces.data.fingerprints import Seen, fingerprints
from eigenfaces.data.inmemory import Loadable
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.source import open_source
from eigenfaces.errors import EigenfacesError, EigenfacesWarning, some_of, warn
from eigenfaces.support.arrays import Array, even_spans
from eigenfaces.support.progress import Progress

ANSWER_SECONDS = 5
_SHARE_BYTES = 128_000_000


@contextmanager
def read_on_cluster(
    scheduler: str, source: Loadable, options: LoadOptions, progress: Progress
) -> Iterator[tuple[Preparation, Any, Seen]]:
    """The preparation, and a Dask array of one image a row, which the workers hold meanwhile."""
    if not isinstance(source, str | os.PathLike):
        raise EigenfacesError(
            "workers read their images from a path. For pixels in memory, leave the scheduler out."
        )
    is_built_in = str(source) in BUILT_IN and not Path(source).exists()
    name = str(source if is_built_in else Path(source).expanduser().absolute())
    paths = [] if is_built_in else [name]
    if options.labels is not None:
        options = replace(options, labels=Path(options.labels).absolute())
    with _connected(scheduler) as client:
        import dask.array
        from distributed import as_completed

        if blind := [worker for worker, sees in client.run(_sees, paths).items() if not sees]:
            raise EigenfacesError(
                f"{name} does not exist on the workers {some_of(blind)}. "
                "Put it on storage that every worker sees under the same path."
            )
        preparation, entries, remarks = client.submit(_survey, name, options, pure=False).result()
        for remark in remarks:
            warn(remark)
        width = math.prod(preparation.shape)
        count = max(2 * len(client.nthreads()), math.ceil(entries * width / _SHARE_BYTES))
        shares = [
            client.submit(_read_share, name, options, preparation, range(entries)[span], pure=False)
            for span in even_spans(max(entries, 1), count)
        ]
        reports = [client.submit(_report, share) for share in shares]
        for done, _ in enumerate(as_completed(reports), 1):
            progress("Reading on the workers", done, len(reports))
        findings, dtypes, hashes = zip(*client.gather(reports), strict=True)
        overall = sum(findings, Findings())
        overall.conclude(name, preparation, every_face=False)
        dtype = np.result_type(*dtypes)
        chunks = [
            dask.array.from_delayed(client.submit(_rows, share, dtype), (found.count, width), dtype)
            for share, found in zip(shares, findings, strict=True)
            if found.count
        ]
        seen = Seen.of(np.concatenate(hashes), overall.labels)
        yield preparation, dask.array.concatenate(chunks), seen


@contextmanager
def _connected(scheduler: str) -> Iterator[Any]:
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


def _sees(paths: list[str]) -> bool:
    return all(Path(path).exists() for path in paths)


def _survey(source: str, options: LoadOptions) -> tuple[Preparation, int, list[str]]:
    with warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always", EigenfacesWarning)
        with open_source(source, options) as opened:
            texts = [str(r.message) for r in remarks if r.category is EigenfacesWarning]
            return opened.preparation, len(opened.reader), texts


def _read_share(
    source: str, options: LoadOptions, preparation: Preparation, entries: range
) -> tuple[Array, Findings]:
    with open_source(source, options, preparation) as opened:
        batches = [batch.matrix for batch in opened.batches_in(entries)]
        return np.concatenate(batches or [np.empty((0, 1), np.uint8)]), opened.findings


def _report(share: tuple[Array, Findings]) -> tuple[Findings, np.dtype[Any], Array]:
    return share[1], share[0].dtype, fingerprints(share[0])


def _rows(share: tuple[Array, Findings], dtype: np.dtype[Any]) -> Array:
    return share[0].astype(dtype, copy=False)
