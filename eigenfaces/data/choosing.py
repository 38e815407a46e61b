"""The preparation that a source gets, from its options and its images."""

from dataclasses import replace

from eigenfaces.data.inmemory import HeldReader
from eigenfaces.data.opening import Reader
from eigenfaces.data.options import LoadOptions, Transforms
from eigenfaces.data.placing import eye_table, placing_asked, placing_for, warn_if_placed_otherwise
from eigenfaces.data.preparation import FACE_SIZE, LONGEST_WORKING_SIDE, Preparation
from eigenfaces.data.readers import ArrayReader
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.imaging.geometry import (
    PixelBox,
    Size,
    commonest,
    parse_box,
    parse_size,
    size_text,
    widening,
    within,
)


def choose_preparation(reader: Reader, options: LoadOptions) -> Preparation:
    if isinstance(reader, HeldReader) and options == LoadOptions():
        return reader.images.preparation
    if (crops := _preparation_of_crops(reader)) is not None:
        return _for_crops(crops, reader, options)

    placed_by = placing_asked(options)
    if options.margin and placed_by is None:
        raise EigenfacesError(
            "`margin=` widens a crop, so say where the faces are, as with `crop_faces=True`."
        )
    box = None if options.box is None else parse_box(options.box)
    usual_size, margin = _framing(options, box)
    if options.size is not None:
        size = parse_size(options.size)
    else:
        size = usual_size if placed_by or not reader.sizes else _own_size(reader, options)
    finds_faces = placed_by not in (None, "box")
    return Preparation(
        *size, options.color, finds_faces, reader.value_range, box, None, placed_by, margin
    )


def _preparation_of_crops(reader: Reader) -> Preparation | None:
    """For faces in memory that are cut out already."""
    if isinstance(reader, HeldReader) and reader.images.boxes is not None:
        return reader.images.preparation
    return None


def _for_crops(crops: Preparation, reader: Reader, options: LoadOptions) -> Preparation:
    if options.margin not in (None, crops.margin):
        raise EigenfacesError("these faces are cut out already. Give `margin=` with their photos.")
    width, height = _own_size(reader, options) if options.size is None else parse_size(options.size)
    return replace(
        crops,
        width=width,
        height=height,
        color=options.color,
        value_range=reader.value_range,
        aligner=None if options.align else crops.aligner,
    )


def _framing(options: LoadOptions, box: PixelBox | None) -> tuple[Size, float]:
    """The size of face crops unless another is asked for, and their margin."""
    margin = options.margin or 0.0
    if box:
        width, height = (round(side * widening(margin)) for side in box[2:])
        return within((width, height), LONGEST_WORKING_SIDE), margin
    if options.eyes is None:
        return FACE_SIZE, margin
    table = eye_table(options)
    written_size = table.crop_size() if options.size is None else None
    return written_size or FACE_SIZE, table.crop_margin() if options.margin is None else margin


def _own_size(reader: Reader, options: LoadOptions) -> Size:
    size = Transforms.of(options).size(commonest(reader.sizes))
    if isinstance(reader, ArrayReader) or max(size) <= LONGEST_WORKING_SIDE:
        return size
    smaller = within(size, LONGEST_WORKING_SIDE)
    warn(
        f"images of {size_text(size)} are scaled down to {size_text(smaller)}. `size=` "
        "chooses another size, and `crop_faces=True` keeps only the faces of photos."
    )
    return smaller


def check_placing(name: str, reader: Reader, training: Preparation, options: LoadOptions) -> None:
    """Warn if a source's faces are framed otherwise than a model's training faces were."""
    crops = _preparation_of_crops(reader)
    if crops is None:
        warn_if_placed_otherwise(name, placing_for(training, options), training)
    elif crops.margin != training.margin:
        warn(
            f"the training faces have a margin of {training.margin:g}, but those of {name} have "
            f"{crops.margin:g}, so their scores and distances may be far off. Give their photos."
        )
    # The crops that a model of format 1 or 2 has made do not say what placed them.
    elif crops.placed_by is not None or placing_for(crops, LoadOptions()) is None:
        warn_if_placed_otherwise(name, crops.placed_by, training)
