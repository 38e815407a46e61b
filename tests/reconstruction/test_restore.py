from dataclasses import replace

import numpy as np
import pytest

import eigenfaces


def decibels(originals, others):
    errors = np.square(originals - others * 1.0).reshape(len(others), -1).mean(axis=1)
    return np.mean(10 * np.log10(255**2 / errors))


@pytest.fixture(scope="module")
def model_and_strangers(orl):
    return eigenfaces.fit(orl.select(slice(350))), orl.select(slice(350, None))


def test_hidden_eyes_are_restored_without_sight_of_them(model_and_strangers):
    model, faces = model_and_strangers
    mask = np.zeros((112, 92), bool)
    mask[40:62, 12:80] = True
    restored = model.restore(replace(faces, pixels=faces.pixels * ~mask), mask).pixels
    assert decibels(faces.pixels[:, mask], restored[:, mask]) >= 18.2
    assert np.array_equal(restored[:, ~mask], faces.pixels[:, ~mask])
    assert np.array_equal(restored, model.restore(faces, mask).pixels)


def test_noise_is_removed(model_and_strangers):
    model, faces = model_and_strangers
    noisy = faces.pixels + np.random.default_rng(0).normal(0, 25, faces.pixels.shape)
    cleaned = model.restore(replace(faces, pixels=noisy)).pixels
    assert decibels(faces.pixels, cleaned) > decibels(faces.pixels, noisy) + 5


@pytest.mark.parametrize("color", [False, True])
def test_the_command_fills_the_white_of_a_mask(run, tmp_path, make_people, write_images, color):
    people, mask = make_people(color=color), np.zeros((24, 20), np.uint8)
    mask[8:16, 4:16] = 255
    damaged = people.pixels[15].copy()
    damaged[mask > 0] = 0
    write_images(tmp_path, {"mask.png": mask, "in/x.png": damaged, "black.png": 0 * mask})
    eigenfaces.save_model(eigenfaces.fit(people.select(slice(15))), tmp_path / "model")
    arguments = ("restore", tmp_path / "model", tmp_path / "in", "--mask")
    run(*arguments, tmp_path / "mask.png", "--out", tmp_path / "out")
    restored = eigenfaces.load(tmp_path / "out/x.png", color=color).pixels[0]
    assert np.abs(restored - people.pixels[15].astype(int))[mask > 0].mean() < 8
    assert (
        "hides no pixel"
        in run(*arguments, tmp_path / "black.png", "--out", tmp_path / "out", status=1).err
    )
    assert (
        "among the originals"
        in run(*arguments, tmp_path / "mask.png", "--out", tmp_path / "in", status=1).err
    )


def test_damage_is_found_with_no_mask_and_sound_faces_are_left_alone(orl):
    model, random = eigenfaces.fit(orl[np.arange(400) % 10 < 7], 100), np.random.default_rng(1)
    sound = orl.pixels[8::100]
    for fill in (0, 255, random.integers(0, 256, (40, 40))):
        damaged = sound.copy()
        for image, (top, left) in zip(damaged, random.integers(0, (72, 52), (4, 2)), strict=True):
            image[top : top + 40, left : left + 40] = fill
        restored = model.restore(damaged, robust=True).pixels
        assert decibels(sound, restored) > decibels(sound, damaged) + 5
    sound = orl.pixels[8::10]
    assert np.square(model.restore(sound, robust=True).pixels - sound).mean() < 255**2 / 10**3.8


def test_the_masks_that_were_found_can_be_given_back_as_a_folder(
    run, make_people, write_images, tmp_path
):
    people, damaged = make_people(), make_people().pixels[[0, 5, 9]]
    damaged[0, 2:9, 2:9] = damaged[1, 12:20, 10:18] = 255
    eigenfaces.save_model(eigenfaces.fit(people, 3), model := tmp_path / "model")
    source = write_images(
        tmp_path / "in", dict(zip(("a/1.png", "b/1.png", "b/2.png"), damaged, strict=True))
    )
    results = run("restore", model, source, "--robust", "--out", tmp_path / "1", "--json").json[
        "results"
    ]
    run("restore", model, source, "--mask", tmp_path / "1/masks", "--out", tmp_path / "2")
    assert [own["damaged_share"] > 0 for own in results] == [True, True, False]
    assert (
        np.abs(eigenfaces.load(tmp_path / "2").pixels - 1.0 * people.pixels[[0, 5, 9]]).max() < 30
    )
    assert (tmp_path / "1/b/1.png").read_bytes() == (tmp_path / "2/b/1.png").read_bytes()
