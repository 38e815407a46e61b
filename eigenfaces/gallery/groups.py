"""A folder for each group of faces, with contact sheets and a table."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from eigenfaces.data.formats.containers import CONTACT_SHEET
from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.readers import ArrayReader
from eigenfaces.data.source import open_listing
from eigenfaces.discovery.groups import Groups
from eigenfaces.framing.placement import cut_out
from eigenfaces.gallery.discovery import contact_sheet_count, plot_groups
from eigenfaces.gallery.imagefiles import ImageWriter, photo_of, photos_in
from eigenfaces.gallery.style import save_figure
from eigenfaces.output.copies import copiers
from eigenfaces.output.destination import Destination
from eigenfaces.output.inputs import Input
from eigenfaces.output.leftovers import GROUPED_PHOTOS
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike, write_csv
from eigenfaces.support.processes import run_side_by_side
from eigenfaces.text.names import IMAGE_SUFFIX

# Times the face's side. The face detector can find a face again in that much of its photo.
_PORTRAIT_WIDENING = 2
_PORTRAIT_SIZE = (256, 256)


def write_groups(
    groups: Groups,
    out: PathLike,
    source: PathLike | None = None,
    options: LoadOptions | None = None,
) -> list[Path]:
    """A folder for each group, a contact sheet and a table. Returns their paths.

    The files of `source`, which was grouped, are copied. Without it, the images are written. They
    take the place of an earlier grouping's, by the same rules as on the command line.
    """
    exclude = options.exclude if options else ()
    inputs = [] if source is None else [Input(Path(source).expanduser(), exclude)]
    destination = Destination(
        Path(out), "group", inputs, copies=GROUPED_PHOTOS, may_join_inputs=True
    )
    destination.check()
    return destination.write(lambda folder: fill_group_folders(groups, folder, source, options))


def fill_group_folders(
    groups: Groups, folder: Path, source: PathLike | None, options: LoadOptions | None
) -> list[Path]:
    """As `write_groups`, in an empty folder."""
    images, titles, writer = groups.images, groups.titles, ImageWriter(folder)
    paths: dict[int, Path] = {}

    def place_of(at: int) -> str:
        return f"{titles[groups.numbers[at]]}/{images.names[at].replace('/', '_')}"

    with copiers(source, options) as copy_to:
        for at, name in enumerate(images.names):
            if name in copy_to:
                suffix = IMAGE_SUFFIX.search(name)
                paths[at] = writer.claim(place_of(at), suffix[0] if suffix else "")
                copy_to[name](paths[at])
    others = [at for at in range(len(images)) if at not in paths]
    for at, picture in _portraits(images, others, source, options):
        paths[at] = writer.write(place_of(at), picture)

    rows = (
        [
            name,
            titles[groups.numbers[at]],
            paths[at].relative_to(folder).as_posix(),
            name in copy_to,
        ]
        for at, name in enumerate(images.names)
    )
    pages = range(1, contact_sheet_count(groups) + 1)
    return [
        *(folder / title for title in dict.fromkeys(titles)),
        *run_side_by_side([partial(_write_sheet, groups, page, folder) for page in pages]),
        write_csv(folder / "groups.csv", ["name", "group", "file", "copied"], rows),
    ]


def _write_sheet(groups: Groups, page: int, folder: Path) -> Path:
    name = CONTACT_SHEET if page == 1 else f"{CONTACT_SHEET}-{page}"
    return save_figure(plot_groups(groups, page), folder / f"{name}.png")


def _portraits(
    images: ImageSet, wanted: list[int], source: PathLike | None, options: LoadOptions | None
) -> Iterator[tuple[int, Array]]:
    """For faces that are no whole file: each with its surroundings if it can, or else as it is."""
    faces_of_photo = defaultdict(list)
    for at in wanted:
        faces_of_photo[photo_of(images.names[at])].append(at)
    if wanted and source is not None and images.placements is not None:
        with open_listing(source, options) as reader:
            names = set(faces_of_photo)
            photos = () if isinstance(reader, ArrayReader) else photos_in(reader, names, options)
            for name, photo in photos:
                for at in faces_of_photo.pop(name, []):
                    around = (
                        images.placements[at].trimmed(_PORTRAIT_SIZE).scaled(_PORTRAIT_WIDENING)
                    )
                    yield at, cut_out(photo, around, _PORTRAIT_SIZE)
    for faces in faces_of_photo.values():
        yield from ((at, images[at].to_8_bit()[0]) for at in faces)
