"""Reading a span of the frames of a video or an animation."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from eigenfaces.data.cutting import Batch, Cut, Cutter
from eigenfaces.data.formats.clips import Clip, Frames
from eigenfaces.data.imageset import Skipped
from eigenfaces.data.labels.paths import labels_from_paths
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.framing.locators import Photo
from eigenfaces.imaging.geometry import Size
from eigenfaces.imaging.levels import EIGHT_BIT, ValueRange
from eigenfaces.support.arrays import Array
from eigenfaces.support.processes import map_on_cores
from eigenfaces.text.names import matches

_SECONDS_OF_AN_INSTANT = 0.2


class _Player:
    """Goes forward through a clip, and starts again only if an earlier frame is asked for."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._lock = threading.Lock()
        self._frames: Frames | None = None
        self._next_number = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return _Player, (self._clip,)

    def frame(self, number: int) -> Image.Image:
        with self._lock:
            if self._frames is None or number < self._next_number:
                self.close()
                self._frames, self._next_number = self._clip.play(), 0
            wanted = next(islice(self._frames, number - self._next_number, None), None)
            self._next_number = number + 1
            if wanted is None:
                raise EigenfacesError("a video became shorter while it was being read.")
            return wanted()

    def close(self) -> None:
        if self._frames is not None:
            self._frames.close()


@dataclass(frozen=True)
class ClipReader:
    """The frames with these `numbers`, counted from 0. Each is named as `party.mp4#17`."""

    name: str
    clip: Clip
    player: _Player
    numbers: Sequence[int]
    labels: Sequence[str]
    refused: Sequence[Skipped] = ()
    is_sequential: bool = False
    value_range: ValueRange = field(default=EIGHT_BIT, init=False)

    @classmethod
    def of(
        cls, clip: Clip, name: str, folder: str, options: LoadOptions, stack: ExitStack
    ) -> "ClipReader":
        """Every frame has the label that a photo would have in the clip's place."""
        if clip.seems_cut_short:
            warn(
                f"{name} seems to be cut short: it ends after {counted(len(clip.times), 'frame')}, "
                f"at {clip.times[-1]:.1f} s."
            )
        taken = range(0, len(clip.times), options.every)
        numbers = [number for number in taken if not matches(f"{name}#{number}", options.exclude)]
        player = _Player(clip)
        stack.callback(player.close)
        return cls(name, clip, player, numbers, [*labels_from_paths([name], folder)] * len(numbers))

    def __len__(self) -> int:
        return len(self.numbers)

    def all_names(self, span: slice = slice(None)) -> Sequence[str]:
        return [f"{self.name}#{number}" for number in self.numbers[span]]

    def time_of(self, name: str) -> float:
        """In seconds, of a frame or of a face in it."""
        number = name.removeprefix(f"{self.name}#").partition("#")[0]
        return self.clip.times[int(number)]

    def part(self, span: slice) -> "ClipReader":
        return replace(self, numbers=self.numbers[span], labels=self.labels[span])

    @property
    def sizes(self) -> Counter[Size]:
        return Counter({self.clip.size: len(self)})

    def sizes_by_name(self) -> dict[str, Size]:
        return dict.fromkeys(self.all_names(), self.clip.size)

    def pages(self, index: int, color: bool, enough: Size | None) -> Iterable[tuple[Array, Size]]:
        """The one picture of a frame, which may be reduced to `enough`, and its full size."""
        frame = self.player.frame(self.numbers[index])
        size, frame = frame.size, frame if color else frame.convert("L")
        factor = 1 if enough is None else max(1, min(size[0] // enough[0], size[1] // enough[1]))
        return [(np.asarray(frame.reduce(factor)), size)]

    def read(self, span: slice, cutter: Cutter) -> Batch:
        names, labels, color = self.all_names(span), self.labels[span], cutter.preparation.color
        # Without a face to place, a picture is only scaled, and one filter does that best.
        enough = None if cutter.locate is None else cutter.enough
        frames = [page for at in range(len(self))[span] for page in self.pages(at, color, enough)]
        step = cutter.options.every * self.clip.times[-1] / max(1, len(self.clip.times) - 1)
        is_dense = 0 < step < _SECONDS_OF_AN_INSTANT

        def cut(at: int) -> list[Cut | Skipped]:
            picture, size = frames[at]
            return cutter.cut(Photo(names[at], picture, EIGHT_BIT, size, is_dense), labels[at])

        count = len(frames)
        outcomes = map_on_cores(cut, count) if cutter.detects else map(cut, range(count))
        return cutter.batch(outcomes, labelled=True)
