"""Fits on a real scheduler and two worker processes, all on 127.0.0.1."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest

import eigenfaces
from eigenfaces import EigenfacesError, EigenfacesWarning

distributed = pytest.importorskip("distributed")
array = pytest.importorskip("dask.array")


@pytest.fixture(scope="module")
def cluster():
    settings = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        silence_logs=logging.CRITICAL,
        **settings,
    ) as running:
        yield running


def assert_same(space, other):
    assert space.variances == pytest.approx(other.variances, rel=1e-10)
    assert np.allclose(space.components, other.components, atol=1e-8)
    assert np.allclose(space.mean, other.mean)


def test_workers_read_the_files_themselves(cluster, faces, monkeypatch):
    (faces / "p0-3/empty.png").touch()
    with pytest.warns(EigenfacesWarning):
        local = eigenfaces.fit(faces, 5)
    monkeypatch.setattr("eigenfaces.data.sources.files.decode", None)
    with pytest.warns(EigenfacesWarning, match=r"empty\.png"):
        remote = eigenfaces.fit(faces, 5, solver="eigh", scheduler=cluster.scheduler_address)
    assert_same(remote.space, local.space)
    assert np.array_equal(remote.seen.fingerprints, local.seen.fingerprints)


@pytest.mark.parametrize("solver", ["svd", "eigh", "randomized"])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((301, 20), np.uint8), ((21, 300), np.uint8), ((301, 20), float)]
)
def test_a_dask_array(cluster, shape, dtype, solver):
    rows = (np.random.default_rng(0).random(shape) * 255 * 0.8 ** np.arange(shape[1])).astype(dtype)
    with distributed.Client(cluster):
        space = eigenfaces.fit_pca(array.from_array(rows, (shape[0] // 4, 7)), 3, solver=solver)
    assert space.variances == pytest.approx(np.linalg.eigvalsh(np.cov(rows.T))[::-1][:3], rel=1e-9)


def test_a_path_that_the_workers_cannot_see(cluster, tmp_path):
    with pytest.raises(EigenfacesError, match="does not exist on the workers"):
        eigenfaces.fit(tmp_path / "absent", scheduler=cluster.scheduler_address)


def test_a_workers_error_reaches_the_user_as_it_is(cluster, tmp_path):
    with pytest.raises(EigenfacesError, match="no images in"):
        eigenfaces.fit(tmp_path, scheduler=cluster.scheduler_address)


@pytest.mark.parametrize("stage", ["Reading on the workers", "Finding components"])
def test_a_worker_killed_in_the_middle_changes_nothing(cluster, tmp_path, stage):
    np.save(
        tmp_path / "rows.npy", np.random.default_rng(0).integers(0, 256, (9000, 16, 16), np.uint8)
    )
    killed = []
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        processes = client.run(os.getpid)

        def kill_a_worker_that_holds_data(name, done, total):
            if name == stage and not killed:
                held = client.has_what()
                killed.append(processes[max(held, key=lambda worker: len(held[worker]))])
                os.kill(killed[0], signal.SIGKILL)

        remote = eigenfaces.fit(
            tmp_path / "rows.npy",
            5,
            scheduler=cluster.scheduler_address,
            progress=kill_a_worker_that_holds_data,
        )
    assert killed
    assert_same(remote.space, eigenfaces.fit(tmp_path / "rows.npy", 5).space)


def test_a_local_cluster_from_the_command_line(start, faces, tmp_path):
    process = start("fit", faces, "-k", 3, "--scheduler", "local", "--out", tmp_path / "model")
    assert (process.communicate()[1], process.returncode) == ("", 0)
    assert_same(eigenfaces.load_model(tmp_path / "model").space, eigenfaces.fit(faces, 3).space)


def test_a_scheduler_that_does_not_answer(faces, monkeypatch):
    monkeypatch.setattr("eigenfaces.model.cluster.ANSWER_SECONDS", 1)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(EigenfacesError, match="does not answer"),
    ):
        eigenfaces.fit(faces, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_the_missing_extra_is_named(faces, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(EigenfacesError, match="needs the dask extra"):
        eigenfaces.fit(faces, scheduler="local")


@pytest.mark.parametrize("format", ["zip", "tar", "gztar"])
def test_an_archive_is_shared_out(cluster, faces, tmp_path, format):
    archive = shutil.make_archive(tmp_path / "packed", format, faces)
    remote = eigenfaces.fit(archive, 3, scheduler=cluster.scheduler_address)
    assert_same(remote.space, eigenfaces.fit(faces, 3).space)


def test_a_folder_is_listed_once_and_its_labels_are_read_here(cluster, faces, tmp_path):
    def count_openings():
        import eigenfaces.data.loading as source

        def audit(event, arguments):
            if event in ("os.scandir", "open") and str(arguments[0]) in watched:
                source.openings.append(str(arguments[0]))

        source.openings = []
        sys.addaudithook(audit)

    watched = {str(faces), str(tmp_path / "labels.txt")}
    (tmp_path / "labels.txt").write_text("x\ny\n" * 8)
    options = eigenfaces.LoadOptions(labels=tmp_path / "labels.txt")
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        client.run(count_openings)
        model = eigenfaces.fit(faces, 3, scheduler=cluster.scheduler_address, options=options)
        opened = client.run(lambda: sys.modules["eigenfaces.data.loading"].openings)
    assert [path for paths in opened.values() for path in paths] == [str(faces)]
    assert model.seen.labels == ("x", "y")


def test_a_script_with_no_guard_runs_once_and_keeps_its_environment(faces, tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, eigenfaces\nbefore = dict(os.environ)\n"
        f"model = eigenfaces.fit({str(faces)!r}, 3, scheduler='local')\n"
        "print(model.space.n_components, before == dict(os.environ))"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3 True\n", "")


def test_losing_the_last_worker_ends_the_fit(faces, monkeypatch):
    monkeypatch.setattr("eigenfaces.model.cluster.ANSWER_SECONDS", 1)
    with distributed.LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    ) as lonely:

        def leave(stage, done, total):
            if stage == "Finding components":
                lonely.sync(lonely.workers[0].close)

        with pytest.raises(EigenfacesError, match="last worker"):
            eigenfaces.fit(faces, 3, scheduler=lonely.scheduler_address, progress=leave)
