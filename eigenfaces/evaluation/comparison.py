"""What an experiment found: its results side by side."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from eigenfaces.evaluation.damage import damage_heading
from eigenfaces.evaluation.protocols import protocol_caption, protocol_heading
from eigenfaces.evaluation.results import (
    Findings,
    Result,
    have_same_probes,
    mean_and_sd,
    name_of,
    percent,
)
from eigenfaces.evaluation.splits import Plan
from eigenfaces.evaluation.statistics import holm, sign_test, wins_and_losses
from eigenfaces.support.arguments import checked
from eigenfaces.support.display import html_table

_SHOWN_IN_A_REPR = 6


@dataclass(frozen=True)
class Comparison:
    """A sign test over images, which is McNemar's exact test where each is tested once.

    `p_holm` is the p-value corrected for all the comparisons of the experiment.
    """

    first: str
    second: str
    first_better: int
    second_better: int
    p_value: float
    p_holm: float
    protocol: str
    degrade: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Experiment(Findings[Result]):
    """What `evaluate` returns: the `results`, the `best` of them, and their `comparisons`.

    Attributes:
        control: the result of matching the images' borders alone, if that was asked for.
        leaks: pairs of names of a test image and an identical training image.
        plans: each protocol's `splits`, which have the indices that `train` and `test`.
    """

    control: Result | None
    leaks: tuple[tuple[str, str], ...]
    plans: tuple[Plan, ...]

    @cached_property
    def conditions(self) -> list[str]:
        """Those of `protocol` and `degrade` that the results should be told apart by."""
        is_several = len({result.protocol for result in self.results}) > 1
        return ["protocol"] * is_several + ["degrade"] * bool(self.results[0].degrade)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Each pair of results on the same probes that differ in more than their k."""
        tests = []
        for first, second in combinations(self.results, 2):
            ks = first.recipe.components, second.recipe.components
            is_wanted = None in ks or ks[0] == ks[1] or len(self.results) == 2
            if is_wanted and have_same_probes(first, second):
                is_right = first.trials.rank == 0, second.trials.rank == 0
                tally = wins_and_losses(*is_right, first.trials.probe)
                names, p = (name_of(first), name_of(second)), sign_test(*tally)
                tests.append(Comparison(*names, *tally, p, p, first.protocol, first.degrade))
        corrected = holm([test.p_value for test in tests])
        return [replace(test, p_holm=p) for test, p in zip(tests, corrected, strict=True)]

    @checked
    def conditions_of(self, row: Result | Comparison) -> dict[str, str]:
        """What tells a result or a comparison from the others of its methods.

        Args:
            row: one of `results` or of `comparisons`.

        Returns:
            A header and a cell for each of the `conditions`, as in `{"damage": "10% blocked"}`.
        """
        cells = {}
        if "protocol" in self.conditions:
            cells["training"] = protocol_heading(row.protocol)
        if "degrade" in self.conditions:
            cells["damage"] = damage_heading(row.degrade) if row.degrade else ""
        return cells

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The results as the command prints them, with rates in percent.

        Returns:
            A header, and a row of text for each result.
        """
        has_spread = any(result.sd is not None for result in self.results)

        def cells(name: str, result: Result) -> dict[str, str]:
            row = {
                "method": name,
                **self.conditions_of(result),
                "correct": f"{result.correct} of {result.total}",
                "accuracy % ± sd" if has_spread else "accuracy %": mean_and_sd(result),
                "95% interval": " to ".join(map(percent, result.interval)),
            }
            if len(ranks := result.rank_accuracies) > 5:
                row["rank 5 %"] = percent(ranks[4])
            if result.images.preparation.framing.crop_faces:
                row["no face found"] = str(result.misses)
            if result.open_set is not None:
                row["EER %"] = percent(result.open_set.equal_error_rate)
                row["named at 1% FA"] = percent(result.open_set.identified_at(0.01))
                row["at 10% FA"] = percent(result.open_set.identified_at(0.1))
            return row

        rows = [cells(result.name, result) for result in self.results]
        rows += [cells("control: border only", self.control)] if self.control else []
        header = max((list(row) for row in rows), key=len)
        return header, [[row.get(key, "n/a") for key in header] for row in rows]

    def comparison_table(self) -> tuple[list[str], list[list[str]]]:
        """The `comparisons` as the command prints them.

        Returns:
            A header, and a row of text for each comparison.
        """
        rows = []
        for test in self.comparisons:
            figures = f"{test.first_better} : {test.second_better}", f"{test.p_holm:.2g}"
            rows.append([test.first, test.second, *self.conditions_of(test).values(), *figures])
        conditions = list(self.conditions_of(self.results[0]))
        return ["paired sign test", "against", *conditions, "images won", "p (Holm)"], rows

    def _checks(self) -> dict[str, Any]:
        return {
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "control": self.control and self.control.summary(),
            "leaks": self.leaks,
        }

    def __repr__(self) -> str:
        is_brief = len(self.results) <= _SHOWN_IN_A_REPR and not self.conditions
        shown = self.results if is_brief else [self.best]
        scores = ", ".join(f"{result.name} {result.accuracy:.1%}" for result in shown)
        count = "" if is_brief else f"{len(self.results)} results, the best "
        return f"Experiment({self.settings['protocol']}: {count}{scores})"

    def _repr_html_(self) -> str:
        return html_table(f"Accuracy {protocol_caption(self.settings['protocol'])}", *self.table())
