"""Images' names: their suffixes, globs of them, and finding one that is written another way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

VIDEO_SUFFIXES = "avi|mp4|m4v|mov|mkv|webm|mpe?g|m2?ts|wmv|flv|ogv|3gp"
IMAGE_SUFFIX = re.compile(r"\.(p[bgpn]m|png|jpe?g|jfif|gif|bmp|tiff?|webp|avif|hei[cf])$", re.I)

Entry = TypeVar("Entry")


def composed(text: str) -> str:
    """Text in the one Unicode form that names are compared in. macOS stores accents apart."""
    return unicodedata.normalize("NFC", text)


def matches(path: str, globs: Sequence[str]) -> bool:
    """Whether a glob matches the path, or any run of its folders and file name."""
    parts = composed(path).split("/") if globs else []
    runs = ["/".join(parts[a:b]) for b in range(len(parts) + 1) for a in range(b)]
    return any(fnmatchcase(run, glob) for glob in map(_as_in_names, globs) for run in runs)


def _as_in_names(glob: str) -> str:
    return composed(glob).replace("\\", "/").removeprefix("./").rstrip("/")


def stem_of(path: str) -> str:
    return IMAGE_SUFFIX.sub("", path.rpartition("/")[2])


class NameLookup(Generic[Entry]):
    """Entries by name, which may have more folders or fewer than the image's, or no suffix."""

    def __init__(self, entries: Iterable[tuple[str, Entry]]) -> None:
        self._exact: dict[str, list[Entry]] = defaultdict(list)
        self._by_ending: dict[str, list[Entry]] = defaultdict(list)
        for name, entry in entries:
            endings = _endings(name)
            self._exact[endings[0]].append(entry)
            for ending in endings:
                self._by_ending[ending].append(entry)

    def find(self, name: str) -> list[Entry]:
        """The entries that match the name most closely."""
        whole, *shorter = _endings(name)
        others = [*shorter, *_endings(IMAGE_SUFFIX.sub("", name)), name.rpartition("#")[2]]
        found = self._exact.get(whole) or self._by_ending.get(whole)
        return found or next((self._exact[key] for key in others if key in self._exact), [])


def _endings(path: str) -> list[str]:
    # A table written for a spreadsheet has an apostrophe before what would be a formula.
    parts = composed(path).removeprefix("'").replace("\\", "/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
