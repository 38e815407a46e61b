"""`fit(warp=True)`: what it draws, what it refuses, and how other features take it."""

import json
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import eigenfaces
from eigenfaces import EigenfacesError, EigenfacesWarning


def decibels(images, drawn):
    pairs = zip(images.pixels.astype(float), drawn.pixels.astype(float), strict=True)
    return np.mean([peak_signal_noise_ratio(*pair, data_range=255) for pair in pairs])


@pytest.mark.parametrize("color", [False, True])
def test_four_scores_draw_a_face_under_four_waves(bent_faces, color, no_warnings):
    training, probes = bent_faces(color=color), bent_faces(6, 1, color)
    plain, warped = (eigenfaces.fit(training, 4, warp=warp) for warp in (False, True))
    scores = warped.project(probes)
    assert scores.shape == (6, 4)
    assert decibels(probes, warped.render(scores)) > decibels(probes, plain.reconstruct(probes)) + 4


@pytest.mark.parametrize("warp", [False, True])
def test_quality_is_of_what_the_scores_alone_draw(bent_faces, warp):
    model, probes = eigenfaces.fit(bent_faces(), 5, warp=warp), bent_faces(3, 1)
    drawn, quality = model.render(model.project(probes)), model.quality(probes, 5)
    assert model.reconstruct(probes).pixels == pytest.approx(drawn.pixels, abs=0.05)
    assert quality.psnr.mean() == pytest.approx(decibels(probes, drawn), abs=0.02)
    expected = structural_similarity(
        probes.pixels[0].astype(float), drawn.pixels[0].astype(float), data_range=255
    )
    assert quality.ssim[0, 0] == pytest.approx(expected, abs=1e-3)
    assert (quality.plain is not None) == warp


def test_whitened_scores_draw_the_same_images(warped_model, bent_faces):
    probes = bent_faces(2, 1)
    drawn = warped_model.render(warped_model.project(probes, whiten=True), whiten=True)
    assert drawn.pixels == pytest.approx(warped_model.reconstruct(probes).pixels, abs=0.05)


@pytest.mark.parametrize("scores", [[[0] * 7], [[]], [[np.nan]], [[[0]]], "abc"])
def test_scores_that_draw_nothing_are_refused(warped_model, scores):
    with pytest.raises(EigenfacesError):
        warped_model.render(scores)


def test_the_mean_is_the_face_and_not_its_blur(warped_model, bent_faces, bend):
    def sharpness(image):
        return np.hypot(*np.gradient(image.astype(float)))[16:48, 14:42].mean()

    plain, face = bent_faces().pixels.mean(axis=0), bend([0, 0, 0, 0])[0]
    assert sharpness(plain) < 0.7 * sharpness(face) < sharpness(warped_model.mean_image)


def test_a_target_gives_the_fewest_components_that_reach_it(warped_model, bent_faces):
    probes = bent_faces(2, 1)
    curve = warped_model.quality(probes, range(1, 7)).psnr.mean(axis=1)
    quality = warped_model.quality(probes, 1, target_psnr=(curve[1] + curve[2]) / 2)
    assert quality.targets[0].components == 3


def test_a_file_and_a_pickle_give_the_same_scores(warped_model, bent_faces, tmp_path):
    probes, path = bent_faces(2, 1), tmp_path / "warped.model"
    eigenfaces.save_model(warped_model, path)
    assert json.loads(zipfile.ZipFile(path).read("manifest.json"))["format"] == 4
    for model in (eigenfaces.load_model(path), pickle.loads(pickle.dumps(warped_model))):
        assert model.project(probes) == pytest.approx(warped_model.project(probes), abs=0.5)


def test_a_file_with_any_array_cut_short_is_damaged(warped_model, tmp_path):
    whole, cut = tmp_path / "whole.model", tmp_path / "cut.model"
    eigenfaces.save_model(warped_model, whole)
    with zipfile.ZipFile(whole) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name in (name for name in members if name.endswith(".npy")):
        with zipfile.ZipFile(cut, "w") as archive:
            for other in members.keys() - {name}:
                archive.writestr(other, members[other])
            with archive.open(name, "w") as file:
                np.save(file, np.load(whole)[name][:-1])
        with pytest.raises(EigenfacesError, match="damaged"):
            eigenfaces.load_model(cut)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.arange(4 * 400).reshape(4, 20, 20), "too few images"),
        (np.full((30, 20, 20), 9), "no variation"),
        (np.arange(30 * 64).reshape(30, 8, 8), "8x8 are too small"),
    ],
)
def test_sets_with_no_shapes_to_learn_are_refused(pixels, cause):
    with pytest.raises(EigenfacesError, match=cause):
        eigenfaces.fit(pixels.astype(np.uint8), warp=True)


def test_a_few_images_get_a_warning(bent_faces):
    with pytest.warns(EigenfacesWarning, match="6 images are few"):
        eigenfaces.fit(bent_faces(6), warp=True)


def test_flat_images_of_many_levels_are_drawn_as_they_are():
    levels = np.arange(0, 240, 10, dtype=np.uint8)[:, None, None] * np.ones((20, 20), np.uint8)
    model = eigenfaces.fit(levels, warp=True)
    assert model.reconstruct(levels).pixels == pytest.approx(levels, abs=0.5)


def test_without_opencv_the_message_says_what_to_install(warped_model, bent_faces, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(EigenfacesError, match="pip install opencv-python-headless"):
        eigenfaces.fit(bent_faces(), warp=True)
    assert len(warped_model.render([[1, 2]])) == len(eigenfaces.fit(bent_faces(), 1).eigenimages)


def test_without_opencv_a_shape_free_model_is_not_called_damaged(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(EigenfacesError, match=r"^finding correspondences needs OpenCV"):
        eigenfaces.load_model(Path(__file__).parents[1] / "compatibility/format-3/shape-free.model")
