"""What a video and an animation have in common: frames that can only be read in order."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from PIL import Image

from eigenfaces.imaging.geometry import Size

Frames = Generator[Callable[[], Image.Image], None, None]
"""For each frame in turn, a function that gives it in RGB. It serves until the next is taken."""


class Clip(NamedTuple):
    """Frames of one `size`, and their `times` in seconds. Each call of `play` starts anew."""

    play: Callable[[], Frames]
    times: Sequence[float]
    size: Size
    seems_cut_short: bool
