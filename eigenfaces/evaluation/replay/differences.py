"""What differs between two runs' settings, in sentences."""

from collections.abc import Iterator
from typing import Any

from eigenfaces.errors import counted
from eigenfaces.evaluation.record import FIGURES
from eigenfaces.support.files import Record

_SOURCES = {"source": "the source", "test": "the test set", "strangers": "the strangers' set"}
_LISTS = {
    "splits": "the splits differ: other images train and test.",
    "pairs": "the pairs differ: the lists name other photos or answers, or make other folds.",
}
_MOST_FIGURES_NAMED = 5
_BELOW_WHAT_IS_PRINTED = 1e-4


def in_versions(then: Record, now: Record) -> Iterator[str]:
    for name, version in now.items():
        if then.get(name) != version:
            yield f"the version of {name} differs: it is {version}, and was {then.get(name)}."


def in_checksums(then: Record, now: Record) -> Iterator[str]:
    for key, noun in _SOURCES.items():
        if key in now and then.get(key) != now[key]:
            yield f"the data differs: {noun} {_change_in_images(then.get(key), now[key])}."
    yield from (text for key, text in _LISTS.items() if then.get(key) != now.get(key))
    for name, checksum in now["code"].items():
        if not isinstance(then.get("code"), dict) or then["code"].get(name) != checksum:
            yield f"the code differs: the file of {name} has changed."


def _change_in_images(then: Any, now: Record) -> str:
    if not isinstance(then, dict):
        return "has no saved checksum"
    if then.get("images") != now["images"]:
        return f"has {counted(now['images'], 'image')}, and had {then.get('images')}"
    changed = [part for part in ("names", "labels", "pixels") if then.get(part) != now[part]]
    return f"has as many images, but their {' and '.join(changed) or 'checksums'} have changed"


def in_figures(then: list[Record], now: list[Record]) -> Iterator[str]:
    if len(then) != len(now):
        yield f"the figures differ: there are {len(now)} results, and there were {len(then)}."
        return
    changes = [
        (new, change) for old, new in zip(then, now, strict=True) if (change := _change(old, new))
    ]
    for new, change in changes[:_MOST_FIGURES_NAMED]:
        row = ", ".join(filter(None, (new.get(key) for key in ("name", "protocol", "degrade"))))
        yield f"the figures differ: {row} {change}."
    if more := changes[_MOST_FIGURES_NAMED:]:
        yield f"the figures differ in {counted(len(more), 'more row')}."


def _change(old: Record, new: Record) -> str | None:
    if _score(old) != _score(new):
        return f"gets {_score(new)}, and got {_score(old)}"
    changed = [key for key in FIGURES if not _are_alike(old.get(key), new.get(key))]
    return f"gets as many right, but differs in {' and '.join(changed)}" if changed else None


def _score(result: Record) -> str:
    return f"{result.get('correct')} of {result.get('total')}"


def _are_alike(old: Any, new: Any) -> bool:
    """For values as in JSON, where a rate that is undefined is null."""
    if isinstance(old, dict) and isinstance(new, dict):
        return _are_alike(list(old.values()), list(new.values()))
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_are_alike, old, new))
    if isinstance(old, int | float) and isinstance(new, int | float):
        return abs(old - new) <= _BELOW_WHAT_IS_PRINTED
    return bool(old == new)
