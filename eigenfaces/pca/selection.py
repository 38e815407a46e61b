"""How many components are wanted."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arrays import Vector


@dataclass(frozen=True)
class Selection:
    """A `count` of components, or a `share` of the variance, or else all up to `limit`."""

    count: int | None = None
    share: float | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        if self.count is not None and self.share is not None:
            raise EigenfacesError("give a number of components or a share of variance, not both.")
        for count in (self.count, self.limit):
            if count is not None and not (isinstance(count, Integral) and count >= 1):
                raise EigenfacesError(f"components must be a whole number from 1; got {count!r}.")
        if self.share is not None and not 0 < self.share <= 1:
            raise EigenfacesError(
                f"variance must be above 0 and at most 1, such as 0.95; got {self.share!r}."
            )

    @property
    def most(self) -> int | None:
        return self.count or (self.limit if self.share is None else None)

    def is_met_by(self, values: Vector, total: float) -> bool:
        if self.share is None:
            return self.most is not None and len(values) >= self.most
        return self.share < 1 and bool(values.sum() >= self._needed(total))

    def count_among(self, values: Vector, total: float) -> int:
        """How many of the falling `values` to keep."""
        if self.share is None or self.share == 1:
            return min(len(values), self.most or len(values))
        return min(len(values), int(np.searchsorted(values.cumsum(), self._needed(total))) + 1)

    def _needed(self, total: float) -> float:
        # The slack lets every solver agree on a share that is met exactly.
        return (self.share or 1) * total * (1 - 1e-12)
