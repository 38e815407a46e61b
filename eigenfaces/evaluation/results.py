"""What an experiment found: a result for each method, and their comparisons."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.labels.classes import classes_of
from eigenfaces.evaluation import statistics
from eigenfaces.evaluation.statistics import RocCurve
from eigenfaces.evaluation.user_methods import UserEstimator
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.support.arrays import Array, Indices, Vector
from eigenfaces.support.display import html_table

STRANGER = -1
_MOST_RANKS = 20


class Trials(NamedTuple):
    """One entry for each time that an image was tested. Images are indices into the whole set.

    Attributes:
        rank: of the true class, from 0; `STRANGER` where that is not enrolled.
        match: the nearest reference of the class that was named.
        true_match: the nearest reference of the true class.
    """

    split: Indices
    probe: Indices
    rank: Indices
    distance: Vector
    match: Indices
    true_match: Indices


@dataclass(frozen=True, eq=False, repr=False)
class MethodResult:
    """What the result of one method holds, whether it named images or judged pairs.

    Attributes:
        recipe: as it was asked for.
        title: the name that the user gave the method.
        varied: the settings that tell it from the other results under its title.
        chosen: the recipe that really ran in each split.
        components_used: the most that a split kept, whether or not a number was asked for.
    """

    recipe: Recipe | UserEstimator
    title: str | None
    varied: tuple[str, ...]
    chosen: tuple[Recipe | UserEstimator, ...]
    components_used: int | None

    @property
    def is_right(self) -> Array:
        """For each test that counts, whether it got the right answer."""
        raise NotImplementedError

    @property
    def correct(self) -> int:
        """The tests that got the right answer."""
        return int(self.is_right.sum())

    @property
    def total(self) -> int:
        """The tests that count."""
        return len(self.is_right)

    @property
    def accuracy(self) -> float:
        """`correct` over `total`, from 0 to 1."""
        return self.correct / self.total

    @property
    def method(self) -> str:
        """Its title, or else the method's name with no settings."""
        return self.title or self.recipe.method

    @property
    def components(self) -> int | None:
        """The k that was really used, if one was asked for: at most that, and the data's rank."""
        return self.recipe.components and max(recipe.components or 0 for recipe in self.chosen)

    @property
    def used(self) -> Recipe | UserEstimator:
        """The recipe, with the k that was really used."""
        if isinstance(self.recipe, UserEstimator):
            return self.recipe
        return replace(self.recipe, components=self.components)

    @property
    def name(self) -> str:
        """Its title, or else the recipe, and for `auto` what it chose."""
        if self.title or self.recipe.method != "auto":
            return name_of(self)
        tally = Counter(map(str, self.chosen)).most_common()
        return "auto: " + ", ".join(
            name if len(tally) == 1 else f"{name} x{n}" for name, n in tally
        )

    def summary(self) -> dict[str, Any]:
        """Its entry in what `evaluate --json` prints.

        Returns:
            A dictionary of plain numbers, text and lists.
        """
        return {
            "method": self.method,
            "name": self.name,
            "components": self.components,
            "components_used": self.components_used,
        }


def name_of(result: MethodResult, recipe: Recipe | UserEstimator | None = None) -> str:
    """The recipe that was used, or one like it, under its title and with the swept settings."""
    recipe = recipe or result.used
    if not result.title or isinstance(recipe, UserEstimator):
        return result.title or str(recipe)
    swept = Recipe(recipe.method, **{name: getattr(recipe, name) for name in result.varied})
    return result.title + str(swept).removeprefix(recipe.method)


