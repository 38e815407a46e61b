"""How one method did."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.labels.classes import classes_of
from eigenfaces.evaluation import statistics
from eigenfaces.evaluation.estimators import UserEstimator
from eigenfaces.evaluation.statistics import RocCurve
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.support.arrays import Array, Indices, Vector
from eigenfaces.support.display import html_table

STRANGER = -1
_MOST_RANKS = 20


@dataclass(frozen=True, eq=False)
class Trials:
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


class Named:
    """How a result is called, from the recipe that was asked for and those that ran."""

    recipe: Recipe | UserEstimator
    chosen: tuple[Recipe | UserEstimator, ...]
    title: str | None
    varied: tuple[str, ...]

    @property
    def components(self) -> int | None:
        """The k that was really used, if one was asked for: at most that, and the data's rank."""
        return self.recipe.components and max(own.components or 0 for own in self.chosen)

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
            return name_of(self, self.used)
        tally = Counter(map(str, self.chosen)).most_common()
        return "auto: " + ", ".join(
            name if len(tally) == 1 else f"{name} x{n}" for name, n in tally
        )


def name_of(result: Named, recipe: Recipe | UserEstimator) -> str:
    """A recipe like the result's, under its title and with only the settings that were swept."""
    if not result.title or isinstance(recipe, UserEstimator):
        return result.title or str(recipe)
    swept = Recipe(recipe.method, **{name: getattr(recipe, name) for name in result.varied})
    return result.title + str(swept).removeprefix(recipe.method)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Named):
    """How one method did, under one protocol and one level of damage.

    Attributes:
        recipe: as it was asked for.
        chosen: the recipe that really ran in each split.
        misses: the tests lost to photos in which no face was found.
        title: the name that the user gave the method.
        degrade: the damage done, such as `block:20`, and `probes` the images with it.
        has_scores: False for a classifier that only predicts, which has no ranks or open-set rates.
        basis: the first split's first basis images, if the method has its own.
        varied: the settings that tell it from the other results under its title.
        components_used: the most that a split kept, whether or not a number was asked for.
    """

    recipe: Recipe | UserEstimator
    chosen: tuple[Recipe | UserEstimator, ...]
    trials: Trials
    images: ImageSet
    misses: int = 0
    title: str | None = None
    protocol: str = ""
    degrade: str | None = None
    has_scores: bool = True
    probes: ImageSet | None = None
    basis: Array | None = None
    varied: tuple[str, ...] = ()
    components_used: int | None = None

    @property
    def _ranks(self) -> Indices:
        return np.compress(self.trials.rank != STRANGER, self.trials.rank)

    @property
    def correct(self) -> int:
        """The tests in which the right class came first."""
        return int(np.sum(self._ranks == 0))

    @property
    def total(self) -> int:
        """The tests of enrolled people's images. Strangers and `misses` are not among them."""
        return len(self._ranks)

    @property
    def accuracy(self) -> float:
        """`correct` over `total`, from 0 to 1."""
        return self.correct / self.total

    @property
    def split_accuracies(self) -> Vector:
        """(s,): the accuracy in each split."""
        splits = self.trials.split[self.trials.rank != STRANGER]
        return statistics.accuracy_by_group(self._ranks == 0, splits)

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
        """The classes, and counts with a row for the true class and a column for the named one."""
        classes, true, named = self._true_and_named
        counts = np.zeros((len(classes), len(classes)), np.int32)
        np.add.at(counts, (true, named), 1)
        return classes, counts

    def per_class(self) -> dict[str, dict[str, float]]:
        """For each label: its `precision`, `recall` and number of `probes`."""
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
        return RocCurve.of(distances[~strangers], self._ranks == 0, distances[strangers])

    def summary(self) -> dict[str, Any]:
        """Its entry in what `evaluate --json` prints."""
        return {
            "method": self.title or self.recipe.method,
            "name": self.name,
            "components": self.components,
            "components_used": self.components_used,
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


def recipe_record(recipe: Recipe | UserEstimator) -> dict[str, Any]:
    """What it takes to run the method again, as JSON."""
    if isinstance(recipe, Recipe):
        return asdict(recipe)
    return {"method": recipe.method, "estimator": " ".join(repr(recipe.estimator).split())}
