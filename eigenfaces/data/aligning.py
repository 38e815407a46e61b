"""Aligning an image set: cutting each face again from its surroundings."""

from dataclasses import replace

import numpy as np

from eigenfaces.data.faces.align import LEAST_PHOTOS, Aligner, learn_aligner, shift_and_zoom
from eigenfaces.data.faces.placement import Placement, Surroundings, cut_out, margins
from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import counted, warn
from eigenfaces.support.arrays import spans
from eigenfaces.support.progress import Progress, silent

_FACES_AT_ONCE = 512


def surrounded(images: ImageSet) -> ImageSet:
    """The images with their surroundings. Where those were not kept, the edge is repeated."""
    if images.surroundings is not None:
        return images
    size = images.preparation.size
    across, down = margins(size)
    padding = [(0, 0), (down, down), (across, across), (0, 0)][: images.pixels.ndim]
    starts = images.placements or (Placement.upright(0, 0, *size, size),) * len(images)
    padded = np.pad(images.pixels, padding, "edge")
    return replace(images, placements=starts, surroundings=tuple(map(Surroundings, padded, starts)))


def aligner_of(images: ImageSet, progress: Progress = silent) -> Aligner | None:
    """An aligner learned from these images alone, or None if they are too few."""
    if len(images) < LEAST_PHOTOS:
        warn(
            f"too few photos to learn to align from: {counted(len(images), 'photo')}, and it "
            f"takes {LEAST_PHOTOS}. They stay as they were placed."
        )
        return None
    pictures = [around.pixels for around in surrounded(images).surroundings or ()]
    return learn_aligner(pictures, images.preparation.size, progress)


def aligned(images: ImageSet, aligner: Aligner | None, progress: Progress = silent) -> ImageSet:
    """The faces as the aligner places them or, with None, as they were first placed."""
    images, size = surrounded(images), images.preparation.size
    surroundings, pixels, placements = images.surroundings or (), np.empty_like(images.pixels), []
    for span in spans(len(images), _FACES_AT_ONCE):
        progress("Aligning", span.start, len(images))
        pictures = [around.pixels for around in surroundings[span]]
        poses = aligner.poses(pictures, size) if aligner else np.zeros((len(pictures), 4))
        middle = Placement.upright(*margins(size), *size, pictures[0].shape[1::-1])
        for at, move in enumerate(zip(*shift_and_zoom(poses), strict=True), span.start):
            pixels[at] = cut_out(surroundings[at].pixels, middle.moved(*move), size)
            placements.append(surroundings[at].start.moved(*map(complex, move)))
    preparation = replace(images.preparation, aligner=aligner)
    return replace(images, pixels=pixels, placements=tuple(placements), preparation=preparation)


def self_aligned(images: ImageSet, progress: Progress = silent) -> ImageSet:
    """Images that are to be aligned, by what they alone teach. Others come back as they are."""
    aligner = images.preparation.aligner
    if images.surroundings is None or (aligner and aligner.learned_from == len(images)):
        return images
    return aligned(images, aligner_of(images, progress), progress)
