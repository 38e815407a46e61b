"""Every option that alters pictures does so whatever holds them."""

import shutil

import numpy as np
import pytest

import eigenfaces
from eigenfaces import LoadOptions, load

# For each option: a value, and what it does to (n, h, w) uint8 images.
EXPECTED = {
    "transpose": (True, lambda pixels: pixels.swapaxes(1, 2)),
    "invert": (True, lambda pixels: 255 - pixels),
}


@pytest.fixture(params=["folder", "zip", "npy", "npz", "array", "image set"])
def source(request, faces, tmp_path):
    images = load(faces)
    np.save(tmp_path / "a.npy", images.pixels)
    np.savez_compressed(tmp_path / "a.npz", images=images.pixels)
    return {
        "folder": faces,
        "zip": shutil.make_archive(tmp_path / "a", "zip", faces),
        "npy": tmp_path / "a.npy",
        "npz": tmp_path / "a.npz",
        "array": images.pixels,
        "image set": images,
    }[request.param]


@pytest.mark.parametrize("option", EXPECTED)
def test_loading_streaming_and_querying_all_apply_it(source, make_people, option):
    value, alter = EXPECTED[option]
    expected, options = alter(make_people().pixels), LoadOptions(**{option: value})
    assert np.array_equal(load(source, **{option: value}).pixels, expected)
    model = eigenfaces.fit(source, 2, options=options)
    assert np.allclose(model.mean_image, expected.mean(axis=0))
    assert np.array_equal(model.prepare(source, options).pixels, expected)


@pytest.mark.parametrize("option", EXPECTED)
def test_it_has_a_flag(run, faces, make_people, tmp_path, option):
    value, alter = EXPECTED[option]
    flag = ["--" + option.replace("_", "-")] + ([] if value is True else [value])
    run("fit", faces, *flag, "--out", tmp_path / "m")
    expected = alter(make_people().pixels).mean(axis=0)
    assert np.allclose(eigenfaces.load_model(tmp_path / "m").mean_image, expected)
