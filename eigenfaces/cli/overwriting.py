"""Keeping a command's output off its input."""

from pathlib import Path

from eigenfaces.data.labels import IMAGE_SUFFIX
from eigenfaces.errors import EigenfacesError
from eigenfaces.support.files import PathLike


def require_apart(out: Path | None, *inputs: PathLike) -> None:
    """Refuse to write a file over an input."""
    for given in map(Path, inputs):
        if out is not None and out.exists() and given.is_file() and out.samefile(given):
            raise EigenfacesError(f"--out {out} is also an input. Choose another name.")


def require_outside(out: Path | None, *sources: str) -> None:
    """Refuse to write images, under their own names, where the originals lie."""
    if out is None:
        return
    folder = out.resolve()
    for source in (Path(source).resolve() for source in sources if Path(source).exists()):
        is_beside = IMAGE_SUFFIX.search(source.name) and folder == source.parent
        if is_beside or folder.is_relative_to(source):
            raise EigenfacesError(
                f"--out {out} would put new images among the originals. Choose another folder."
            )
