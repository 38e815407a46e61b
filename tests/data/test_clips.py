"""Videos and animations as sources of frames."""

import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import eigenfaces
from eigenfaces import EigenfacesError, EigenfacesWarning
from eigenfaces.recognition.appearances import Visit, visits

CODECS = {"avi": "MJPG", "mp4": "mp4v", "mov": "mp4v", "mkv": "mp4v", "mpg": "PIM1", "ts": "mp4v"}
KINDS = [*CODECS, "gif", "webp", "png"]


def write_clip(path, frames):
    """Grey or RGB frames, at 25 a second."""
    pictures = [Image.fromarray(frame).convert("RGB") for frame in frames]
    if path.suffix[1:] not in CODECS:
        pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=40)
        return path
    codec = cv2.VideoWriter_fourcc(*CODECS[path.suffix[1:]])
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, 25, pictures[0].size)
    for picture in pictures:
        writer.write(np.asarray(picture)[..., ::-1].copy())
    writer.release()
    return path


@pytest.fixture(scope="module")
def frames():
    """Noisy frames whose red grows by 5 levels each."""
    noise = np.random.default_rng(0).integers(0, 40, (40, 48, 64, 1))
    levels = np.column_stack([5 * np.arange(40), np.full(40, 60), np.full(40, 150)])
    return (levels[:, None, None] + noise).astype(np.uint8)


@pytest.mark.parametrize("kind", KINDS)
def test_each_frame_is_an_image_with_its_time(frames, tmp_path, kind, no_warnings):
    clip = write_clip(tmp_path / f"a.{kind}", frames)
    images = eigenfaces.load(clip, color=True)
    assert images.pixels.mean(axis=(1, 2)) == pytest.approx(frames.mean(axis=(1, 2)), abs=6)
    some = eigenfaces.load(clip, color=True, every=15)
    assert some.names == tuple(f"a.{kind}#{number}" for number in (0, 15, 30))
    assert np.array_equal(some.pixels, images.pixels[::15])

    model = eigenfaces.train((frames[::39], ["early", "late"]), "pixels")
    found = model.identify(clip, options=eigenfaces.LoadOptions(every=15))
    assert [one.time for one in found] == pytest.approx([0, 0.6, 1.2], abs=0.041)


@pytest.mark.parametrize("kind", ["avi", "mkv", "gif", "webp", "png"])
def test_a_cut_file_gives_its_frames_and_a_warning(frames, tmp_path, kind):
    clip = write_clip(tmp_path / f"a.{kind}", frames)
    whole = eigenfaces.load(clip)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    with pytest.warns(EigenfacesWarning, match="seems to be cut short"):
        images = eigenfaces.load(clip)
    assert 10 < len(images) < 40
    assert np.array_equal(images.pixels[:-1], whole.pixels[: len(images) - 1])


@pytest.mark.parametrize(("kind", "words"), [("mp4", "error: cannot read"), ("mkv", "warning: ")])
def test_a_cut_video_gets_one_line_and_none_of_the_decoder_s(frames, start, tmp_path, kind, words):
    clip = write_clip(tmp_path / f"a.{kind}", frames)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    _, error = start("fit", clip, "--out", tmp_path / "m").communicate()
    assert error.startswith(words)
    assert error.count("\n") == 1


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile real.ts\n",
    ],
)
def test_a_playlist_is_not_followed_whatever_its_name(frames, tmp_path, text):
    write_clip(tmp_path / "real.ts", frames)
    (tmp_path / "a.mp4").write_text(text)
    with pytest.raises(EigenfacesError, match="is a playlist"):
        eigenfaces.load(tmp_path / "a.mp4")


def test_a_name_that_looks_like_an_address_is_only_a_file(frames, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "a.avi", frames)
    with pytest.raises(EigenfacesError, match="does not exist"):
        eigenfaces.load("concat:a.avi|a.avi")
    write_clip(tmp_path / "b.avi", frames[:3]).rename("concat:a.avi")
    assert len(eigenfaces.load("concat:a.avi")) == 3


