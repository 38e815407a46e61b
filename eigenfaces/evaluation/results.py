"""What an experiment found."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from eigenfaces.data.classes import classes_of
from eigenfaces.data.imageset import ImageSet
from eigenfaces.evaluation.metrics import OpenSetCurve, share, sign_test, wilson_interval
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


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """How one recipe did. `chosen` holds the recipe that ran in each split."""

    recipe: Recipe
    chosen: tuple[Recipe, ...]
    trials: Trials
    images: ImageSet
    misses: int = 0

    @property
    def _ranks(self) -> Indices:
        return np.compress(self.trials.rank != STRANGER, self.trials.rank)

    @property
    def correct(self) -> int:
        return int(np.sum(self._ranks == 0))

    @property
    def total(self) -> int:
        """The tests of enrolled people's images. Strangers and `misses` are not among them."""
        return len(self._ranks)

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    @property
    def split_accuracies(self) -> Vector:
        splits = self.trials.split[self.trials.rank != STRANGER]
        tested = np.bincount(splits)
        return np.asarray(np.bincount(splits, self._ranks == 0)[tested > 0] / tested[tested > 0])

    @property
    def sd(self) -> float | None:
        """Of the accuracy over the splits, where there are several of more than one image."""
        accuracies = self.split_accuracies
        return float(accuracies.std(ddof=1)) if 1 < len(accuracies) < self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. An image that was tested several times counts once."""
        return wilson_interval(
            self.accuracy, len(set(self.trials.probe[self.trials.rank != STRANGER]))
        )

    @property
    def rank_accuracies(self) -> Vector:
        """The share with the true class among the first 1, 2, 3... names: the CMC curve."""
        ranks = min(_MOST_RANKS, len(self.images.classes))
        return np.asarray(np.bincount(self._ranks, minlength=ranks).cumsum()[:ranks] / self.total)

    @property
    def mistakes(self) -> Indices:
        """(m, 3) images: the probe, the wrong match and the right match."""
        trials = self.trials
        return np.column_stack([trials.probe, trials.match, trials.true_match])[trials.rank > 0]

    @cached_property
    def _true_and_named(self) -> tuple[list[str], Array, Array]:
        labels, enrolled = self.images.require_labels(), self.trials.rank != STRANGER
        both = np.concatenate([self.trials.probe[enrolled], self.trials.match[enrolled]])
        classes, places = classes_of([labels[index] for index in both])
        return classes, places[: self.total], places[self.total :]

    def confusion(self) -> tuple[list[str], Array]:
        """The classes, and counts with a row for the true class and a column for the named one."""
        classes, true, named = self._true_and_named
        counts = np.zeros((len(classes), len(classes)), np.int32)
        np.add.at(counts, (true, named), 1)
        return classes, counts

    def per_class(self) -> dict[str, dict[str, float]]:
        classes, true, named = self._true_and_named
        right, tested, given = (
            np.bincount(x, minlength=len(classes)) for x in (true[true == named], true, named)
        )
        rows = zip(
            classes,
            share(right, given).tolist(),
            share(right, tested).tolist(),
            tested.tolist(),
            strict=True,
        )
        return {label: {"precision": p, "recall": r, "probes": n} for label, p, r, n in rows}

    @cached_property
    def open_set(self) -> OpenSetCurve | None:
        strangers, distances = self.trials.rank == STRANGER, self.trials.distance
        return (
            OpenSetCurve.of(distances[~strangers], self._ranks == 0, distances[strangers])
            if strangers.any()
            else None
        )

    @property
    def name(self) -> str:
        """The recipe, and for `auto` what it chose."""
        if self.recipe.method != "auto":
            return str(self.recipe)
        tally = Counter(map(str, self.chosen)).most_common()
        return "auto: " + ", ".join(
            name if len(tally) == 1 else f"{name} x{n}" for name, n in tally
        )

    def summary(self) -> dict[str, Any]:
        return {
            "method": self.recipe.method,
            "components": self.recipe.components,
            "recipe": asdict(self.recipe),
            "chosen": dict(Counter(recipe.method for recipe in self.chosen)),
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


@dataclass(frozen=True)
class Comparison:
    """A sign test over images, which is McNemar's exact test where each is tested once."""

    first: str
    second: str
    first_better: int
    second_better: int
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """What `evaluate` returns.

    Attributes:
        control: the result of matching the images' borders alone, if that was asked for.
        leaks: pairs of names of a test image and an identical training image.
    """

    settings: dict[str, Any]
    results: tuple[Result, ...]
    control: Result | None
    leaks: tuple[tuple[str, str], ...]

    @property
    def best(self) -> Result:
        return max(self.results, key=lambda result: result.accuracy)

    @property
    def comparisons(self) -> list[Comparison]:
        """Each pair of results that differ in more than their number of components."""
        found = []
        for first, second in combinations(self.results, 2):
            ks = first.recipe.components, second.recipe.components
            if None in ks or ks[0] == ks[1] or len(self.results) == 2:
                gain = (first.trials.rank == 0).astype(int) - (second.trials.rank == 0)
                by_image = np.bincount(first.trials.probe, gain)
                wins, losses = int(np.sum(by_image > 0)), int(np.sum(by_image < 0))
                names = str(first.recipe), str(second.recipe)
                found.append(Comparison(*names, wins, losses, sign_test(wins, losses)))
        return found

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header, and a row of text for each result. Rates are in percent."""

        def percent(value: float) -> str:
            return "n/a" if np.isnan(value) else f"{100 * value:.1f}"

        def cells(name: str, result: Result) -> dict[str, str]:
            spread = "" if result.sd is None else f" ± {percent(result.sd)}"
            row = {
                "method": name,
                "correct": f"{result.correct} of {result.total}",
                "accuracy % ± sd" if spread else "accuracy %": percent(result.accuracy) + spread,
                "95% interval": " to ".join(map(percent, result.interval)),
            }
            if len(result.rank_accuracies) > 5:
                row["rank 5 %"] = percent(result.rank_accuracies[4])
            if result.images.boxes is not None:
                row["no face found"] = str(result.misses)
            if result.open_set is not None:
                row["EER %"] = percent(result.open_set.equal_error_rate)
                row["named at 1% FA"] = percent(result.open_set.identified_at(0.01))
                row["at 10% FA"] = percent(result.open_set.identified_at(0.1))
            return row

        rows = [cells(result.name, result) for result in self.results]
        rows += [cells("control: border only", self.control)] if self.control else []
        return list(rows[0]), [list(row.values()) for row in rows]

    def comparison_table(self) -> tuple[list[str], list[list[str]]]:
        """As `table`, for `comparisons`."""
        rows = [
            [
                pair.first,
                pair.second,
                f"{pair.first_better} : {pair.second_better}",
                f"{pair.p_value:.2g}",
            ]
            for pair in self.comparisons
        ]
        return ["paired sign test", "against", "images won", "p"], rows

    def summary(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        return {
            "settings": self.settings,
            "results": [result.summary() for result in self.results],
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "control": self.control and self.control.summary(),
            "leaks": self.leaks,
            "skipped": [
                {"name": file.name, "reason": file.reason} for file in self.best.images.skipped
            ],
        }

    def __repr__(self) -> str:
        scores = ", ".join(f"{result.name} {result.accuracy:.1%}" for result in self.results)
        return f"Experiment({self.settings['protocol']}: {scores})"

    def _repr_html_(self) -> str:
        return html_table(f"Protocol {self.settings['protocol']}", *self.table())
