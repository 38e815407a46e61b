"""No command destroys a file."""

import errno
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.main import get_command

import eigenfaces
from eigenfaces.cli.app import app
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
    shutil.copytree(faces, tmp_path / "few", ignore=shutil.ignore_patterns("p0-[23]", "mean.png"))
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
        "report faces --protocol splits:page.html --out page.html --force",
        "project m faces --out m --force",
        "gallery faces/p0-0 --out faces/p0-0",
        "inspect faces --out faces",
        "evaluate mine --test faces --out faces/results",
        "identify m faces/p0-0/0.png --out faces/p0-0",
        "identify m faces/p0-0/*.png --out faces/p0-0",
        "group faces --out faces/sorted",
        "outliers mine --usual faces --out faces/odd",
    ],
)
def test_it_is_refused_before_any_work_and_names_force(run, home, monkeypatch, line):
    before = contents(home)
    monkeypatch.setattr("eigenfaces.data.sources.files.decode", pytest.fail)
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


# For each command: a run that writes much, one that writes less, and their --out.
RUNS = {
    "demo": None,
    "inspect": ("inspect faces", "inspect few", "out"),
    "crop": ("crop faces --box 0,0,9,9", "crop few --box 0,0,9,9", "out"),
    "fit": ("fit faces", "fit few", "out.model"),
    "train": ("train faces --method pixels", "train few --method pixels", "out.model"),
    "project": ("project m faces", "project m few", "out.npy"),
    "reconstruct": ("reconstruct m faces -k 2,3", "reconstruct m few -k 1", "out"),
    "restore": ("restore m faces --robust", "restore m few", "out"),
    "separate": ("separate faces --format pdf", "separate few", "out"),
    "identify": ("identify m faces", "identify m few", "out"),
    "outliers": ("outliers faces --format svg", "outliers few", "out"),
    "group": ("group few --groups 4", "group few --groups 1", "out"),
    "evaluate": (
        "evaluate faces --method lbph,pixels --protocol first:1",
        "evaluate few --method pixels --protocol first:1",
        "out",
    ),
    "gallery": ("gallery m", "gallery m -k 2", "out"),
    "report": ("report faces --method pixels", "report few --method pixels", "out.html"),
    "average": ("average faces", "average few", "out"),
    "morph": ("morph few p0-0 p0-1 --steps 3", "morph few p0-0 p0-1 --steps 2", "out"),
    "transform": (
        "transform few --caricature --amount 0,1",
        "transform few --caricature --amount 1",
        "out",
    ),
    "table": ("table t.csv --format svg", "table t.csv", "out"),
}
QUICK = [name for name, runs in RUNS.items() if runs]


def test_every_command_with_an_out_is_in_both_tables():
    commands = get_command(app).commands
    with_out = {name for name in commands if any(p.name == "out" for p in commands[name].params)}
    assert with_out == set(OUTPUTS) == set(RUNS)


def results_in(out):
    if out.is_file():
        return {Path(): out.read_bytes()}
    found = {path.relative_to(out): data for path, data in contents(out).items()}
    return {path: data for path, data in found.items() if not path.parts[0].startswith(".")}


@pytest.mark.parametrize("command", QUICK)
def test_reruns_keep_the_rules(run, home, monkeypatch, command):
    more, less, name = RUNS[command]
    out, fresh = home / name, home / "fresh" / name
    listed = run(*less.split(), "--out", fresh, "--json").json.get("files", [])
    assert all(Path(path).exists() and ".partial" not in path for path in listed)
    run(*more.split(), "--out", out)

    before = contents(home)
    with monkeypatch.context() as patch:
        # The disk fills up at the end, once the results are made.
        for writer in ("output.destination.write_record", "model.file.np.save"):
            patch.setattr(f"eigenfaces.{writer}", disk_full)
        assert "No space left" in run(*less.split(), "--out", out, status=1).err
    assert contents(home) == before

    edited = {path: data + b"mine" * 20_000 for path, data in list(results_in(out).items())[::2]}
    for path, data in edited.items():
        (out / path).write_bytes(data)
    said = run(*less.split(), "--out", out).err
    assert results_in(out) == results_in(fresh)
    shelter = Path(said.rpartition("Look in ")[2].splitlines()[0])
    assert sorted(contents(shelter).values()) == sorted(edited.values())


def disk_full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("way", ["folder", "links", "linked folder"])
@pytest.mark.parametrize("command", ["crop", "group", "identify", "restore", "separate"])
def test_no_run_changes_the_results_that_it_reads(run, home, command, way):
    line = RUNS[command][1]
    run(*line.split(), "--out", "out")
    pictures = sorted((home / "out").glob("*/**/*.png"))
    (home / "pick").mkdir()
    if way == "links":
        for number, path in enumerate(pictures):
            (home / f"pick/{number}.png").symlink_to(path)
    elif way == "linked folder":
        (home / "pick/a").symlink_to(pictures[0].parent)
    before, source = contents(home), pictures[0].parent if way == "folder" else "pick"
    for force in ([], ["--force"]):
        arguments = [source if word == "few" else word for word in line.split()]
        assert "not even --force" in run(*arguments, "--out", "out", *force, status=1).err
    assert contents(home) == before


