"""A model: how images are prepared, their pixel subspace, and perhaps a recogniser."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from eigenfaces.data.classes import class_sizes
from eigenfaces.data.fingerprints import Seen
from eigenfaces.data.imageset import NO_FACE, ImageSet, joined
from eigenfaces.data.inmemory import Loadable
from eigenfaces.data.levels import to_8_bit
from eigenfaces.data.loading import Batches, load_with
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.source import open_source
from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.calibration import (
    DEFAULT_FALSE_ACCEPT,
    Threshold,
    calibrate_on_strangers,
)
from eigenfaces.recognition.features import Features
from eigenfaces.recognition.identification import NOT_A_FACE, Identification, Verification, identify
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.reconstruction.measuring import measure_quality
from eigenfaces.reconstruction.quality import Quality
from eigenfaces.reconstruction.restore import denoise, inpaint, rebuilt
from eigenfaces.reconstruction.storage import STORAGE_SAMPLE, storage_table
from eigenfaces.support.arrays import Array, Matrix
from eigenfaces.support.display import html_pictures
from eigenfaces.support.progress import Progress, silent


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `fit` and `train` return, and what a model file holds.

    Its methods take an `ImageSet` or anything that `load` takes, and prepare it as the training
    images were prepared. `seen` tells training images from new ones. `reason` says why `auto`
    chose the recogniser's method.
    """

    preparation: Preparation
    space: Subspace
    seen: Seen
    recognizer: Recognizer | None = None
    threshold: Threshold | None = None
    reason: str | None = None

    @property
    def mean_image(self) -> Matrix:
        return self.space.mean.reshape(self.preparation.shape)

    @property
    def eigenimages(self) -> Matrix:
        """The components as (k, h, w) or (k, h, w, 3)."""
        return self.space.components.reshape(-1, *self.preparation.shape)

    @property
    def fisherfaces(self) -> Matrix | None:
        """The discriminant directions as images, if the method is `fisherfaces`."""
        recognizer = self.recognizer
        if (
            recognizer is None
            or recognizer.recipe.method != "fisherfaces"
            or recognizer.embedding.axes is None
        ):
            return None
        axes = recognizer.embedding.axes
        is_colour = axes.shape[1] == 3 * self.preparation.width * self.preparation.height
        return axes.reshape(-1, *self.preparation.shape[: 3 if is_colour else 2])

    def prepare(
        self, source: Loadable, options: LoadOptions | None = None, progress: Progress = silent
    ) -> ImageSet:
        """The source's images at this model's size, colour mode, crop and value range."""
        return load_with(source, options, self.preparation, progress)

    def batches(
        self, source: Loadable, options: LoadOptions | None = None, progress: Progress = silent
    ) -> Batches:
        """As `prepare`, a few megabytes at a time."""
        return Batches(source, options, self.preparation, progress)

    def project(self, source: Loadable, whiten: bool = False) -> Matrix:
        """The images' scores on the components, as (n, k)."""
        return np.vstack(
            [self.space.project(batch.matrix, whiten) for batch in self.batches(source)]
        )

    def reconstruct(self, source: Loadable, n_components: int | None = None) -> ImageSet:
        """The images rebuilt from their first components, and clipped to the value range."""
        images = self.prepare(source)
        space = self.space if n_components is None else self.space.truncate(n_components)
        return rebuilt(space, images)

    def quality(
        self,
        source: Loadable | Batches,
        components: int | Sequence[int] | None = None,
        *,
        target_psnr: float | None = None,
        target_ssim: float | None = None,
        storage: bool = False,
        progress: Progress = silent,
    ) -> Quality:
        """MSE, PSNR and SSIM at each number of components, and the fewest that reach a target.

        With `storage`, also the bytes that an image takes, beside JPEG and WebP.
        """
        batches = source if isinstance(source, Batches) else self.batches(source, progress=progress)
        targets = {"psnr": target_psnr, "ssim": target_ssim}
        wanted = {metric: value for metric, value in targets.items() if value is not None}
        counts = None if components is None else np.ravel(components).tolist()
        quality = measure_quality(self.space, self.seen, batches, counts, wanted, progress)
        if not storage:
            return quality
        count, parts = len(quality.names), []
        for batch in batches:
            parts.append(batch.select(batch.spread(math.ceil(STORAGE_SAMPLE * len(batch) / count))))
        table = storage_table(self.space, joined(parts), quality.components, count)
        return replace(quality, storage=table)

    def restore(self, source: Loadable, mask: Loadable | Array | None = None) -> ImageSet:
        """Fill in the pixels under `mask` from the rest, or without a mask remove noise.

        The mask is an (h, w) array that is true, or an image that is white, at missing pixels.
        """
        images = self.prepare(source)
        if mask is None:
            return denoise(self.space, images)
        return inpaint(
            self.space, images, mask if isinstance(mask, np.ndarray) else self.read_mask(mask)
        )

    def read_mask(self, source: Loadable) -> Array:
        """Where an image, scaled like the others, is nearer white than black."""
        image = load_with(source, None, Preparation(*self.preparation.size))
        if len(image) != 1:
            raise EigenfacesError(f"a mask is one image, but {source} holds {len(image):,}.")
        return np.asarray(image.pixels[0] > 127)

    def identify(
        self,
        source: Loadable,
        top: int = 3,
        options: LoadOptions | None = None,
        progress: Progress = silent,
    ) -> list[Identification]:
        """A verdict and the `top` nearest classes for each image, or for each face in it."""
        return list(self.identifications(source, top, options, progress))

    def identifications(
        self,
        source: Loadable,
        top: int = 3,
        options: LoadOptions | None = None,
        progress: Progress = silent,
    ) -> Iterator[Identification]:
        """As `identify`, one at a time. Photos with no face come last."""
        recognizer = self.require_recognizer()
        if top < 1:
            raise EigenfacesError(f"top must be at least 1; got {top}.")
        options = replace(options or LoadOptions(), every_face=True)
        with open_source(source, options, self.preparation) as opened:
            for batch in opened.batches(progress):
                yield from identify(batch, recognizer, self.space, self.threshold, top)
            for name, reason, _ in opened.findings.skipped:
                if reason == NO_FACE:
                    yield Identification(name, None, NOT_A_FACE, ())

    def verify(self, first: Loadable, second: Loadable) -> Verification:
        """Whether two images show the same person, who need not be enrolled."""
        recognizer, points = self.require_recognizer(), []
        for source in (first, second):
            image = self.prepare(source)
            if len(image) != 1:
                raise EigenfacesError(
                    f"verify compares two images, but {source} holds {len(image):,}."
                )
            points.append(recognizer.embed(Features.of(image)).astype(np.float64))
        # Measured from one of the two, equal images are at exactly 0.
        distance = float(recognizer.distances(points[0] - points[1], 0 * points[1])[0, 0])
        limit = None if self.threshold is None else self.threshold.pair_distance
        return Verification(None if limit is None else distance < limit, distance, limit)

    def enroll(
        self, source: Loadable, label: str | None = None, strangers: Loadable | None = None
    ) -> "Model":
        """A model that also knows these images, under `label` if given. Nothing is refitted.

        A threshold is no longer valid afterwards, unless `strangers` are given to set it anew.
        """
        recognizer, images = self.require_recognizer(), self.prepare(source)
        if label is not None:
            if not label.strip():
                raise EigenfacesError("the label is empty. Give a name.")
            images = replace(images, labels=(label,) * len(images))
        enlarged = recognizer.enroll(Features.of(images))
        newcomers = sorted(set(enlarged.classes) - set(recognizer.classes))
        if recognizer.recipe.method == "fisherfaces" and newcomers:
            warn("fisherfaces recognises people enrolled later poorly. `local` is made for that.")
        spellings = {known.casefold().strip(): known for known in recognizer.classes}
        for newcomer in newcomers:
            if known := spellings.get(newcomer.casefold().strip()):
                warn(f"{newcomer!r} and {known!r} are now two people. `forget` undoes that.")
        model = replace(self, recognizer=enlarged, threshold=self._threshold_after(len(images)))
        if strangers is not None:
            return model.calibrate(strangers)
        if model.threshold is not None:
            warn(model.rejection_note)
        return model

    def calibrate(
        self, strangers: Loadable, false_accept: float | None = None, progress: Progress = silent
    ) -> "Model":
        """A model with a threshold set anew, by default at the old one's rate, or else at 5%."""
        if false_accept is None:
            false_accept = self.threshold.false_accept if self.threshold else DEFAULT_FALSE_ACCEPT
        recognizer = self.require_recognizer()
        others = Features.of(self.prepare(strangers, progress=progress), progress)
        threshold = calibrate_on_strangers(recognizer, self.space, others, false_accept)
        return replace(self, threshold=threshold)

    def forget(self, label: str) -> "Model":
        """A model without that label's references. What the fit learned from them stays."""
        recognizer = self.require_recognizer()
        since = 0 if self.threshold is None else self.threshold.enrolled_since
        late_ones = recognizer.labels[len(recognizer.labels) - since :].count(label)
        seen = replace(self.seen, labels=tuple(own for own in self.seen.labels if own != label))
        return replace(
            self,
            seen=seen,
            recognizer=recognizer.forget(label),
            threshold=self._threshold_after(-late_ones),
        )

    def _threshold_after(self, enrolled: int) -> Threshold | None:
        threshold = self.threshold
        return threshold and replace(threshold, enrolled_since=threshold.enrolled_since + enrolled)

    def require_recognizer(self) -> Recognizer:
        if self.recognizer is None:
            raise EigenfacesError(
                "this model holds eigenimages only. Make one that recognises with `train`."
            )
        return self.recognizer

    @property
    def rejection_note(self) -> str:
        """In a sentence, whom the model rejects."""
        threshold = self.threshold
        if threshold is None:
            return (
                "This model names the nearest class and rejects nobody. "
                "Train with `false_accept=` or `strangers=` for a threshold."
            )
        rate = f"{100 * threshold.false_accept:g}%"
        if not threshold.is_valid:
            added = counted(threshold.enrolled_since, "image")
            return (
                f"The threshold is no longer valid: with {added} enrolled since it was set, it may "
                f"accept more than {rate} of strangers. `enroll` with `strangers=` sets it anew, "
                "as does training again on everyone's photos."
            )
        basis = f"{threshold.impostors:,} images"
        if threshold.is_rough:
            return (
                f"The threshold aims at {rate} of strangers, roughly: its {basis} show few people."
            )
        return f"The threshold accepts at most about {rate} of strangers, as set on {basis}."

    def summary(self) -> dict[str, Any]:
        """What `fit`, `train` and `info` print with `--json`."""
        recognizer, threshold = self.recognizer, self.threshold
        labels = class_sizes(recognizer.labels if recognizer else ())
        return {
            **self.space.summary(),
            **asdict(self.preparation),
            "method": recognizer and recognizer.recipe.method,
            "recipe": recognizer and asdict(recognizer.recipe),
            "reason": self.reason,
            "classes": labels,
            "threshold": threshold and {**asdict(threshold), "valid": threshold.is_valid},
            "rejection": recognizer and self.rejection_note,
        }

    def __repr__(self) -> str:
        recognizer = "" if self.recognizer is None else f", {self.recognizer!r}"
        return (
            f"Model({self.preparation}, "
            f"{counted(self.space.n_components, 'component')}{recognizer})"
        )

    def _repr_html_(self) -> str:
        pictures = [to_8_bit(self.mean_image, self.preparation.value_range)]
        pictures += [
            to_8_bit(image / np.abs(image).max(), (-1.0, 1.0)) for image in self.eigenimages[:7]
        ]
        return html_pictures(repr(self), np.array(pictures))
