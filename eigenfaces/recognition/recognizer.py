"""Enrolled references, and the matching of probes against them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenfaces.data.fingerprints import photo_fingerprints
from eigenfaces.data.imageset import Loadable
from eigenfaces.data.labels.classes import classes_of
from eigenfaces.data.loading import load
from eigenfaces.data.preparation import Preparation
from eigenfaces.errors import EigenfacesError, counted, some_of
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.descriptors.descriptor import Descriptor, Vocabulary
from eigenfaces.recognition.embeddings.embedding import Embedding, Learned
from eigenfaces.recognition.embeddings.training import Training
from eigenfaces.recognition.matchers.distances import DISTANCES
from eigenfaces.recognition.matchers.nearest import Matches as Matches
from eigenfaces.recognition.matchers.nearest import Nearest
from eigenfaces.recognition.methods import keywords_of
from eigenfaces.recognition.recipe import Recipe, as_recipe, descriptor_of, values_of
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array, Indices, Matrix, read_only, spans, unit_rows
from eigenfaces.text.labels import label_text

_PAIRS_AT_ONCE = 256


@dataclass(frozen=True, eq=False, repr=False)
class Recognizer:
    """A recipe, what it learned, and n enrolled images as (n, views, k) `references`.

    Attributes:
        labels, names: of each enrolled image.
        label_type: the NumPy type of labels that were given in Python as other than text.
        preparation: of the training images. Any others are brought to it.
        fingerprints: of each enrolled image's pixels, where they are known, to tell a repeat by.
        vocabulary: what the descriptor learned, if it learns.

    >>> digits = eigenfaces.load("digits")
    >>> recognizer = Recognizer.fit(digits[:900], Recipe("eigenfaces", 30))
    >>> recognizer.match(recognizer.embed(digits[900:])).distances.shape
    (897, 10)
    """

    recipe: Recipe
    embedding: Embedding
    references: Matrix
    labels: tuple[str, ...]
    names: tuple[str, ...]
    label_type: str | None = None
    preparation: Preparation | None = None
    fingerprints: tuple[int | None, ...] | None = None
    vocabulary: Vocabulary | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "references", read_only(self.references))

    def __getstate__(self) -> dict[str, Any]:
        # The matcher is quick to make again, and may hold functions.
        return {name: value for name, value in vars(self).items() if name != "matcher"}

    @classmethod
    def fit(
        cls, training: Loadable | Selection, recipe: Recipe | str, space: Subspace | None = None
    ) -> "Recognizer":
        """Learn from labelled images, and enrol them. `train` also takes the method `auto`.

        `space` is a PCA of these images' pixels, to use in place of fitting one again.
        """
        return fit_and_count(_selection(training, None), as_recipe(recipe), space, cls)[0]

    @cached_property
    def _classes(self) -> tuple[list[str], Indices]:
        return classes_of(self.labels)

    @cached_property
    def matcher(self) -> Nearest:
        """What measures points against the references."""
        matcher = self.recipe.steps.matcher
        settings = values_of(self.recipe, {"distance", *matcher.settings})
        return matcher(self.references, self._classes[1], **settings)

    @property
    def classes(self) -> list[str]:
        """The c distinct labels, in the order of the columns of `match`."""
        return self._classes[0]

    def embed(self, probes: Loadable | Selection) -> Matrix:
        """The probes as (m, k) points among the references."""
        images = _selection(probes, self.preparation)
        return self._points(images, views=1)[:, 0]

    def _points(self, images: Selection, views: int) -> Matrix:
        descriptor = descriptor_of(self.recipe, self.vocabulary)
        return _embedded(images, self.recipe, descriptor, self.embedding, views)

    def match(self, points: Matrix) -> Matches:
        """For (m, k) points: the (m, c) `distances`, nearest `references` and `ranking`."""
        return self.matcher.match(points)

    def distances(self, points: Matrix, others: Matrix) -> Matrix:
        """All distances between (m, k) and (n, k) points, as (m, n)."""
        return self.matcher.between(points, others)

    def exact_distances(self, points: Matrix, which: Indices, images: Indices) -> Array:
        """From the points at `which` to the enrolled `images`, without rounding near zero."""
        distances = np.empty(len(which))
        for span in spans(len(which), _PAIRS_AT_ONCE):
            own, views = points[which[span]], self.references[images[span]].swapaxes(0, 1)
            distances[span] = np.min([self.matcher.paired(own, view) for view in views], axis=0)
        return distances

    def basis_images(self, preparation: Preparation, most: int | None = None) -> Matrix | None:
        """The embedding's axes as (j, h, w) or (j, h, w, 3) images, if the method has such."""
        axes = self.embedding.axes
        if axes is None or self.recipe.steps.basis is None:
            return None
        # Without a mean, the axes give least-squares weights on parts, and the parts are shown.
        axes = np.linalg.pinv(axes.T) if self.embedding.mean is None else axes
        is_colour = axes.shape[1] == 3 * preparation.width * preparation.height
        return axes[:most].reshape(-1, *preparation.shape[: 3 if is_colour else 2]).copy()

    def enroll(self, images: Loadable | Selection) -> "Recognizer":
        """A recogniser that has these labelled images as references too."""
        more = _selection(images, self.preparation)
        points = self._points(more, self.recipe.views)
        known = self.fingerprints or (None,) * len(self.labels)
        return replace(
            self,
            references=np.concatenate([self.references, points]),
            labels=self.labels + more.labels,
            names=self.names + more.names,
            fingerprints=known + photo_fingerprints(more.loaded()),
        )

    def references_of(self, label: object) -> list[int]:
        """The indices of a label's references. Raises `EigenfacesError` if it has none."""
        wanted = label_text(label)
        found = [at for at, own in enumerate(self.labels) if label_text(own) == wanted]
        if not found:
            raise EigenfacesError(
                f"{wanted!r} is not enrolled. The labels are {some_of(self.classes, 10)}."
            )
        return found

    def forget(self, label: object) -> "Recognizer":
        """A recogniser without that label's references."""
        return self.without(self.references_of(label))

    def without(self, indices: Sequence[int]) -> "Recognizer":
        """A recogniser without the references at these indices."""
        kept = np.delete(np.arange(len(self.labels)), indices).tolist()
        if not kept:
            raise EigenfacesError(
                f"{self.labels[0]!r} is the only label enrolled. Delete the model file instead."
            )
        return replace(
            self,
            references=self.references[kept],
            labels=tuple(self.labels[at] for at in kept),
            names=tuple(self.names[at] for at in kept),
            fingerprints=self.fingerprints and tuple(self.fingerprints[at] for at in kept),
        )

    def __repr__(self) -> str:
        classes = counted(len(self.classes), "class", "classes")
        return f"Recognizer({self.recipe}, {counted(len(self.labels), 'reference')} of {classes})"


