"""What a format's reader is given."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eigenfaces.data.formats.spool import Spool
from eigenfaces.data.options import LoadOptions
from eigenfaces.imaging.geometry import Size, parse_size
from eigenfaces.support import limits
from eigenfaces.support.compression import open_unpacked

_START_BYTES = 1 << 16


@dataclass(frozen=True)
class Request:
    """A file to open, which stays so as long as `stack`.

    Attributes:
        memory_bytes: about how much of it may be held. More goes to a temporary file.
        is_loaded_whole: the caller will hold all its values, so too many are refused at once.
    """

    path: Path
    options: LoadOptions
    memory_bytes: float
    is_loaded_whole: bool
    stack: ExitStack

    @cached_property
    def start(self) -> bytes:
        """The first bytes, unpacked."""
        with open_unpacked(self.path) as file:
            return file.read(_START_BYTES)

    @property
    def size(self) -> Size | None:
        """Of the images in rows of pixels, if the user gave it."""
        return None if self.options.shape is None else parse_size(self.options.shape, "shape")

    def new_spool(self, width: int) -> Spool:
        return Spool(width, self.memory_bytes, self.stack)

    def require_room(self, name: object, size: int) -> None:
        """For a reader that knows beforehand how many bytes its images take."""
        if self.is_loaded_whole:
            limits.require_memory(name, size, limits.SMALLER_OR_STREAMED)
