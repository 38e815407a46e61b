"""The vectorised cascade, against its XML file evaluated one window at a time."""

from collections import Counter
from functools import partial
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from skimage import data
from skimage.feature import Cascade

from eigenfaces.framing.cascade import firing_windows, load_cascade

XML = data.lbp_frontal_face_cascade_filename()
# The (row, column) of each outer block, from the highest bit of a code to the lowest.
CLOCKWISE = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]


def read_stages():
    root = ElementTree.parse(XML).getroot()
    rectangles = [list(map(int, rect.text.split())) for rect in root.iter("rect")]
    for stage in root.findall("cascade/stages/_"):
        stumps = []
        for stump in stage.find("weakClassifiers"):
            _, _, feature, *words = map(int, stump.findtext("internalNodes").split())
            leaves = list(map(float, stump.findtext("leafValues").split()))
            stumps.append((rectangles[feature], words, leaves))
        yield float(stage.findtext("stageThreshold")), stumps


STAGES = list(read_stages())


def lbp_code(window, left, top, width, height):
    def block(row, column):
        x, y = left + column * width, top + row * height
        return sum(sum(line[x : x + width]) for line in window[y : y + height])

    middle = block(1, 1)
    return int("".join("1" if block(*place) >= middle else "0" for place in CLOCKWISE), 2)


def is_face(window, slack=1e-5):
    window = window.tolist()
    for threshold, stumps in STAGES:
        score = 0
        for rectangle, words, (if_listed, otherwise) in stumps:
            code = lbp_code(window, *rectangle)
            score += if_listed if words[code // 32] >> (code % 32) & 1 else otherwise
        if score < threshold - slack:
            return False
    return True


def face_centres(picture, mirror=False):
    height, width = picture.shape
    return Counter(
        (left + 12, top + 12)
        for top, left in product(range(height - 23), range(width - 23))
        if is_face(picture[top : top + 24, left : left + 24][:, :: -1 if mirror else 1])
    )


def centres_found(levels, level=0):
    return Counter(
        (x, y) for at, x, y in firing_windows(levels, load_cascade()).tolist() if at == level
    )


def portrait(side):
    face = Image.fromarray(data.astronaut()[35:195, 145:305]).convert("L")
    return np.asarray(face.resize((side, side), Image.Resampling.BILINEAR))


@pytest.fixture(scope="module")
def patches():
    """25x25 pixels on and beside a face, at several sizes."""
    return [
        picture[top : top + 25, left : left + 25]
        for picture in map(portrait, (36, 38, 40, 42))
        for top, left in product(range(len(picture) // 2 - 15, len(picture) // 2 - 8), repeat=2)
    ]


def test_a_single_window_gets_the_verdict_of_scikit_image(patches):
    detect = partial(Cascade(XML).detect_multi_scale, scale_factor=2, step_ratio=1)
    one_window = {"min_size": (24, 24), "max_size": (25, 25), "min_neighbor_number": 1}
    # Of 25x25 pixels, it tries only the window at the top left.
    expected = [bool(detect(np.float32(patch), **one_window)) for patch in patches]
    windows = [patch[:24, :24] for patch in patches]
    assert 10 < sum(expected) < len(windows) - 10
    assert [is_face(window) for window in windows] == expected
    fired = set(firing_windows(windows, load_cascade())[:, 0])
    for at, window in enumerate(windows):
        if not is_face(window[:, ::-1]):
            assert (at in fired) == expected[at]


@pytest.mark.parametrize("side", [34, 38, 42, 46])
def test_the_windows_that_fire_are_those_of_a_plain_evaluation(side):
    picture = portrait(side)
    upright, mirrored = face_centres(picture), face_centres(picture, mirror=True)
    # Only every second window is sure to be tried, so the picture is shifted four ways.
    found = Counter()
    for down, across in product((0, 1), repeat=2):
        shifted = centres_found([picture[down:, across:]])
        found |= {(x + across, y + down): count for (x, y), count in shifted.items()}
    assert upright
    assert found <= upright + mirrored
    assert {centre: found[centre] for centre in upright} == {
        centre: 1 + mirrored[centre] for centre in upright
    }


def test_a_window_whose_score_ties_with_a_threshold_fires(patches):
    windows = [patch[:24, :24] for patch in patches]
    ties = [window for window in windows if is_face(window) and not is_face(window, slack=-1e-5)]
    assert len(ties) >= 3
    assert set(firing_windows(ties, load_cascade())[:, 0]) == set(range(len(ties)))


def test_a_level_is_not_disturbed_by_larger_brighter_or_tiny_ones():
    picture = portrait(40)
    white, tiny = np.full((300, 200), 255, np.uint8), np.zeros((4, 9), np.uint8)
    levels = [white, tiny, picture, white]
    assert set(firing_windows(levels, load_cascade())[:, 0]) == {2}
    assert centres_found(levels, 2) == centres_found([picture])