def fit_and_count(
    images: Selection,
    recipe: Recipe,
    space: Subspace | None = None,
    kind_of_recognizer: type[Recognizer] = Recognizer,
) -> tuple[Recognizer, int | None]:
    """`Recognizer.fit`, with the number of components that it kept, if it counts them."""
    if recipe.method == "auto":
        raise EigenfacesError("name a method here. `train` chooses one by itself.")
    labels = images.labels
    kind = recipe.steps.vocabulary
    vocabulary = None if kind is None else images.vocabulary(kind, descriptor_of(recipe))
    descriptor = descriptor_of(recipe, vocabulary)
    embedding, count = _learned(images, recipe, descriptor, space)
    if recipe.components or "components" in recipe.steps.matcher.settings:
        # The data may have fewer than were asked for.
        recipe = replace(recipe, components=count)
    recognizer = kind_of_recognizer(
        recipe,
        embedding,
        references=_embedded(images, recipe, descriptor, embedding, recipe.views),
        labels=labels,
        names=images.names,
        label_type=images.images.label_type,
        preparation=images.images.preparation,
        vocabulary=vocabulary,
    )
    return recognizer, count if recipe.steps.components else None


def _selection(images: Loadable | Selection, preparation: Preparation | None) -> Selection:
    if isinstance(images, Selection):
        return images
    return Selection.of(load(images, None, preparation))


def _learned(
    images: Selection, recipe: Recipe, descriptor: Descriptor, pixel_space: Subspace | None
) -> Learned:
    learn = recipe.steps.embedding
    if learn is None:
        return Learned(Embedding())
    training = Training(
        images,
        descriptor,
        components=recipe.components or recipe.steps.components or 0,
        are_components_asked_for=recipe.components is not None,
        pixel_space=pixel_space,
    )
    return learn(training, **values_of(recipe, keywords_of(learn)))


def finished(points: Matrix, recipe: Recipe) -> Matrix:
    """(n, k) embedded points as the recipe's distance wants them."""
    return unit_rows(points) if DISTANCES[recipe.metric].wants_unit_length else points


def _embedded(
    images: Selection, recipe: Recipe, descriptor: Descriptor, embedding: Embedding, views: int
) -> Matrix:
    """The images as (n, views, k) points."""
    points, done = np.empty((0, 0)), 0
    for batch in images.batches("Embedding images"):
        rows = batch.features(descriptor, views)
        if recipe.steps.embedding is not None:
            rows = finished(embedding.apply(rows), recipe)
        if not done:
            points = np.empty((len(images) * views, rows.shape[1]), rows.dtype)
        points[done : done + len(rows)] = rows
        done += len(rows)
    return points.reshape(len(images), views, points.shape[1])
