"""Fitting the user's own estimator in one split, and scoring probes with it."""

from typing import Any

import numpy as np

from eigenfaces.data.labels.classes import classes_of
from eigenfaces.evaluation.estimators import UserEstimator, blamed, classifies, parts_of
from eigenfaces.evaluation.modules import put_first
from eigenfaces.evaluation.scoring import Fitted
from eigenfaces.recognition.embeddings.embedding import Embedding
from eigenfaces.recognition.matchers.nearest import Matches
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array, Matrix
from eigenfaces.text.labels import label_text, typed_labels


def _rows(images: Selection) -> Matrix:
    """A copy in floats, since differences of uint8 wrap round."""
    return images.loaded().matrix.astype(np.float64)


def fit_estimator(method: UserEstimator, training: Selection, failure: str, seed: int) -> Fitted:
    """A fresh clone, fitted. Whatever it raises, then or later, is reported after `failure`."""
    from sklearn.base import clone

    if method.folder is not None:
        put_first(method.folder)
    labels = typed_labels(training.labels, training.images.label_type)
    with blamed(failure):
        estimator = clone(method.estimator, safe=False)
        _seed(estimator, seed)
        estimator.fit(_rows(training), labels)
    if classifies(estimator):
        return _as_classifier(method, estimator, training, failure)

    def embed(images: Selection) -> Matrix:
        with blamed(failure):
            points = estimator.transform(_rows(images))
            points = np.asarray(points.toarray() if hasattr(points, "toarray") else points, float)
            return np.asarray_chkfinite(points.reshape(len(images), -1))

    references = embed(training)[:, None]
    nearest = Recognizer(Recipe("pixels"), Embedding(), references, training.labels, training.names)
    return Fitted.of(nearest, embed)._replace(recipe=method, recognizer=None)


def _seed(estimator: Any, seed: int) -> None:
    """Give the experiment's seed to each step that would otherwise draw anew in every run."""
    parameters: dict[str, Any] = getattr(estimator, "get_params", dict)()
    unseeded = [
        name
        for name, value in parameters.items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    if unseeded:
        estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))


def _scores_pairs_of_classes(estimator: Any) -> bool:
    """A one-against-one machine has a score for each pair of classes, which ranks nothing."""
    machines = (part for part in parts_of(estimator) if hasattr(part, "support_"))
    return any(getattr(part, "decision_function_shape", None) == "ovo" for part in machines)


def _as_classifier(
    method: UserEstimator, estimator: Any, training: Selection, failure: str
) -> Fitted:
    classes, places = classes_of(training.labels)
    place = {label_text(label): at for at, label in enumerate(classes)}
    # It has no nearest image to show, so each class is shown by its first.
    firsts = np.unique(places, return_index=True)[1]
    scorers = [name for name in ("decision_function", "predict_proba") if hasattr(estimator, name)]
    is_pairwise = len(classes) > 2 and _scores_pairs_of_classes(estimator)
    scorer = next((name for name in scorers if name == "predict_proba" or not is_pairwise), None)

    def places_of(labels: Any) -> Array:
        texts = list(map(label_text, np.ravel(labels)))
        if unknown := set(texts) - set(place):
            raise ValueError(f"it names {min(unknown)!r}, which is not a label that it was given")
        return np.array([place[text] for text in texts])

    def match(probes: Selection) -> Matches:
        rows, distances = _rows(probes), np.zeros((len(probes), len(classes)))
        with blamed(failure):
            named = places_of(estimator.predict(rows)).reshape(len(probes), 1)
            if scorer is not None:
                scores = np.asarray(getattr(estimator, scorer)(_rows(probes)), float)
                order = getattr(estimator, "classes_", np.unique(typed_labels(classes, label_type)))
                is_one_column = scores.ndim == 1
                distances[:, places_of(order)] = (
                    np.column_stack([scores, -scores]) if is_one_column else -scores
                )
        # What it predicts comes first, even where its scores say otherwise.
        ranking = np.lexsort((distances, np.arange(len(classes)) != named))
        return Matches(distances, np.broadcast_to(firsts, distances.shape), ranking)

    label_type = training.images.label_type
    return Fitted(method, classes, match, None, scorer is not None)