def test_in_a_folder_an_animation_is_one_image_and_a_video_is_named(frames, tmp_path):
    for name in ("a.gif", "b.webp", "c.avi"):
        write_clip(tmp_path / name, frames)
    Image.fromarray(frames[0]).save(tmp_path / "still.gif")
    with pytest.warns(EigenfacesWarning) as caught:
        assert eigenfaces.load(tmp_path, every=2).names == ("a.gif", "b.webp", "still.gif")
    said = " ".join(str(one.message) for one in caught)
    assert "first frame of a.gif, b.webp is used" in said
    assert "c.avi (a video, which has to be given by itself)" in said
    assert "is for a video" in said
    assert eigenfaces.load(tmp_path / "still.gif").names == ("still.gif",)


def test_without_opencv_a_video_says_what_to_install(frames, tmp_path, monkeypatch):
    video, animation = (write_clip(tmp_path / name, frames) for name in ("a.avi", "a.gif"))
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert len(eigenfaces.load(animation)) == 40
    with pytest.raises(EigenfacesError, match="reading a video needs OpenCV"):
        eigenfaces.load(video)


def test_identify_ends_with_who_appears_when(run, faces, make_people, tmp_path):
    run("train", faces, "--out", tmp_path / "m")
    run("train", faces, "--size", "10x12", "--invert", "--out", tmp_path / "m2")
    shots = make_people().pixels[[0, 1, 2, *[4, 5] * 10, 3]]
    clip = write_clip(tmp_path / "a.gif", shots)
    found = run("identify", tmp_path / "m", clip, "--json", "--out", tmp_path / "out").json
    assert [tuple(one.values())[1:] for one in found["appearances"]] == [
        ("p0-0", 0, 0.08, 3),
        ("p0-1", 0.12, 0.88, 20),
        ("p0-0", 0.92, 0.92, 1),
    ]
    assert "every frame is taken" in run("enroll", tmp_path / "m2", clip).err
    assert len(list((tmp_path / "out").glob("*.jpg"))) == 24
    assert run("identify", tmp_path / "m", clip).out.endswith("\n0.92 s: p0-0 (1 frame)\n")


def test_a_stay_outlasts_a_short_miss_and_a_long_step_between_frames():
    sightings = [(0, "a"), (0.2, None), (0.4, "a"), (0.4, "b"), (5, "a"), (10, None), (15, "a")]
    assert visits(sightings) == [
        Visit("a", 0, 5, 3),
        Visit("b", 0.4, 0.4, 1),
        Visit("a", 15, 15, 1),
    ]


def test_separate_writes_the_background_without_ghosts_and_the_moving_parts(run, tmp_path):
    random = np.random.default_rng(0)
    scene = np.asarray(Image.fromarray(random.integers(90, 200, (6, 8), np.uint8)).resize((64, 48)))
    backgrounds = np.linspace(0.9, 1.1, 50)[:, None, None] * scene
    shots = backgrounds + random.normal(0, 1, backgrounds.shape)
    for number, shot in enumerate(shots):
        shot[20:36, number // 2 + 10 :][:, :7] = 20
    clip = write_clip(tmp_path / "a.png", shots.astype(np.uint8))
    parts = eigenfaces.separate(clip)
    assert parts.rank <= 3
    # The walker is about 130 levels darker than the scene.
    assert np.abs(parts.low_rank.pixels - backgrounds).max() < 13

    run("separate", clip, "--out", tmp_path / "out")
    background = np.asarray(Image.open(tmp_path / "out/background.png"))
    assert background == pytest.approx(scene, abs=4)
    moving = eigenfaces.load(tmp_path / "out/moving.gif", size="64x48").pixels
    assert moving[0, 22:34, 11:16].max() < 40 < moving[0, :15].min()
