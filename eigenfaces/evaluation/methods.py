"""A method as an experiment sees it: fit on these images, then score those."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.errors import EigenfacesError
from eigenfaces.evaluation.estimator_fits import fit_estimator
from eigenfaces.evaluation.estimators import UserEstimator, as_user_estimator
from eigenfaces.evaluation.scoring import Fitted
from eigenfaces.recognition.choice import choose
from eigenfaces.recognition.embeddings.projections import require_components_left
from eigenfaces.recognition.recipe import METHODS, SETTINGS, Recipe, as_recipe
from eigenfaces.recognition.recognizer import Recognizer, finished, fit_and_count
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array

Methods = str | Recipe | Sequence[Any] | Mapping[str, Any] | Any
"""One method or several: names, recipes, `MODULE:NAME` or estimators, perhaps under titles."""


class TitledMethod(NamedTuple):
    """A built-in method or the user's own, and the title that the user gave it.

    `varied` names the settings that tell it from the other recipes under that title.
    """

    recipe: Recipe | UserEstimator
    title: str | None = None
    varied: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.title or str(self.recipe)


def titled_methods(methods: Methods) -> list[TitledMethod]:
    if isinstance(methods, np.ndarray) and methods.size and methods.flat[0] not in METHODS:
        raise EigenfacesError("give labels together with their images: evaluate((images, labels)).")
    titled = [TitledMethod(_recipe(method), title) for title, method in _flattened(methods)]
    if not titled:
        raise EigenfacesError("give at least one method.")
    titled = _numbered_where_alike(titled)
    return [one._replace(varied=_varied(one, titled)) for one in titled]


def _flattened(methods: Methods, title: str | None = None) -> Iterator[tuple[str | None, Any]]:
    if isinstance(methods, Mapping):
        for key, method in methods.items():
            yield from _flattened(method, str(key))
    elif isinstance(methods, list | tuple | np.ndarray | Iterator):
        for method in methods:
            yield from _flattened(method, title)
    else:
        yield title, methods


def _numbered_where_alike(methods: list[TitledMethod]) -> list[TitledMethod]:
    """Two estimators of one class have one name, and would share a row."""
    seen, numbered = Counter[str](), []
    for one in methods:
        if one.title is None and isinstance(one.recipe, UserEstimator):
            name = str(one)
            seen[name] += 1
            one = one._replace(title=f"{name} #{seen[name]}") if seen[name] > 1 else one
        numbered.append(one)
    return numbered


def _varied(titled: TitledMethod, methods: list[TitledMethod]) -> tuple[str, ...]:
    namesakes = [one.recipe for one in methods if str(one) == titled.title]
    if len(namesakes) < 2:
        return ()
    if not all(isinstance(own, Recipe) and own.method == namesakes[0].method for own in namesakes):
        raise EigenfacesError(f"two methods are called {titled.title!r}. Give each its own name.")
    return tuple(name for name in SETTINGS if len({getattr(own, name) for own in namesakes}) > 1)


def _recipe(method: Any) -> Recipe | UserEstimator:
    is_own = (
        ":" in method if isinstance(method, str) else hasattr(method, "fit") or callable(method)
    )
    return as_user_estimator(method) if is_own else as_recipe(method)


@dataclass
class Fits:
    """The fits on one split's training images. A sweep over k takes one, cut short for each k."""

    training: Selection
    compared: Sequence[TitledMethod]
    split_name: str
    seed: int = 0

    def __post_init__(self) -> None:
        self._widest: tuple[Recipe, Recognizer, Callable[[Selection], Array]] | None = None

    def of(self, titled: TitledMethod) -> Fitted:
        recipe = titled.recipe
        if isinstance(recipe, UserEstimator):
            failure = f"{titled} failed in {self.split_name}"
            return fit_estimator(recipe, self.training, failure, self.seed)
        recipe = choose(self.training, recipe).recipe
        if recipe.components is None or not recipe.steps.is_nested:
            recognizer, kept = fit_and_count(self.training, recipe)
            return Fitted.of(recognizer, recognizer.embed)._replace(components=kept)
        widest, embed = self._widest_like(recipe)
        count = min(recipe.components, widest.recipe.components or 0)
        require_components_left(count, recipe.drop_first)

        def cut(points: Array) -> Array:
            return finished(np.ascontiguousarray(points[:, : count - recipe.drop_first]), recipe)

        references = np.stack([cut(view) for view in widest.references.swapaxes(0, 1)], axis=1)
        narrow = replace(widest, recipe=replace(recipe, components=count), references=references)
        return Fitted.of(narrow, lambda probes: cut(embed(probes)))._replace(components=count)

    def _widest_like(self, recipe: Recipe) -> tuple[Recognizer, Callable[[Selection], Array]]:
        family = replace(recipe, components=None)
        if self._widest is None or self._widest[0] != family:
            recipes = (one.recipe for one in self.compared if isinstance(one.recipe, Recipe))
            most = max(r.components or 0 for r in recipes if replace(r, components=None) == family)
            recognizer = Recognizer.fit(self.training, replace(recipe, components=most))
            self._widest = family, recognizer, _remembering(recognizer.embed)
        return self._widest[1:]


def _remembering(embed: Callable[[Selection], Array]) -> Callable[[Selection], Array]:
    known: dict[int, tuple[Selection, Array]] = {}

    def remembered(probes: Selection) -> Array:
        if id(probes) not in known:
            known[id(probes)] = probes, embed(probes)
        return known[id(probes)][1]

    return remembered