@dataclass(frozen=True, eq=False, repr=False)
class Result(MethodResult):
    """How one method named images, under one protocol and one level of damage.

    Its figures, such as `accuracy`, `interval` and `rank_accuracies`, are shares from 0 to 1.

    Attributes:
        trials: every single answer.
        images: the whole set, to which the indices of `trials` and `mistakes` refer.
        misses: the tests lost to photos in which no face was found.
        protocol: such as `random:3`.
        degrade: the damage done, such as `block:20`, and `probes` the images with it.
        has_scores: False for a classifier that only predicts, which has no ranks or open-set rates.
        basis: the first split's first basis images, if the method has any.
    """

    trials: Trials
    images: ImageSet
    misses: int
    protocol: str
    degrade: str | None
    probes: ImageSet
    has_scores: bool
    basis: Array | None

    @property
    def _ranks(self) -> Indices:
        return np.compress(self.trials.rank != STRANGER, self.trials.rank)

    @property
    def is_right(self) -> Array:
        """For each test of an enrolled class, whether that came first. `misses` are left out."""
        return np.asarray(self._ranks == 0)

    @property
    def split_accuracies(self) -> Vector:
        """(s,): the accuracy in each split."""
        splits = self.trials.split[self.trials.rank != STRANGER]
        return statistics.accuracy_by_group(self.is_right, splits)

    @property
    def sd(self) -> float | None:
        """Of the accuracy over the splits, where there are several of more than one image."""
        accuracies = self.split_accuracies
        return float(accuracies.std(ddof=1)) if 1 < len(accuracies) < self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. An image that was tested several times counts once."""
        probes = np.unique(self.trials.probe[self.trials.rank != STRANGER])
        return statistics.wilson_interval(self.accuracy, len(probes))

    @property
    def rank_accuracies(self) -> Vector:
        """The share with the true class among the first 1, 2, 3... names: the CMC curve."""
        ranks = min(_MOST_RANKS, len(set(self.images.require_labels()))) if self.has_scores else 1
        return statistics.cumulative_match(self._ranks, ranks)

    @property
    def mistakes(self) -> Indices:
        """(m, 3) images: the probe, the wrong match and the right match."""
        trials = self.trials
        return np.column_stack([trials.probe, trials.match, trials.true_match])[trials.rank > 0]

    @cached_property
    def _true_and_named(self) -> tuple[list[str], Array, Array]:
        labels, enrolled = self.images.require_labels(), self.trials.rank != STRANGER
        both = np.concatenate([self.trials.probe[enrolled], self.trials.match[enrolled]])
        tested, which = np.unique(both, return_inverse=True)
        classes, places = classes_of([labels[index] for index in tested.tolist()])
        places = places[which]
        return classes, places[: self.total], places[self.total :]

    def confusion(self) -> tuple[list[str], Array]:
        """Which class each class was taken for.

        Returns:
            The c labels, and (c, c) counts with a row for the true class and a column for the
            named one.
        """
        classes, true, named = self._true_and_named
        counts = np.zeros((len(classes), len(classes)), np.int32)
        np.add.at(counts, (true, named), 1)
        return classes, counts

    def per_class(self) -> dict[str, dict[str, float]]:
        """How well each class was recognised.

        Returns:
            For each label, its `precision`, `recall` and number of `probes`.
        """
        classes, true, named = self._true_and_named
        precision, recall = statistics.precision_and_recall(true, named, len(classes))
        probes = np.bincount(true, minlength=len(classes))
        rows = zip(classes, precision.tolist(), recall.tolist(), probes.tolist(), strict=True)
        return {label: {"precision": p, "recall": r, "probes": n} for label, p, r, n in rows}

    @cached_property
    def open_set(self) -> RocCurve | None:
        """The rates at every threshold, if there were strangers."""
        strangers, distances = self.trials.rank == STRANGER, self.trials.distance
        if not (strangers.any() and self.has_scores):
            return None
        return RocCurve.of(distances[~strangers], self.is_right, distances[strangers])

    def summary(self) -> dict[str, Any]:
        return {
            **super().summary(),
            "recipe": recipe_record(self.recipe),
            "protocol": self.protocol,
            "degrade": self.degrade,
            "chosen": dict(Counter(recipe.method for recipe in self.chosen)),
            "split_accuracies": self.split_accuracies.tolist(),
            "correct": self.correct,
            "total": self.total,
            "accuracy": self.accuracy,
            "misses": self.misses,
            "sd": self.sd,
            "interval": self.interval,
            "rank_accuracies": self.rank_accuracies.tolist(),
            "per_class": self.per_class(),
            "open_set": self.open_set and self.open_set.summary(),
        }

    def __repr__(self) -> str:
        return f"Result({self.name}, {self.correct} of {self.total}, {self.accuracy:.1%})"

    def _repr_html_(self) -> str:
        rows = ([label, *rates.values()] for label, rates in self.per_class().items())
        return html_table(repr(self), ["label", "precision", "recall", "probes"], rows)


def have_same_probes(first: Result, second: Result) -> bool:
    return (first.protocol, first.degrade) == (second.protocol, second.degrade)


def pooled(by_split: Sequence[Result]) -> Result:
    """A method's results in several splits, as one."""
    columns = zip(*(result.trials for result in by_split), strict=True)
    return replace(
        by_split[0],
        trials=Trials(*map(np.concatenate, columns)),
        chosen=tuple(recipe for result in by_split for recipe in result.chosen),
        components_used=max(result.components_used or 0 for result in by_split) or None,
        has_scores=all(result.has_scores for result in by_split),
    )


def recipe_record(recipe: Recipe | UserEstimator) -> dict[str, Any]:
    """What it takes to run the method again, as JSON."""
    if isinstance(recipe, Recipe):
        return asdict(recipe)
    return {"method": recipe.method, "estimator": " ".join(repr(recipe.estimator).split())}


ResultType = TypeVar("ResultType", bound=MethodResult)


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Generic[ResultType]):
    """What an experiment holds, whether it named images or judged pairs.

    Attributes:
        settings: the protocol, and how many images and splits there were.
        results: one for each method, and for each protocol and level of damage.
        images: all that were read.
        record: what settings.json holds beside `settings`, for `replay`.
    """

    settings: dict[str, Any]
    results: tuple[ResultType, ...]
    images: ImageSet
    record: dict[str, Any]

    @property
    def best(self) -> ResultType:
        """The most accurate result."""
        return max(self.results, key=lambda result: result.accuracy)

    def summary(self) -> dict[str, Any]:
        """What `evaluate --json` prints.

        Returns:
            A dictionary of plain numbers, text and lists.
        """
        return {
            "settings": self.settings,
            "results": [result.summary() for result in self.results],
            **self._checks(),
            "skipped": [{"name": file.name, "reason": file.reason} for file in self.images.skipped],
        }

    def _checks(self) -> dict[str, Any]:
        return {}


def percent(value: float) -> str:
    return "n/a" if np.isnan(value) else f"{100 * value:.1f}"


def mean_and_sd(result: Result) -> str:
    return percent(result.accuracy) + ("" if result.sd is None else f" ± {percent(result.sd)}")