@pytest.mark.parametrize(
    "line", ["crop faces --box 0,0,9,9", "identify m faces", "restore m faces"]
)
def test_originals_that_no_record_lists_are_safe_from_force(run, home, line):
    before = contents(home)
    assert "not even --force" in run(*line.split(), "--out", "faces", "--force", status=1).err
    assert contents(home) == before


def test_force_allows_new_files_among_the_originals_again_and_again(run, home):
    for _ in range(2):
        run("project", "m", "faces", "--out", "faces/scores.csv", "--force")
    assert len((home / "faces/scores.csv").read_text().splitlines()) == 18


def test_a_photo_that_was_put_in_a_group_does_not_stay_among_the_new_groups(run, home):
    run("group", "few", "--groups", "2", "--out", "out")
    (home / "out/group-02/holiday.png").write_text("mine")
    run("group", "few", "--groups", "1", "--out", "out")
    assert not (home / "out/group-02").exists()
    assert (home / "out/.set-aside/1/group-02/holiday.png").read_text() == "mine"


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_only_force_deletes_what_may_be_the_last_copy_of_a_photo(run, home, force):
    dropped = [path.read_bytes() for path in home.glob("faces/p0-[23]/*")]
    (home / "faces/p0-0/mean.png").unlink()
    run("group", "faces", "--groups", "4", "--out", "out")
    shutil.rmtree("faces")
    run("group", "few", "--groups", "1", "--out", "out", *force)
    assert len(list(home.glob("out/group-*/*"))) == 8
    assert sorted(contents(home / "out/.set-aside").values()) == ([] if force else sorted(dropped))


def test_groups_that_do_not_name_their_source_lose_none_of_its_photos(run, home):
    from eigenfaces.gallery import write_groups

    (home / "jpegs").mkdir()
    for number, path in enumerate(home.glob("few/*/*")):
        Image.open(path).save(f"jpegs/{number}.jpg")
    run("group", "jpegs", "--groups", "1", "--out", "out")
    with pytest.warns(eigenfaces.EigenfacesWarning, match="set aside 8 files"):
        write_groups(eigenfaces.find_groups("out/group-01", 2), "out")
    assert set(contents(home / "out/.set-aside").values()) == set(contents(home / "jpegs").values())


def test_grouping_from_python_keeps_the_rules(home):
    from eigenfaces.gallery import write_groups

    write_groups(eigenfaces.find_groups("faces", 4), "out", "faces")
    with pytest.raises(eigenfaces.EigenfacesError, match="also an input"):
        write_groups(eigenfaces.find_groups("out/group-01", 1), "out", "out/group-01")
    with pytest.warns(eigenfaces.EigenfacesWarning, match="set aside 8 files"):
        write_groups(eigenfaces.find_groups("few", 1), "out", "few")
    assert [len(list(folder.iterdir())) for folder in (home / "out").glob("group-*")] == [8]


@pytest.mark.parametrize("pattern", ["{}/{}.png", "{}_{}.png"])
def test_crop_keeps_two_people_apart_whose_names_differ_in_a_point(
    run, write_images, tmp_path, pattern
):
    picture = np.zeros((8, 8), np.uint8)
    names = [pattern.format(("Dr. A", "Dr A")[number % 2], number) for number in range(6)]
    folder = write_images(tmp_path / "doctors", dict.fromkeys(names, picture))
    run("crop", folder, "--box", "0,0,8,8", "--out", tmp_path / "out")
    assert list(eigenfaces.load(tmp_path / "out").classes.values()) == [3, 3]


def test_identify_writes_every_page_of_a_tiff(run, home):
    first, *rest = (Image.open(f"faces/p0-{n}/{4 * n}.png") for n in range(3))
    first.save("pages.tif", save_all=True, append_images=rest)
    run("identify", "m", "pages.tif", "--out", "named")
    written = [np.asarray(Image.open(path)) for path in sorted((home / "named").glob("*.png"))]
    # The name covers the lower half.
    assert [page[3, 9, 0] for page in written] == [one.getpixel((9, 3)) for one in (first, *rest)]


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
    assert len(list(home.glob(".*.partial"))) == 1
    run(*line.split())
    assert list(home.glob(".*")) == []


def test_names_that_windows_keeps_for_devices_are_avoided():
    assert [file_stem(name) for name in ("aux", "COM1", "auxiliary")] == [
        "aux_",
        "COM1_",
        "auxiliary",
    ]


def test_a_link_s_own_name_chooses_the_format(run, home):
    (home / "latest.npy").symlink_to("stored")
    run("project", "m", "few", "-k", "2", "--out", "latest.npy")
    assert np.load(home / "stored").shape == (8, 2)
    assert (home / "latest.npy").is_symlink()


@pytest.mark.parametrize(
    "line",
    ["fit few --out loop.png", "group few --out loop.png/a", "identify m loop.png --out named"],
)
def test_a_link_to_itself_is_named_in_an_error(run, home, line):
    (home / "loop.png").symlink_to("loop.png")
    assert "loop.png" in run(*line.split(), status=1).err


def test_the_labels_beside_an_array_are_an_input(run, home):
    np.save("x_images.npy", eigenfaces.load("few").pixels)
    np.save("x_labels.npy", np.arange(8) // 4)
    line = "project m x_images.npy --out x_labels.npy --force"
    assert "also an input" in run(*line.split(), status=1).err
    assert np.load("x_labels.npy").tolist() == [0, 0, 0, 0, 1, 1, 1, 1]
