"""What reading a source has met, and what the user is told of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from eigenfaces.data.formats.decode import LFS_POINTER
from eigenfaces.data.imageset import NO_FACE, Skipped
from eigenfaces.data.preparation import Preparation
from eigenfaces.errors import EigenfacesError, counted, some_of, warn
from eigenfaces.imaging.geometry import Size, commonest, size_text
from eigenfaces.text.labels import warn_of_look_alikes


@dataclass
class Findings:
    """What reading has met so far."""

    count: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    sizes: Counter[Size] = field(default_factory=Counter)
    odd_sized: list[str] = field(default_factory=list)
    labels: Counter[str] = field(default_factory=Counter)
    crowded: list[str] = field(default_factory=list)
    animated: list[str] = field(default_factory=list)

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.count + other.count,
            self.skipped + other.skipped,
            self.sizes + other.sizes,
            self.odd_sized + other.odd_sized,
            self.labels + other.labels,
            self.crowded + other.crowded,
            self.animated + other.animated,
        )

    def conclude(self, name: str, preparation: Preparation, every_face: bool) -> None:
        """Fail if nothing was read, and otherwise warn of odd files and labels."""
        # To `identify`, a photo without a face is an answer, not a fault.
        faults = [file for file in self.skipped if file.reason != NO_FACE or not every_face]
        if not self.count and len(faults) == len(self.skipped):
            raise _no_images(name, faults)
        if faults:
            listing = some_of([f"{file.name} ({file.reason})" for file in faults], 10)
            warn(f"skipped {counted(len(faults), 'file')}: {listing}.")
        if self.crowded:
            warn(
                f"several faces in {some_of(self.crowded)}: only the clearest is used. If that "
                "may be someone else's, crop the photo first."
            )
        if self.animated:
            warn(
                f"only the first frame of {some_of(self.animated)} is used. Give an animation by "
                "itself to read every frame."
            )
        if self.odd_sized and not (preparation.crop_faces or preparation.box):
            warn(
                f"most images are {size_text(commonest(self.sizes))}, but not "
                f"{some_of(self.odd_sized)}. All are scaled and trimmed to "
                f"{size_text(preparation.size)}."
            )
        warn_of_look_alikes(self.labels)


def _no_images(name: str, skipped: Sequence[Skipped]) -> EigenfacesError:
    pointers = sum(file.reason == LFS_POINTER for file in skipped)
    if not skipped:
        cause = "it is empty, or holds only notes and hidden or excluded files"
    elif pointers == 1:
        cause = "the file is a Git LFS pointer. Run `git lfs pull` there"
    elif pointers:
        cause = f"{pointers:,} files are Git LFS pointers. Run `git lfs pull` there"
    else:
        cause = some_of([_fault(file) for file in skipped], 3)
    return EigenfacesError(f"no images in {name}: {cause}.")


def _fault(file: Skipped) -> str:
    return (
        f"{NO_FACE} in {file.name}" if file.reason == NO_FACE else f"{file.name} is {file.reason}"
    )
