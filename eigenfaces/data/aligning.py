"""Aligning an image set: cutting each face again from its surroundings."""

from dataclasses import replace

import numpy as np

from eigenfaces.data.alignment import Alignment, Origin
from eigenfaces.data.fingerprints import fingerprints
from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.preparation import Preparation
from eigenfaces.errors import counted, warn
from eigenfaces.framing.alignment import LEAST_PHOTOS, Aligner, learn_aligner, shift_and_zoom
from eigenfaces.framing.placement import Placement, Surroundings, cut_out, margins
from eigenfaces.imaging.geometry import Size, widening
from eigenfaces.support.arrays import Array, Indices, flattened, spans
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


def aligned(images: ImageSet, aligner: Aligner | None, progress: Progress = silent) -> ImageSet:
    """The faces as the aligner places them or, with None, as they were first placed."""
    images, size = surrounded(images), images.preparation.size
    surroundings, pixels, placements = images.surroundings or (), np.empty_like(images.pixels), []
    for span in spans(len(images), _FACES_AT_ONCE):
        progress("Aligning", span.start, len(images))
        pictures = [around.pixels for around in surroundings[span]]
        poses = np.zeros((len(pictures), 4))
        if aligner:
            poses = aligner.poses(*_faces_alone(pictures, images.preparation))
            poses[:, :2] /= widening(images.preparation.margin)
        middle = Placement.upright(*margins(size), *size, pictures[0].shape[1::-1])
        for at, move in enumerate(zip(*shift_and_zoom(poses), strict=True), span.start):
            pixels[at] = cut_out(surroundings[at].pixels, middle.moved(*move), size)
            placements.append(surroundings[at].start.moved(*map(complex, move)))
    return with_origins(
        replace(
            images,
            pixels=pixels,
            placements=tuple(placements),
            preparation=replace(images.preparation, aligner=aligner),
            alignment=Alignment.PENDING,
        )
    )


def with_origins(images: ImageSet) -> ImageSet:
    """With the fingerprints of each face as it is, and as it lies in its surroundings."""
    across, down = margins(images.preparation.size)
    placed: list[int] = []
    for span in spans(len(images), _FACES_AT_ONCE):
        crops = [
            one.pixels[down:-down, across:-across] for one in (images.surroundings or ())[span]
        ]
        placed += fingerprints(flattened(np.array(crops))).tolist()
    return replace(images, origins=tuple(map(Origin, placed, fingerprints(images.matrix).tolist())))


def without_stale_surroundings(images: ImageSet) -> ImageSet:
    """Aligning anew would bring back the old faces of a set whose pixels were replaced."""
    if images.origins is None:
        return images
    if fingerprints(images.matrix).tolist() == [origin.aligned for origin in images.origins]:
        return images
    return replace(images, surroundings=None, origins=None)


def aligned_by_part(images: ImageSet, teachers: Indices, progress: Progress = silent) -> ImageSet:
    """All the faces, as an aligner places them that is learned from those at `teachers` alone."""
    if len(teachers) < LEAST_PHOTOS:
        warn(
            f"too few photos to learn to align from: {counted(len(teachers), 'photo')}, and it "
            f"takes {LEAST_PHOTOS}. They stay as they were placed."
        )
        return aligned(images, None, progress)
    surroundings = surrounded(images).surroundings or ()
    pictures = [surroundings[at].pixels for at in teachers.tolist()]
    aligner = learn_aligner(*_faces_alone(pictures, images.preparation), progress)
    return aligned(images, aligner, progress)


def _faces_alone(surroundings: list[Array], preparation: Preparation) -> tuple[list[Array], Size]:
    """The surroundings and the size that the crops would have without the user's margin.

    The aligner then goes by the face, and not by hair and background.
    """
    height, width = surroundings[0].shape[:2]
    trimmed_share = preparation.margin / widening(preparation.margin)
    across, down = int(trimmed_share * width), int(trimmed_share * height)
    inner = [picture[down : height - down, across : width - across] for picture in surroundings]
    face_width, face_height = (
        max(1, round(side / widening(preparation.margin))) for side in preparation.size
    )
    return inner, (face_width, face_height)


def self_aligned(images: ImageSet, progress: Progress = silent) -> ImageSet:
    """Images that are to be aligned, by what they alone teach. Others come back as they are."""
    if images.alignment is not Alignment.PENDING:
        return images
    images = aligned_by_part(images, np.arange(len(images)), progress)
    return replace(images, alignment=Alignment.OWN)


def as_first_placed(images: ImageSet) -> ImageSet:
    """For an experiment: without the work of an aligner that has seen the test photos."""
    if images.alignment.can_be_learned and images.preparation.aligner is not None:
        return aligned(images, None)
    return images


def warn_if_aligned_beforehand(images: ImageSet) -> None:
    if images.alignment is Alignment.GIVEN:
        warn(
            "these faces were aligned beforehand, which flatters the score if that aligner saw "
            "the test photos. Give the photos themselves with `align=True`, to align in each split."
        )
