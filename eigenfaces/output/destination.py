"""The rules for every place that results are written to.

1. No input is changed, through links too, and whatever the flags.
2. What the record does not show to be our own, unchanged, is set aside. Only `force` replaces it.
3. A run leaves no results of the run of its kind before it.

Results are made in a hidden folder, so a run that fails leaves the earlier ones whole.
"""

import errno
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from eigenfaces.errors import EigenfacesError, counted, some_of, warn
from eigenfaces.output.inputs import Input, first_input_among
from eigenfaces.output.record import RECORD_NAME, Entry, checksum, read_record, write_record
from eigenfaces.output.staging import remove, staging, swap_in
from eigenfaces.support.files import locked

SET_ASIDE = ".set-aside"
_NOT_OURS = "that eigenfaces has no record of, or that changed since"
# The copies of the user's photos that `group` makes.
GROUPED_PHOTOS = ("group-[0-9]*/[!.]*", "alone/[!.]*")


@dataclass(frozen=True)
class Destination:
    """Where one command's results go: a folder, or with `is_file` a single file.

    Attributes:
        force: replace what is in the way, whoever wrote it.
        may_join_inputs: new files may go among an input's images.
        copies: globs for the results that are copies of the user's photos. Any other file that
            matches would pass for one, and is set aside.
        tell: takes the remark on what was removed. What is set aside gets a warning.
    """

    path: Path
    command: str
    inputs: Sequence[Input] = ()
    is_file: bool = False
    force: bool = False
    may_join_inputs: bool = False
    copies: tuple[str, ...] = ()
    tell: Callable[[str], None] = lambda remark: None

    def check(self) -> None:
        """Refuse now whatever can be known before any work is done."""
        try:
            with suppress(FileNotFoundError):
                self.path.stat()
        except OSError as error:
            cause = "a file is in the way" if error.errno == errno.ENOTDIR else error.strerror
            raise EigenfacesError(f"cannot write {self.path}: {cause}.") from error
        if self.is_file and self.path.exists() and not self.path.is_file():
            kind = "a folder" if self.path.is_dir() else "not a regular file"
            raise EigenfacesError(f"cannot write {self.path}: it is {kind}. Give a file name.")
        if not self.is_file and self.path.exists() and not self.path.is_dir():
            raise EigenfacesError(f"cannot write {self.path}: it is a file. Give a folder.")
        new = [self._file_name] if self.is_file else []
        self._require_no_input(self._at_stake(new, read_record(self._folder)))
        self._require_outside_inputs([self.path])

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """A path to write to in place of `path`. What is there at the end is put in place."""
        with staging(self._folder, self._run) as staged:
            # The name as given chooses the format, though a link may lead to another.
            yield staged / self.path.name if self.is_file else staged
            if self.is_file:
                (staged / self.path.name).replace(staged / self._file_name)
            # Other commands may share the folder, and so the record.
            with locked(self._folder / RECORD_NAME.lstrip("."), shown=self.path):
                self._publish(staged)

    def write(self, writer: Callable[[Path], Iterable[Path] | Path]) -> list[Path]:
        """Call a function that writes to a path, and return the paths that its files get."""
        with self.writing() as staged:
            written = writer(staged)
            paths = [written] if isinstance(written, Path) else list(written)
        return [self.path / path.relative_to(staged) for path in paths]

    def set_aside(self) -> None:
        """Move the file at `path` out of the way."""
        shelter = self._free_shelter()
        shelter.mkdir(parents=True)
        shutil.move(self.path.resolve(), shelter)
        self._warn_of_set_aside([self._file_name], shelter)

    @property
    def _folder(self) -> Path:
        return self.path.resolve().parent if self.is_file else self.path.resolve()

    @property
    def _file_name(self) -> str:
        return self.path.resolve().name

    @property
    def _run(self) -> str:
        """What a later run has to share with this one to take its place."""
        return f"{self.command} {self._file_name}" if self.is_file else self.command

    def _publish(self, staged: Path) -> None:
        folder, record = self._folder, read_record(self._folder)
        new = {path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()}
        at_stake = self._at_stake(new, record)
        self._require_no_input(at_stake)
        if not self.is_file:
            self._require_outside_inputs({(folder / name).parent for name in new})
        self._require_room(new, at_stake)

        recorded = {entry.path: entry.sha256 for entry in record}
        foreign = [name for name in at_stake if not self._may_destroy(name, recorded, name in new)]
        added = [Entry(name, self._run, checksum(staged / name)) for name in new]
        ours = {name: recorded[name] for name in {*at_stake} - {*foreign} if name in recorded}
        last_copies = self._last_copies(ours, added)
        shelter, sheltered = self._free_shelter(), {*foreign, *last_copies}
        for name in new.intersection(at_stake) - sheltered:
            shutil.copymode(folder / name, staged / name)

        gone = {*at_stake, *new}
        kept = [one for one in record if one.path not in gone and (folder / one.path).exists()]
        write_record(staged / RECORD_NAME, kept + added)
        leaving = [*at_stake, RECORD_NAME] if (folder / RECORD_NAME).exists() else at_stake
        swap_in(folder, leaving, shelter, [*sorted(new), RECORD_NAME], staged)
        replaced = (shelter.relative_to(folder) / name for name in set(leaving) - sheltered)
        remove(folder, [*replaced, *(name for name in leaving if not (folder / name).exists())])

        if removed := [name for name in at_stake if name not in new and name not in sheltered]:
            count_text = counted(len(removed), "file")
            self.tell(f"removed {count_text} of the run before: {some_of(removed, 3)}.")
        if foreign:
            self._warn_of_set_aside(foreign, shelter)
        if last_copies:
            why = "that this run did not copy again, in case the originals are gone"
            self._warn_of_set_aside(last_copies, shelter, why)

    def _last_copies(self, leaving: dict[str, str], added: Sequence[Entry]) -> list[str]:
        """Of the files with these checksums, the copies of photos that are not made again.

        Having sorted their photos, people delete the originals.
        """
        if not self.copies or self.force:
            return []
        made_again = {entry.sha256 for entry in added}
        copies = (name for name in leaving if any(map(Path(name).match, self.copies)))
        return sorted(name for name in copies if leaving[name] not in made_again)

    def _at_stake(self, new: Iterable[str], record: Sequence[Entry]) -> list[str]:
        """The files that have to go: those in the way, and those of the run before."""
        folder, recorded = self._folder, {entry.path for entry in record}
        earlier = {entry.path for entry in record if entry.run == self._run}
        alike = (path for glob in self.copies for path in folder.glob(glob))
        earlier |= {path.relative_to(folder).as_posix() for path in alike} - recorded
        there = (name for name in {*new, *earlier} if os.path.lexists(folder / name))
        return sorted(name for name in there if not _is_real_folder(folder / name))

    def _may_destroy(self, name: str, recorded: dict[str, str], is_in_the_way: bool) -> bool:
        path = self._folder / name
        if path.is_symlink() or not path.is_file():
            return False
        if is_in_the_way and (self.force or not path.stat().st_size):
            return True
        return name in recorded and os.access(path, os.R_OK) and checksum(path) == recorded[name]

    def _require_no_input(self, names: Sequence[str]) -> None:
        if found := first_input_among((self._folder / name for name in names), self.inputs):
            raise EigenfacesError(
                f"writing to {self.path} would replace or remove {self._shown(found)}, which is "
                "among the originals and so also an input. Choose another place: not even "
                "`force=True` changes an input."
            )

    def _require_outside_inputs(self, places: Iterable[Path]) -> None:
        for place in () if self.may_join_inputs else places:
            if any(given.would_hold(place.resolve()) for given in self.inputs):
                raise among_the_originals(self.path)

    def _require_room(self, new: set[str], leaving: Sequence[str]) -> None:
        """Refuse where a folder stands in a file's place, or a file in a folder's."""
        folders = {up.as_posix() for name in new for up in Path(name).parents} - set(leaving)
        for name in sorted(new | folders):
            path = self._folder / name
            is_no_folder = os.path.lexists(path) and not path.is_dir()
            if _is_real_folder(path) if name in new else is_no_folder:
                raise EigenfacesError(
                    f"cannot write to {self.path}: {self._shown(path)} is in the way. Move it, or "
                    "choose another place."
                )

    def _free_shelter(self) -> Path:
        shelters = (self._folder / SET_ASIDE / str(number) for number in count(1))
        return next(shelter for shelter in shelters if not os.path.lexists(shelter))

    def _warn_of_set_aside(self, names: Sequence[str], shelter: Path, why: str = _NOT_OURS) -> None:
        warn(
            f"set aside {counted(len(names), 'file')} {why}: {some_of(names)}. "
            f"Look in {self._shown(shelter)}"
        )

    def _shown(self, path: Path) -> Path:
        """A path in the folder, starting as the user wrote it."""
        given = self.path.parent if self.is_file else self.path
        return given / path.relative_to(self._folder) if given.resolve() == self._folder else path


def among_the_originals(path: Path) -> EigenfacesError:
    return EigenfacesError(
        f"writing to {path} would put new files among the originals, where a later run would read "
        "them. Choose another place. `force=True` allows new files there, but changes no original."
    )


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
