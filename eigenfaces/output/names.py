"""File names made from images' names, so that no two images and no two classes share one."""

from collections.abc import Iterable

from eigenfaces.support.files import file_stem
from eigenfaces.text.names import IMAGE_SUFFIX


class UniqueNames:
    """Hands out safe relative paths. Case does not tell two apart, as on macOS and Windows."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._folders: dict[tuple[str, ...], str] = {(): ""}
        self._taken_by_folders = {name.casefold() for name in reserved}
        self._taken_by_files = set(self._taken_by_folders)

    def claim(self, name: str) -> str:
        """A path with no suffix for an image's name, such as `Dr_A/1` for `Dr. A/1.jpg`."""
        *folders, file = IMAGE_SUFFIX.sub("", name).strip("/").split("/")
        return self._free(self._folder(tuple(folders)) + file_stem(file), self._taken_by_files)

    def _folder(self, parts: tuple[str, ...]) -> str:
        if parts not in self._folders:
            wanted = self._folder(parts[:-1]) + file_stem(parts[-1])
            self._folders[parts] = self._free(wanted, self._taken_by_folders) + "/"
        return self._folders[parts]

    def _free(self, wanted: str, taken: set[str]) -> str:
        path, number = wanted, 1
        while path.casefold() in taken:
            number += 1
            path = f"{wanted}-{number}"
        taken.add(path.casefold())
        return path
