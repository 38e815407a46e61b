"""The face maps and `strokes` against slow, plain calculations from their definitions.

Saved models depend on every constant, so each is written out here, and none is imported.
"""

from functools import cache

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.measure import moments, moments_central

import eigenfaces
from eigenfaces.recognition.descriptors.face_maps import describe_faces
from eigenfaces.recognition.descriptors.strokes import strokes


def resized(image, side):
    """Pillow's linear filter widens as it shrinks, so it does not alias."""
    picture = Image.fromarray(image.astype(np.float32))
    return np.array(picture.resize((side, side), Image.Resampling.BILINEAR), float)


def blurred(image, sigma):
    return ndimage.gaussian_filter(image, sigma, radius=int(np.ceil(3 * sigma)))


@cache
def windows(side, cells, sigma):
    """(cells, cells, side, side): a Gaussian that sums to 1 around the centre of each cell."""
    y, x = np.indices((side, side)) + 0.5
    found = np.empty((cells, cells, side, side))
    for row, column in np.ndindex(cells, cells):
        squares = (y - (row + 0.5) * side / cells) ** 2 + (x - (column + 0.5) * side / cells) ** 2
        window = np.exp(-squares / (2 * sigma**2))
        found[row, column] = window / window.sum()
    return found


def pooled(planes, cells, sigma):
    return np.tensordot(planes, windows(len(planes[0]), cells, sigma), axes=([1, 2], [2, 3]))


def slopes(image):
    """The length and the angle of the differences across each pixel, with the edges repeated."""
    down, across = (ndimage.correlate1d(image, [-1, 0, 1], axis, mode="nearest") for axis in (0, 1))
    return np.hypot(down, across), np.arctan2(down, across)


def root_shares(energy, of_mean_cell, floor):
    totals = energy.sum(axis=0)
    return np.sqrt(energy / (totals + of_mean_cell * totals.mean() + floor))


def tan_triggs(face, outer):
    edges = blurred(face**0.2, 0.5) - blurred(face**0.2, outer)
    edges /= np.mean(np.abs(edges) ** 0.1) ** 10
    edges /= np.mean(np.minimum(np.abs(edges), 10) ** 0.1) ** 10
    return np.tanh(edges / 10)


def log_levels(face):
    return np.log(face + 0.02) - np.log(face + 0.02).mean()


def directions(image, count, cells):
    length, angle = slopes(image)
    step = 2 * np.pi / count
    planes = [length * np.maximum(np.cos(angle - n * step) - np.cos(step), 0) for n in range(count)]
    return root_shares(pooled(planes, cells, 0.45 * 64 / cells), 0.1, 1e-4)


def gabor_energy(face):
    (y, x), levels, channels = np.indices((64, 64)), log_levels(face), []
    for wavelength in (3, 4.5, 7):
        detail = levels - blurred(levels, 0.8 * wavelength)
        waves = [
            np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
            for angle in np.arange(8) * np.pi / 8
        ]
        magnitudes = np.abs(pooled(detail * waves, 32, 0.8 * wavelength))
        channels.extend(root_shares(pooled(magnitudes, 10, 1.4), 0.1, 1e-4))
    return np.array(channels)


def patch_shares(face, mirrored):
    """A mirror flips the bit of a filter that is odd across, even where its response is 0."""
    codes, places = np.zeros((64, 64), int), np.pi * (np.arange(9) + 0.5) / 9
    for down, across in ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1), (3, 0)):
        cosines = np.outer(np.cos(down * places), np.cos(across * places))
        response = ndimage.correlate(log_levels(face), cosines)
        codes = 2 * codes + (response > (-1e-3 if mirrored and across % 2 else 1e-3))
    has_code = codes == np.arange(256)[:, None, None]
    return np.sqrt(pooled(has_code.reshape(256, 8, 8, 8, 8).mean(axis=(2, 4)), 4, 0.72))


# Each gives (channels, cells, cells) from a 64x64 face, and whether that was mirrored.
MAPS = {
    "detail": lambda face, _: (resized(tan_triggs(face, 1.0), 48)[None] + 1) / 2,
    "fine edges": lambda face, _: directions(tan_triggs(face, 1.5), 8, 16),
    "Gabor energy": lambda face, _: gabor_energy(face),
    "patches": patch_shares,
    "slopes": lambda face, _: directions(log_levels(face), 12, 12),
}


@pytest.mark.parametrize("size", ["50x70", "92x112"])
def test_a_face_is_described_by_the_left_halves_of_its_maps_and_of_its_mirror_image_s(size):
    pixels = eigenfaces.load("lfw-subset", size=size)[7].pixels.clip(0, 1).astype(np.float32)
    face = resized(pixels[0], 64)
    for mirrored, rest in enumerate(np.split(describe_faces(pixels)[0], 2)):
        for name, define in MAPS.items():
            whole = define(face[:, ::-1] if mirrored else face, mirrored)
            expected = 255 * whole[:, :, : whole.shape[2] // 2].swapaxes(0, 1).ravel()
            found, rest = np.split(rest, [len(expected)])
            # Rounding to a byte, and a little for float32, which may also flip a pixel's code.
            misses = np.abs(found - expected) > 0.55
            assert misses.mean() <= (0.004 if name == "patches" else 0), name
        assert len(rest) == 0


def upright(mark):
    border = np.concatenate([mark[0], mark[-1], mark[:, 0], mark[:, -1]])
    ink = np.abs(mark - np.median(border))
    central, plain = moments_central(ink, order=2), moments(ink, order=1)
    slant, middle_row = np.clip(central[1, 1] / central[2, 0], -1, 1), plain[1, 0] / plain[0, 0]
    shear = [[1, 0], [slant, 1]]
    return ndimage.affine_transform(mark, shear, (0, -slant * middle_row), order=1, mode="nearest")


def stroke_features(image, deskew):
    mark = resized(image, 28)
    length, angle = slopes(upright(mark) if deskew else mark)
    planes = [
        length / 2 * np.interp(np.degrees(angle), 30 * np.arange(12), is_this, period=360)
        for is_this in np.eye(12)
    ]
    features = root_shares(pooled(planes, 7, 2.0), 1, 1e-6).ravel()
    return features / np.linalg.norm(features)


@pytest.mark.parametrize("deskew", [False, True])
def test_strokes_are_the_pooled_directions_of_the_gradient(digits, deskew):
    small = digits.pixels[:10] / 16
    # Dark on light and larger than 28x28, with a stroke that leans by more than can be undone.
    large = 1 - ndimage.zoom([*small[:3], np.eye(8)], (1, 4, 9), order=1)
    large[-1] = np.pad(large[-1, ::2], ((8, 8), (0, 0)), constant_values=1)
    for images in (small, large):
        expected = np.array([stroke_features(image, deskew) for image in images])
        found = strokes(images.astype(np.float32), deskew=deskew)
        assert found**2 == pytest.approx(expected**2, rel=1e-3, abs=1e-7)
