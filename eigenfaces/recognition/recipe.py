"""A recognition method and its settings."""

from dataclasses import dataclass, fields
from numbers import Integral

from eigenfaces.errors import EigenfacesError, require_choice
from eigenfaces.recognition.lighting import LIGHTING

METHODS = ("auto", "pixels", "eigenfaces", "fisherfaces", "lbph", "subspace", "local", "strokes")
DISTANCES = ("euclidean", "manhattan", "cosine", "mahalanobis-cosine")

_BY_NEIGHBOURS = ("pixels", "eigenfaces", "fisherfaces", "lbph", "local")
METHODS_OF_SETTING = {
    "components": ("eigenfaces", "fisherfaces", "subspace", "strokes"),
    "distance": _BY_NEIGHBOURS,
    "whiten": ("eigenfaces",),
    "drop_first": ("eigenfaces",),
    "neighbours": _BY_NEIGHBOURS,
    "lighting": METHODS,
    "deskew": ("strokes",),
}


@dataclass(frozen=True, repr=False)
class Recipe:
    """How to recognise.

    Attributes:
        method: one of `METHODS`.
        components: principal components kept before matching; by default up to 150.
        distance: one of `DISTANCES`; by default cosine for `local` and Euclidean for the others.
        whiten: give every component the same variance.
        drop_first: leave out this many of the leading components, which mostly hold lighting.
        neighbours: how many nearest references vote. A tie goes to the nearest.
        lighting: `none`, `equalize` or `tan-triggs`.
        deskew: stand slanted strokes upright.
    """

    method: str = "auto"
    components: int | None = None
    distance: str | None = None
    whiten: bool = False
    drop_first: int = 0
    neighbours: int = 1
    lighting: str = "none"
    deskew: bool = False

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        require_choice("distance", self.metric, DISTANCES)
        require_choice("lighting", self.lighting, LIGHTING)
        for name, least in (("components", 1), ("drop_first", 0), ("neighbours", 1)):
            value = self.settings.get(name, least)
            if not isinstance(value, Integral) or int(value) < least:
                raise EigenfacesError(f"{name} must be a whole number from {least}; got {value!r}.")
        for name in self.settings:
            if self.method not in METHODS_OF_SETTING[name]:
                raise EigenfacesError(
                    f"{name} is not a setting of the method {self.method}, but of "
                    f"{', '.join(METHODS_OF_SETTING[name])}. Choose one with `method=`."
                )
        if self.metric == "mahalanobis-cosine" and self.method != "eigenfaces":
            raise EigenfacesError("the mahalanobis-cosine distance needs `method='eigenfaces'`.")

    @property
    def settings(self) -> dict[str, object]:
        """The settings that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self)[1:])
        return {field.name: value for field, value in values if value != field.default}

    @property
    def metric(self) -> str:
        return self.distance or ("cosine" if self.method == "local" else "euclidean")

    @property
    def has_class_subspaces(self) -> bool:
        """Whether a class is matched by its own subspace, not by its nearest reference."""
        return self.method in ("subspace", "strokes")

    @property
    def views(self) -> int:
        """References for each image: 2 where its mirror image is enrolled too."""
        return 2 if self.method == "local" else 1

    def __str__(self) -> str:
        settings = [
            name if value is True else f"{'k' if name == 'components' else name}={value}"
            for name, value in self.settings.items()
        ]
        return self.method + (f" ({', '.join(settings)})" if settings else "")

    def __repr__(self) -> str:
        settings = "".join(f", {name}={value!r}" for name, value in self.settings.items())
        return f"Recipe({self.method!r}{settings})"


def as_recipe(method: str | Recipe) -> Recipe:
    return method if isinstance(method, Recipe) else Recipe(method)
