"""Telling each image's class from its path, or from a pattern."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.text.names import IMAGE_SUFFIX, composed, stem_of

# The folder for the people whom `group` sees only once.
ALONE = "alone"
_SPLIT_FOLDER = re.compile(r"(train|test|val|valid|dev|eval)(ing|ation)?([ _-]?(set|data))?", re.I)
_NAMES_NOBODY = re.compile(
    r"(img|image|dsc[nf]?|pxl|p|photo|pic|frame|face|)[ _(-]*\d[\d _.()-]*", re.I
)
_BEFORE_COUNTER = re.compile(r"(.+?)(?:[ _.-]+\d+|[ _]*\(\d+\))")
_LOOSER_RULES = (
    re.compile(r"([^.]+)\..*"),
    re.compile(r"([^_-]+)[_-].*"),
    re.compile(r"(.*\D)\d+"),
)
# A name's first field, its leading letters or digits, and then its second and third fields.
_PATTERNS_TO_OFFER = (
    "^([^.]+)",
    "^([^._ -]+)",
    "^([A-Za-z]*[0-9]+)",
    "^([A-Za-z]+)",
    "^[^._ -]+[._ -]+([^._ -]+)",
    "^(?:[^._ -]+[._ -]+){2}([^._ -]+)",
)
_PERSON_AND_PHOTO = re.compile(r"(\D*\d{1,6})[ _.-]\d{1,4}")
_NUMBERED_PERSON = re.compile(r"(s|p|id|subject|person|user)[ _-]?\d+", re.I)
_COLLECTION = re.compile(
    r"(face|photo|image|img|picture|pic|people|person|known|gallery|reference|data|db|set|train"
    r"|test|probe|quer|download|document|desktop|member|staff|team|student|employee|new|tmp|temp)"
    r"(s|y|ies|ing|set|base)?",
    re.I,
)


def wrapper_of(paths: Sequence[str]) -> str:
    """The folders that all paths start with, with a closing slash."""
    first, last = min(paths).split("/")[:-1], max(paths).split("/")[:-1]
    shared = next((n for n, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), None)
    return "".join(
        folder + "/" for folder in first[: min(len(first), len(last)) if shared is None else shared]
    )


def _names_nobody(stems: Sequence[str]) -> bool:
    """Whether the files are only numbered, as a camera names them."""
    # In 007_1.png and face-8.1.png the first number is the label.
    is_paired = all(map(_PERSON_AND_PHOTO.fullmatch, stems))
    return all(map(_NAMES_NOBODY.fullmatch, stems)) and not is_paired


def is_one_class(names: Sequence[str], folder: str, is_inner: bool = False) -> bool:
    """Whether a lone folder, not the names of its files, says whom they show.

    `Alan/beach.png` and `known/alan.png` have the same form, so only the words tell them apart.
    `is_inner` is for a folder inside the source, where classes usually lie.
    """
    stems = [stem_of(name) for name in names]
    if _names_nobody(stems):
        return True
    if _COLLECTION.fullmatch(re.split(r"[ _-]", folder)[-1]) or _from_file_names(names) != stems:
        return False
    are_proper_names = 2 * sum(stem[:1].isupper() for stem in stems) > len(stems)
    if folder[:1].isupper() or _NUMBERED_PERSON.fullmatch(folder):
        return is_inner or not are_proper_names
    return is_inner and not are_proper_names


def labels_from_paths(names: Sequence[str], folder: str) -> list[str]:
    """The class folder of each name or, where there are none, what the file names say."""
    in_folders = [name for name in names if "/" in name]
    if not in_folders:
        return [folder] * len(names) if is_one_class(names, folder) else _from_file_names(names)
    if loose := [name for name in names if "/" not in name]:
        warn(f"outside the class folders, and so labelled by file name: {some_of(loose)}.")
    by_path = dict(zip(loose, _from_file_names(loose), strict=True))
    by_path.update(zip(in_folders, _from_folders(in_folders), strict=True))
    return [by_path[name] for name in names]


def warn_of_doubtful_labels(labels: Sequence[str], names: Sequence[str]) -> None:
    """Say so if labels give nothing to tell apart, or look like a wrong guess from file names."""
    if len(set(labels)) == 1:
        warn(
            f"every image has the label {labels[0]!r}, so there is only one class. If there "
            "are more, give each a folder, or use `labels=`."
        )
    if ALONE in labels:
        warn(
            f"{ALONE!r} is taken for one person, but `group` puts different people in that folder. "
            f"Move it out, or use `exclude='{ALONE}'`."
        )
    warn_of_guessed_labels(labels, names)


def warn_of_guessed_labels(labels: Sequence[str], names: Sequence[str]) -> None:
    """Say so if file names gave most classes one image, and offer a pattern that groups them."""
    sizes = Counter(labels)
    if len(sizes) < 2 or not _are_mostly_single(sizes) or not are_from_file_names(labels, names):
        return
    way_out = "give each class a folder, or use `labels=` or `label_pattern=`"
    if pattern := _grouping_pattern(names):
        classes = list(dict.fromkeys(labels_from_pattern(names, pattern)))
        # Outside the backticks, the quotes reach the command line, where a shell needs them.
        way_out = (
            f"`label_pattern=` '{pattern}' gives the classes {some_of(classes)}. Or give each "
            "class a folder, or use `labels=`"
        )
    warn(
        "the labels were guessed from the file names, and most classes have one image: "
        f"{some_of(list(sizes))}. If that is wrong, {way_out}."
    )


def _are_mostly_single(sizes: Counter[str]) -> bool:
    return 2 * list(sizes.values()).count(1) > len(sizes)


def _grouping_pattern(names: Sequence[str]) -> str | None:
    """The first that finds a label in every name, and makes several classes of several images."""
    for pattern in _PATTERNS_TO_OFFER:
        found = [re.search(pattern, stem_of(name)) for name in names]
        sizes = Counter(match[1] for match in found if match)
        if all(found) and len(sizes) > 1 and not _are_mostly_single(sizes):
            return pattern
    return None


def are_from_file_names(labels: Sequence[str], names: Sequence[str]) -> bool:
    pairs = zip(labels, names, strict=True)
    return all("/" not in name and "#" not in name and name.startswith(own) for own, name in pairs)


def _from_folders(names: Sequence[str]) -> list[str]:
    folders = [name.split("/")[:-1] for name in names]
    if all(_SPLIT_FOLDER.fullmatch(top) for top in {path[0] for path in folders}):
        return labels_from_paths([name.partition("/")[2] for name in names], folders[0][0])
    while len({path[0] for path in folders}) == 1 and min(map(len, folders)) > 1:
        folders = [path[1:] for path in folders]
    if max(map(len, folders)) == 1:
        return [path[0] for path in folders]
    tops_above = defaultdict(set)
    for path in folders:
        tops_above[path[-1]].add(path[0])
    # ada/2023 beside bob/2023 is a person and a session; men/bob beside women/ada is not.
    sessions = min(map(len, folders)) == 1 or max(map(len, tops_above.values())) > 1
    labels = [path[0 if sessions else -1] for path in folders]
    deepest = max(range(len(names)), key=lambda index: len(folders[index]))
    warn(
        f"the folders are several deep, so {names[deepest]} is taken to be of class "
        f"{labels[deepest]!r}. `label_pattern=` chooses otherwise."
    )
    return labels


def _from_file_names(names: Sequence[str]) -> list[str]:
    stems = [stem_of(name) for name in names]

    def by(rule: re.Pattern[str]) -> tuple[list[str], int]:
        found = [rule.fullmatch(stem) for stem in stems]
        labels = [match[1] if match else stem for match, stem in zip(found, stems, strict=True)]
        return labels, sum(map(bool, found))

    counted, hits = by(_BEFORE_COUNTER)
    if 2 * hits >= len(stems):
        return counted
    for rule in _LOOSER_RULES:
        labels, hits = by(rule)
        classes = len(set(labels))
        # A loose rule has to show real groups, or john_doe and john_smith would become one.
        is_yale_style = rule is _LOOSER_RULES[0] and not any(map(IMAGE_SUFFIX.search, names))
        if hits >= 0.9 * len(stems) and (is_yale_style or 2 <= classes <= len(stems) / 2):
            return labels
    return counted


def labels_from_pattern(names: Sequence[str], pattern: str) -> list[str]:
    """The group `label`, or the first group, or the whole match: in the path or the file name."""
    try:
        rule = re.compile(composed(pattern))
    except re.error as error:
        raise EigenfacesError(f"`label_pattern=` is not a regular expression: {error}.") from error
    group = "label" if "label" in rule.groupindex else min(rule.groups, 1)
    found = [rule.search(name) or rule.search(name.rpartition("/")[2]) for name in names]
    labels = [match[group] or "" if match else "" for match in found]
    if missed := [name for name, label in zip(names, labels, strict=True) if not label]:
        raise EigenfacesError(
            f"`label_pattern=` {pattern} finds no label in {some_of(missed)}. "
            "Widen the pattern, or leave those out with `exclude=`."
        )
    return labels
