"""Running recipes through a protocol. Everything learned is learned inside the split."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenfaces.data.classes import classes_of, natural_key
from eigenfaces.data.fingerprints import identical_groups
from eigenfaces.data.imageset import NO_FACE, ImageSet, joined, require_strangers
from eigenfaces.data.inmemory import Loadable
from eigenfaces.data.loading import load_with
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError, counted, some_of, warn
from eigenfaces.evaluation.protocols import DEFAULT_PROTOCOL, REPEATS, Split, splits
from eigenfaces.evaluation.results import STRANGER, Experiment, Result, Trials
from eigenfaces.recognition.choice import choose
from eigenfaces.recognition.features import Features
from eigenfaces.recognition.recipe import Recipe, as_recipe
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.support.arrays import Array, flattened
from eigenfaces.support.progress import Progress, silent

_MANY_SPLITS, _FEW_IMAGES = 8, 700
_BORDER_SHARE = 0.1
_STRANGER_LABEL = "(stranger)"


def evaluate(
    source: Loadable,
    methods: str | Recipe | Sequence[str | Recipe] = "auto",
    protocol: str | None = None,
    *,
    test: Loadable | None = None,
    strangers: Loadable | None = None,
    open_set: int = 0,
    control: bool = False,
    repeats: int = REPEATS,
    seed: int = 0,
    options: LoadOptions | None = None,
    progress: Progress = silent,
) -> Experiment:
    """Train and test each method on the same splits.

    Args:
        methods: names of methods, or `Recipe`s.
        protocol: `first:N` or `random:N` images of each class train, `kfold:K` (the default,
            with 5), `loo`, or `train:GLOB,GLOB` for the images whose names match.
        test: in place of a protocol, train on all of `source` and test on this.
        strangers: images of people who are not enrolled, for an open-set test.
        open_set: make strangers of the last so many classes.
        control: also score the images' borders alone, which shows if backgrounds give the answer.
        repeats: of `random:N`.
    """
    recipes = [as_recipe(m) for m in ([methods] if isinstance(methods, str | Recipe) else methods)]
    if test is not None and protocol is not None:
        raise EigenfacesError("give a protocol or a test set, not both.")
    if not recipes:
        raise EigenfacesError("give at least one method.")
    parts = [load_with(source, options, progress=progress)]
    preparation = parts[0].preparation
    if test is not None:
        parts.append(load_with(test, options, preparation, progress))
    if strangers is not None:
        unlabelled = options and replace(options, labels=None, label_pattern=None)
        others = load_with(strangers, unlabelled, preparation, progress)
        require_strangers(others, parts[0].require_labels())
        parts.append(replace(others, labels=(_STRANGER_LABEL,) * len(others)))
    images = joined(parts) if len(parts) > 1 else parts[0]
    protocol = None if test is not None else protocol or DEFAULT_PROTOCOL
    plan, misses = _plan(images, parts[0], protocol, open_set, repeats, seed)

    features = Features.of(images, progress if len(plan) == 1 else silent)
    results = tuple(_run(features, recipe, plan, misses, progress) for recipe in recipes)
    settings = {
        "protocol": protocol or "test set",
        "splits": len(plan),
        "seed": seed,
        "open_set": open_set,
        "images": len(images),
        "preparation": str(images.preparation),
    }
    border = _control(images, plan, misses, max(r.accuracy for r in results)) if control else None
    return Experiment(settings, results, border, _leaks(images, plan))


def _plan(
    images: ImageSet, first: ImageSet, protocol: str | None, open_set: int, repeats: int, seed: int
) -> tuple[list[Split], int]:
    """The splits, and how many of their tests are lost to photos in which no face was found."""
    # Missed photos keep their places, or `first:7` would train on someone's eighth.
    missed = [file for file in images.skipped if file.reason == NO_FACE]
    labels = [*images.require_labels(), *(file.label or "" for file in missed)]
    names = [*images.names, *(file.name for file in missed)]
    order = np.arange(len(names))
    if missed:
        order = np.array(sorted(order, key=lambda index: natural_key(names[index])))
    classes = classes_of(first.require_labels())[0]
    if not 0 <= open_set < len(classes):
        raise EigenfacesError(
            f"open_set must leave some of the {len(classes)} classes enrolled; got {open_set}."
        )
    enrolled = set(classes[: len(classes) - open_set])
    is_stranger = np.array([label not in enrolled for label in labels])
    if protocol is None:
        is_first = np.arange(len(labels)) < len(first)
        missed_in_first = sum(file.reason == NO_FACE for file in first.skipped)
        is_first[len(images) : len(images) + missed_in_first] = True
        whole = [
            Split(np.flatnonzero(is_first & ~is_stranger), np.flatnonzero(~is_first | is_stranger))
        ]
    else:
        ordered = splits(
            protocol,
            [labels[i] for i in order],
            [names[i] for i in order],
            is_stranger[order],
            repeats,
            seed,
        )
        whole = [Split(order[split.train], order[split.test]) for split in ordered]
    misses = sum(
        int(np.sum(~is_stranger[split.test[split.test >= len(images)]])) for split in whole
    )
    plan = [
        Split(split.train[split.train < len(images)], split.test[split.test < len(images)])
        for split in whole
    ]
    plan = [split for split in plan if len(split.test) and len(split.train)]
    _check_test_labels(labels, plan, {*classes[len(enrolled) :], _STRANGER_LABEL})
    return plan, misses


def _check_test_labels(
    labels: Sequence[str], plan: Sequence[Split], meant_as_strangers: set[str]
) -> None:
    trained = {labels[index] for split in plan[:2] for index in split.train}
    tested = {labels[index] for split in plan for index in split.test}
    unknown = sorted(tested - trained - meant_as_strangers, key=natural_key)
    if not tested & trained:
        raise EigenfacesError(
            "no test image has a label that was trained on: the tests have "
            f"{some_of(unknown) or 'none'}, "
            f"and the training images {some_of(sorted(trained, key=natural_key)) or 'none'}."
        )
    if unknown:
        warn(f"never trained on, and so counted as strangers, not as mistakes: {some_of(unknown)}.")


def _run(
    features: Features, recipe: Recipe, plan: Sequence[Split], misses: int, progress: Progress
) -> Result:
    is_repetitive = len(plan) >= _MANY_SPLITS and len(features) <= _FEW_IMAGES
    if is_repetitive and recipe.method in ("auto", "local"):
        features = features.shortened(recipe.lighting)
    chosen, columns = [], []
    for number, split in enumerate(plan):
        progress(f"Evaluating {recipe}", number, len(plan))
        training, probes = features.select(split.train), features.select(split.test)
        chosen.append(choose(training, recipe).recipe)
        recognizer = Recognizer.fit(training, chosen[-1])
        columns.append((np.full(len(probes), number), *_test(recognizer, probes, split)))
    trials = Trials(*(np.concatenate(column) for column in zip(*columns, strict=True)))
    return Result(recipe, tuple(chosen), trials, features.images, misses)


def _test(recognizer: Recognizer, probes: Features, split: Split) -> tuple[Array, ...]:
    matches, rows = recognizer.match(recognizer.embed(probes)), np.arange(len(probes))
    place = {label: index for index, label in enumerate(recognizer.classes)}
    true = np.array([place.get(label, STRANGER) for label in probes.labels])
    named = matches.ranking[:, 0]
    rank = np.where(true == STRANGER, STRANGER, np.argmax(matches.ranking == true[:, None], axis=1))
    references = (split.train[matches.references[rows, classes]] for classes in (named, true))
    return split.test, rank, matches.distances[rows, named], *references


def _control(images: ImageSet, plan: Sequence[Split], misses: int, best: float) -> Result:
    height, width = images.pixels.shape[1:3]
    down, across = (max(1, round(_BORDER_SHARE * side)) for side in (height, width))
    is_border = np.ones((height, width), bool)
    is_border[down:-down, across:-across] = False
    borders = replace(images, pixels=flattened(images.pixels[:, is_border])[:, None])
    result = _run(Features.of(borders), Recipe("pixels"), plan, misses, silent)
    chance = 1 / len(images.classes)
    if result.accuracy - chance > (best - chance) / 2 > 0:
        warn(
            f"the images' borders alone recognise {result.accuracy:.1%}, where chance is "
            f"{chance:.1%}. "
            "Backgrounds, hair or lighting give the answer away, so these scores flatter."
        )
    return replace(result, images=images)


def _leaks(images: ImageSet, plan: Sequence[Split]) -> tuple[tuple[str, str], ...]:
    group_of = np.full(len(images), -1)
    for number, group in enumerate(identical_groups(images)):
        group_of[group] = number
    twins: dict[int, int] = {}
    for split in plan:
        trained = {group_of[index]: index for index in split.train[group_of[split.train] >= 0]}
        twins |= {
            index: trained[group_of[index]] for index in split.test if group_of[index] in trained
        }
    leaks = tuple(
        (images.names[probe], images.names[twin]) for probe, twin in sorted(twins.items())
    )
    if leaks:
        warn(
            f"identical images sit on both sides of a split, which flatters the score. "
            f"{counted(len(leaks), 'test image')}: "
            f"{some_of([' = '.join(pair) for pair in leaks], 3)}. `exclude=` leaves files out."
        )
    return leaks
