"""The user's own methods: anything that fits and predicts, or transforms, as in scikit-learn."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.evaluation.modules import imported


@dataclass(frozen=True)
class UserEstimator:
    """Stands where a built-in method's `Recipe` does. `method` is its name.

    If it was named as `MODULE:NAME`, it came from `file`, and its imports look in `folder`.
    """

    method: str
    estimator: Any = field(repr=False)
    components: None = None
    folder: Path | None = None
    file: Path | None = None

    def __str__(self) -> str:
        return self.method


@contextmanager
def blamed(who: str) -> Iterator[None]:
    """The user's code may raise anything. In Python, its traceback stays as the cause."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise EigenfacesError(f"{who}: {type(error).__name__}: {error}") from error


def as_user_estimator(method: Any) -> UserEstimator:
    """From an estimator, a function that returns one, or `MODULE:NAME` for either."""
    name = method if isinstance(method, str) else None
    estimator, folder, file = (method, None, None) if name is None else _named(name)
    if isinstance(estimator, type) or (callable(estimator) and not hasattr(estimator, "fit")):
        with blamed(f"calling {name or estimator.__name__} failed"):
            estimator = estimator()
    if not hasattr(estimator, "fit") or not (
        classifies(estimator) or hasattr(estimator, "transform")
    ):
        raise EigenfacesError(
            f"{name or 'a method'} must have `fit`, and `predict` or `transform`; got "
            f"{type(estimator).__name__}."
        )
    steps = [step for _, step in getattr(estimator, "steps", [(None, estimator)])]
    name = name or " + ".join(type(step).__name__ for step in steps)
    if any(type(part).__name__ == "FrozenEstimator" for part in parts_of(estimator)):
        warn(
            f"{name} holds a FrozenEstimator, which keeps what it learned before the experiment. "
            "If it learned from any of these images, its score flatters."
        )
    return UserEstimator(name, estimator, folder=folder, file=file)


def _named(name: str) -> tuple[Any, Path, Path | None]:
    """What `MODULE:NAME` names, with its folder and its file."""
    module_name, _, attribute = name.rpartition(":")
    with blamed(f"importing {name} failed"):
        module, folder = imported(module_name)
        file = getattr(module, "__file__", None)
        return reduce(getattr, attribute.split("."), module), folder, Path(file) if file else None


def parts_of(estimator: Any) -> Iterator[Any]:
    """The estimator and all those within it, such as a pipeline's steps or a search's winner."""
    waiting, seen = [estimator], set()
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, list | tuple):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
        elif hasattr(type(value), "fit"):
            yield value
            waiting += getattr(value, "__dict__", {}).values()


def classifies(estimator: Any) -> bool:
    from sklearn.base import BaseEstimator, is_classifier

    # Discriminant analysis does both and classifies; k-means does both and does not.
    if hasattr(estimator, "predict") and hasattr(estimator, "transform"):
        return not isinstance(estimator, BaseEstimator) or bool(is_classifier(estimator))
    return hasattr(estimator, "predict")
