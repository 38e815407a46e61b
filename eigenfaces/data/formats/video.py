"""Video files, through OpenCV and its FFmpeg. Only the file itself is ever opened."""

import os
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from eigenfaces.data.formats.decode import image_kind
from eigenfaces.data.formats.request import Request
from eigenfaces.errors import EigenfacesError
from eigenfaces.imaging.geometry import Size
from eigenfaces.support import limits
from eigenfaces.support.opencv import opencv

Frames = Generator[Callable[[], Image.Image], None, None]
"""For each frame in turn, a function that gives it in RGB. It serves until the next is taken."""


class Clip(NamedTuple):
    """Frames of one `size`, and their `times` in seconds. Each call of `play` starts anew."""

    play: Callable[[], Frames]
    times: Sequence[float]
    size: Size
    seems_cut_short: bool


# FFmpeg's name for each container, and how its files start. None of them refers to other files.
_CONTAINERS = {
    "avi": rb"RIFF....AVI ",
    "mov": rb"....(ftyp|moov|mdat|wide)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "mpeg": rb"\0\0\x01\xba",
    "mpegts": rb"(....)?G.{187}(....)?G.{187}(....)?G",
    "asf": rb"\x30\x26\xb2\x75",
    "flv": rb"FLV\x01",
    "ogg": rb"OggS",
}
_PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|\[playlist\]|\w+://)")
_SETTINGS = {
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": (
        f"protocol_whitelist;file|format_whitelist;{','.join(_CONTAINERS)}"
    ),
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}
_USUAL_FRAME_RATE = 25
# A file's stated length is an estimate, which may be this many frames, or this share, too long.
_SPARE_FRAMES, _SPARE_SHARE = 3, 0.02


def is_video(request: Request) -> bool:
    """Also true of a playlist, so that it is refused as one."""
    return _is_container(request.start) or bool(_PLAYLIST.match(request.start))


def _is_container(start: bytes) -> bool:
    is_known = any(re.match(rule, start, re.DOTALL) for rule in _CONTAINERS.values())
    # Text has no zero bytes, and a photo may be in a container too.
    return is_known and b"\0" in start and image_kind(start) is None


def open_video(request: Request) -> Clip:
    """The frames are counted by going through them, since a file's own count may be wrong."""
    path = request.path
    if not _is_container(request.start):
        raise EigenfacesError(f"{path} is a playlist, and is not followed. Give a video file.")
    cv2, times, size = opencv("reading a video"), list[float](), (0, 0)
    with _capture(path) as capture:
        rate = capture.get(cv2.CAP_PROP_FPS)
        step = 1 / (rate if rate > 0 else _USUAL_FRAME_RATE)
        stated_length = capture.get(cv2.CAP_PROP_FRAME_COUNT) * step
        while capture.grab():
            if not times:
                size = _retrieved(capture).size
                limits.require_image(path, size[0] * size[1])
            time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # Some frames have no time of their own.
            times.append(time if not times or time > times[-1] else times[-1] + step)
    if not times:
        raise EigenfacesError(
            f"cannot read {path}: it is damaged or cut short, holds no pictures, or is in a codec "
            "that this OpenCV lacks."
        )
    times = [round(time - times[0], 6) for time in times]
    missing = stated_length - (times[-1] + step)
    is_short = missing > max(_SPARE_FRAMES * step, _SPARE_SHARE * stated_length)
    return Clip(partial(_frames, path), times, size, is_short or _is_cut_avi(request))


def _is_cut_avi(request: Request) -> bool:
    stated_bytes = int.from_bytes(request.start[4:8], "little")
    return request.start.startswith(b"RIFF") and stated_bytes > request.path.stat().st_size


def _frames(path: Path) -> Frames:
    with _capture(path) as capture:
        while capture.grab():
            yield partial(_retrieved, capture)


def _retrieved(capture: Any) -> Image.Image:
    is_read, frame = capture.retrieve()
    if not is_read:
        raise OSError("a frame cannot be decoded")
    return Image.frombytes("RGB", frame.shape[1::-1], frame.data, "raw", "BGR")


@contextmanager
def _capture(path: Path) -> Iterator[Any]:
    cv2 = opencv("reading a video")
    # A decoder's threads would not survive the fork that finds faces.
    one_thread = [cv2.CAP_PROP_N_THREADS, 1] if hasattr(cv2, "CAP_PROP_N_THREADS") else []
    with _files_only(cv2):
        # An absolute path cannot be taken for an address.
        capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG, one_thread)
    try:
        # Phones store how the picture is to be turned.
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        yield capture
    finally:
        capture.release()


@contextmanager
def _files_only(cv2: Any) -> Iterator[None]:
    """OpenCV takes FFmpeg's options from the environment alone. Neither is to print anything."""
    before = {name: os.environ[name] for name in _SETTINGS if name in os.environ}
    logging = getattr(cv2.utils, "logging", cv2)
    level = logging.setLogLevel(0)
    os.environ.update(_SETTINGS)
    try:
        yield
    finally:
        for name in _SETTINGS:
            os.environ.pop(name, None)
        os.environ.update(before)
        logging.setLogLevel(level)
