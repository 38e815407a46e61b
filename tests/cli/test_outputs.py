"""No command destroys a file."""

import shutil
import signal
import time

import pytest
from PIL import Image
from typer.main import get_command

import eigenfaces
from eigenfaces.cli.app import app
from eigenfaces.cli.kinds import KINDS, may_replace
from eigenfaces.cli.outputs import OUTPUTS
from eigenfaces.support.files import file_stem


@pytest.fixture
def home(run, faces, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("train", "faces", "--method", "pixels", "--out", "m")
    shutil.copy(faces / "p0-0/0.png", faces / "p0-0/mean.png")
    (tmp_path / "mine/p0-0").mkdir(parents=True)
    for name in ("mean.png", "checkup.png", "p0-0/0.png"):
        Image.effect_noise((20, 24), 50).save(tmp_path / "mine" / name)
    for name in ("thesis.docx", "labels.csv", "mine/results.csv", "mine/scores.csv", "page.html"):
        (tmp_path / name).write_text("x\n" * 17)
    (tmp_path / "t.csv").write_text("a,b\n1,2\n3,5\n4,4\n")
    names = [f"p0-{n // 4}/{n}.png" for n in range(16)]
    pairs = [(n, n ^ 1, 1) for n in range(0, 16, 2)] + [(n, n + 8, 0) for n in range(8)]
    rows = [f"{names[first]},{names[second]},{same}\n" for first, second, same in pairs]
    (tmp_path / "pairs.csv").write_text("".join(rows))
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "fit faces --out faces/p0-0/0.png",
        "fit faces --out faces/p0-0/0.png --force",
        "fit faces --out faces/new.model",
        "fit faces --out thesis.docx",
        "train faces --labels labels.csv --out labels.csv",
        "train faces --labels labels.csv --out labels.csv --force",
        "report faces --out page.html",
        "project m faces --out labels.csv",
        "gallery faces/p0-0 --out faces/p0-0",
        "gallery faces --out mine",
        "inspect faces --out faces",
        "inspect faces --out mine/mean.png",
        "evaluate faces --out mine",
        "evaluate mine --test faces --out faces/results",
        "table t.csv --out mine",
        "restore m faces --out mine",
        "identify m faces --out mine",
        "identify m faces/p0-0/0.png --out faces/p0-0",
        "crop faces --box 0,0,9,9 --out mine",
        "group faces --out faces/sorted",
        "outliers mine --usual faces --out faces/odd",
    ],
)
def test_it_is_refused_before_any_work_and_names_force(run, home, monkeypatch, line):
    before = contents(home)
    monkeypatch.setattr("eigenfaces.data.readers.decode", pytest.fail)
    assert "--force" in run(*line.split(), status=1).err
    assert contents(home) == before


def test_force_replaces_a_file_of_another_kind(run, home):
    run("fit", "faces", "--out", "thesis.docx", "--force")
    assert eigenfaces.load_model("thesis.docx").space.n_samples == 17


def test_an_empty_file_and_an_excluded_folder_are_free(run, home):
    (home / "empty").touch()
    run("fit", "faces", "--out", "empty")
    run("fit", "faces", "--exclude", "models", "--out", "faces/models/m")
    assert (home / "empty").read_bytes() == (home / "faces/models/m").read_bytes()


RERUNS = {
    "inspect faces": "out",
    "crop faces --box 0,0,9,9": "out",
    "fit faces": "out",
    "project m faces": "out.npy",
    "project m faces -k 2": "out.csv",
    "reconstruct m faces -k 2 --format svg": "out",
    "restore m faces --robust": "out",
    "separate faces --format pdf": "out",
    "identify m faces": "out",
    "outliers faces": "out",
    "group faces": "out",
    "evaluate faces --method fisherfaces,pixels --protocol first:1 --open-set 1": "out",
    "evaluate faces --method pixels --pairs pairs.csv": "out",
    "gallery faces -k 2": "out",
    "report faces --method pixels": "out.html",
    "table t.csv": "out",
}


@pytest.mark.parametrize("line", RERUNS)
def test_a_command_knows_every_file_that_it_writes(run, home, monkeypatch, line):
    arguments = [*line.split(), "--out", RERUNS[line]]
    run(*arguments)
    written = contents(home / "out") if (home / "out").is_dir() else contents(home)
    written = {
        path: data for path, data in written.items() if "out" in path.relative_to(home).parts[0]
    }
    # Past the check, the work would begin by reading something.
    for reader in ("data.readers.decode", "tables.table.read_rows"):
        monkeypatch.setattr(f"eigenfaces.{reader}", out_of_memory)
    assert "out of memory" in run(*arguments, status=1).err
    for path in written:
        path.write_text("my own")
        assert "--force" in run(*arguments, status=1).err
        path.write_bytes(written[path])


def out_of_memory(*_):
    raise MemoryError


def test_every_command_with_an_out_is_in_the_table():
    commands = get_command(app).commands
    assert {
        name for name in commands if any(p.name == "out" for p in commands[name].params)
    } == set(OUTPUTS)


def test_replacing_a_model_says_whom_the_old_one_held(run, home):
    assert "held 4 enrolled people" in run("fit", "faces", "--out", "m").err


def test_training_waits_for_an_enrolment_and_is_not_lost(start, run, home):
    slow = (
        "import time, pathlib, eigenfaces as e; enroll = e.Model.enroll; "
        "e.Model.enroll = lambda *a: pathlib.Path('begun').touch() or time.sleep(1.5) or enroll(*a)"
    )
    enrolling = start("enroll", "m", "mine/mean.png", "--label", "new", before=slow)
    while not (home / "begun").exists():
        assert enrolling.poll() is None
        time.sleep(0.02)
    assert "held 5 enrolled people" in run("train", "faces", "--method", "lbph", "--out", "m").err
    assert (enrolling.wait(), eigenfaces.load_model("m").recognizer.recipe.method) == (0, "lbph")


@pytest.mark.parametrize("line", ["forget m p0-1", "fit faces --out m"])
def test_what_a_killed_save_left_is_removed_by_the_next(start, run, home, line):
    kill = f"import os; os.fsync = lambda _: os.kill(os.getpid(), {signal.SIGKILL:d})"
    start("fit", "faces", "--out", "m", before=kill).wait()
    shutil.copy("m", ".0123456789abcdef.partial")
    assert len(list(home.glob(".*.partial"))) == 2
    run(*line.split())
    assert list(home.glob(".*")) == []


def test_names_that_windows_keeps_for_devices_are_avoided():
    assert [file_stem(name) for name in ("aux", "COM1", "auxiliary")] == [
        "aux_",
        "COM1_",
        "auxiliary",
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_note_is_of_no_kind_that_a_command_writes(kind, tmp_path):
    (tmp_path / "note").write_text("my own")
    assert not may_replace(tmp_path / "note", kind)


def test_annotated_jpegs_are_replaced_and_a_users_own_are_not(run, home):
    Image.open("faces/p0-0/0.png").save("probe.jpg")
    for _ in range(2):
        run("identify", "m", "probe.jpg", "--out", "named")
    (written,) = (home / "named").iterdir()
    Image.open("probe.jpg").save(written)
    assert "--force" in run("identify", "m", "probe.jpg", "--out", "named", status=1).err
