"""Changing whom a model knows."""

import re
from dataclasses import replace
from numbers import Integral

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.labels.paths import are_from_file_names
from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.model.repeats import without_repeats
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.text.labels import label_text, warn_of_look_alikes
from eigenfaces.text.names import VIDEO_SUFFIXES, NameLookup, stem_of

_FRAME_NAME = re.compile(rf"\.({VIDEO_SUFFIXES}|gif|webp|png|avif)#\d+(#face\d+)?$", re.I)


def enrolled(recognizer: Recognizer, images: ImageSet, label: object) -> Recognizer:
    """With the images as further references, under `label` or else under their own."""
    given = images.require_labels() if label is None else [_checked(label)] * len(images)
    stems = list(map(stem_of, images.names))
    if (
        label is None
        and len(images) > 1
        and list(given) == stems
        and are_from_file_names(given, stems)
    ):
        warn(
            f"each file's name is taken for a person's: {some_of(stems)}. `label=` names them all."
        )
    if label is None and len(images) > 1 and all(map(_FRAME_NAME.search, images.names)):
        warn(
            f"every frame is taken to show one person, {some_of(sorted(set(given)))}. `label=` "
            "gives another name. For a clip of several people, use `group` first."
        )
    # An older model may hold a name in another Unicode form.
    spelling = {label_text(known): known for known in recognizer.classes}
    images = replace(images, labels=tuple(spelling.get(own, own) for own in given))
    enlarged = without_repeats(recognizer.enroll(images), len(images))
    newcomers = set(enlarged.classes) - set(recognizer.classes)
    if newcomers and not recognizer.recipe.steps.suits_newcomers:
        warn(
            f"{recognizer.recipe.method} recognises people enrolled later poorly. `fusion` is "
            "made for that."
        )
    warn_of_look_alikes(enlarged.classes, newcomers)
    return enlarged


def _checked(label: object) -> str:
    if not label_text(label).strip():
        raise EigenfacesError("the label is empty. Give a name.")
    return label_text(label)


def references_to_forget(
    recognizer: Recognizer, label: object, image: str | None, number: int | None
) -> list[int]:
    """The indices of a label's references, or of the one that all that is given agrees on."""
    if label is None and image is None and number is None:
        raise EigenfacesError("say what to forget: a label, or `image=` with a reference's name.")
    everything = list(range(len(recognizer.labels)))
    found = everything if label is None else recognizer.references_of(label)
    if image is not None:
        found = _named(recognizer, found, image)
    if number is not None:
        if not isinstance(number, Integral) or number - 1 not in found:
            raise EigenfacesError(
                f"`number=` {number!r} is not among {_listed(recognizer, found)}."
            )
        return [int(number) - 1]
    if image is not None and len(found) > 1:
        is_one_person = len({recognizer.labels[at] for at in found}) == 1
        raise EigenfacesError(
            f"{image} could be {_listed(recognizer, found)}. "
            + (
                "Choose one with `number=`."
                if is_one_person
                else "Give the label too, or `number=`."
            )
        )
    return found


def _named(recognizer: Recognizer, among: list[int], image: str) -> list[int]:
    found = NameLookup((recognizer.names[at], at) for at in among).find(str(image))
    if not found:
        listing = some_of([recognizer.names[at] for at in among], 3)
        raise EigenfacesError(f"no reference is called {image}. They are like {listing}.")
    return found


def _listed(recognizer: Recognizer, indices: list[int]) -> str:
    labels, names = recognizer.labels, recognizer.names
    return some_of([f"number {at + 1} ({names[at]} of {labels[at]})" for at in indices], 10)


def new_labels(recognizer: Recognizer, old: object, new: object) -> dict[str, str]:
    """For renaming: the new label of each spelling of the old one."""
    name = _checked(new)
    spellings = {recognizer.labels[at] for at in recognizer.references_of(old)}
    others = set(recognizer.classes) - spellings
    if name in others:
        raise EigenfacesError(
            f"{name!r} is enrolled already, and two people made one cannot be parted again. "
            "Forget one, and enrol their photos under the other's name."
        )
    warn_of_look_alikes([*others, name], {name})
    return dict.fromkeys(spellings, name)
