"""How well `group` sorts photos by person."""

import warnings

import numpy as np

import eigenfaces
from benchmarks.data import public
from benchmarks.measure import show


def b_cubed(numbers, people):
    together, same = (np.equal.outer(ids, ids) for ids in (numbers, np.array(people)))
    right = (together & same).sum(axis=1)
    precision, recall = (np.mean(right / pairs.sum(axis=1)) for pairs in (together, same))
    return 2 * precision * recall / (precision + recall)


def _sets():
    """Each one's title, source, options, and people if they are not its labels."""
    orl, photos = (
        eigenfaces.load(public("orl")),
        eigenfaces.LoadOptions(crop_faces=True, align=True),
    )
    yield "LFW's seven", public("lfw/seven.zip"), photos, None
    yield "Georgia Tech", public("georgia-tech"), photos, None
    yield "ORL", orl, None, None
    yield "AR", public("ar.npz"), None, None
    shots = np.repeat(np.add.outer(10 * np.arange(8), [0, 3, 7]).ravel(), 5)
    frames = orl.pixels[shots] + np.random.default_rng(0).normal(0, 2, (120, 112, 92))
    yield "ORL in bursts", frames.clip(0, 255).astype(np.uint8), None, shots // 10
    yield "ORL with passers-by", orl[np.r_[0:50, 50:350:10]], None, None


def groups():
    warnings.simplefilter("ignore", eigenfaces.EigenfacesWarning)
    rows = []
    for title, source, options, people in _sets():
        found = eigenfaces.find_groups(source, options=options)
        people = found.images.labels if people is None else people
        rows.append([title, f"{b_cubed(found.numbers, people):.2f}", repr(found)])
    show("Groups. A bystander counts as the photo's subject", ["", "B-cubed F", "found"], rows)

    order = np.random.default_rng(0).permutation(400)
    found = eigenfaces.find_groups(eigenfaces.load(public("orl")).pixels[order], 40)
    score = f"{b_cubed(found.numbers, order // 10):.2f}"
    show("ORL, shuffled, in 40 groups", ["B-cubed F"], [[score]])
