"""The model file: a zip of `manifest.json` and NPY arrays. See docs/model-format.md."""

import json
import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.fingerprints import Seen
from eigenfaces.data.formats import rawarrays
from eigenfaces.data.formats.containers import READ_ERRORS
from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.preparation import Preparation
from eigenfaces.errors import EigenfacesError
from eigenfaces.model.model import Model
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.calibration import Threshold
from eigenfaces.recognition.embedding import Embedding
from eigenfaces.recognition.features import Features
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike, replacing

FORMAT = 1
_KIND = "eigenfaces-model"
_MANIFEST = "manifest.json"
_SPACE_ARRAYS = ("mean", "components", "variances", "scale")
_EMBEDDING_ARRAYS = tuple(field.name for field in fields(Embedding))
_FINGERPRINTS = "fingerprints"
_LOCK_SECONDS = 600


def save_model(model: Model, path: PathLike) -> None:
    """Write a model. The same model gives the same bytes, and a failure leaves the old file."""
    space, recognizer = model.space, model.recognizer
    arrays = {f"space/{name}": getattr(space, name) for name in _SPACE_ARRAYS}
    arrays[_FINGERPRINTS] = model.seen.fingerprints
    manifest: dict[str, Any] = {
        "kind": _KIND,
        "format": FORMAT,
        "preparation": asdict(model.preparation),
        "space": {
            f.name: getattr(space, f.name) for f in fields(space) if f.name not in _SPACE_ARRAYS
        },
        "seen_labels": model.seen.labels,
        "recognizer": None,
        "threshold": model.threshold and asdict(model.threshold),
        "reason": model.reason,
    }
    if recognizer is not None:
        texts = {"labels": recognizer.labels, "names": recognizer.names}
        manifest["recognizer"] = {"recipe": asdict(recognizer.recipe), **texts}
        arrays |= {
            f"embedding/{name}": getattr(recognizer.embedding, name) for name in _EMBEDDING_ARRAYS
        }
        arrays["references"] = recognizer.references
    arrays = {name: array for name, array in arrays.items() if array is not None}
    manifest["arrays"] = list(arrays)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date.
        archive.writestr(
            zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1, default=np.generic.item)
        )
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, np.ascontiguousarray(array), allow_pickle=False)


def is_model_file(path: PathLike) -> bool:
    """Whether a file starts as a model does, even if it is damaged further on."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(128)
    return start.startswith(b"PK") and _MANIFEST.encode() in start and _KIND.encode() in start


def load_model(path: PathLike) -> Model:
    """Read a model, and check that its parts fit together. Nothing in the file is executed."""
    if not Path(path).is_file():
        problem = "is a folder, not a model file" if Path(path).is_dir() else "does not exist"
        raise EigenfacesError(f"{path} {problem}. Make a model with `fit` or `train`.")
    with _damage_reported(path):
        archive = zipfile.ZipFile(path)
    with archive:
        with _damage_reported(path):
            manifest = json.loads(archive.open(_MANIFEST).read(100 * Path(path).stat().st_size))
            _require(
                manifest["kind"] == _KIND and type(manifest["format"]) is int, "no format number"
            )
        if manifest["format"] > FORMAT:
            raise EigenfacesError(
                f"{path} is in model format {manifest['format']}, which is newer than this version "
                f"reads ({FORMAT}). Upgrade eigenfaces."
            )
        with _damage_reported(path):
            _require(manifest["format"] == FORMAT, "an unknown format number")
            return _model(manifest, {name: _array(archive, name) for name in manifest["arrays"]})


def update_model(path: PathLike, change: Callable[[Model], Model]) -> Model:
    """Load, change and save under a lock, so that two updates at once lose neither."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    if not target.is_file():
        return load_model(path)
    try:
        with FileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_SECONDS):
            model = change(load_model(path))
            save_model(model, path)
    except Timeout as error:
        raise EigenfacesError(
            f"another program is still changing {path}. Try again later."
        ) from error
    return model


@contextmanager
def _damage_reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except (*READ_ERRORS, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        cause = str(error).strip("\"'.")
        raise EigenfacesError(
            f"{path} is damaged, or is not a model file ({cause}). Copy it again, or train anew."
        ) from error


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(f"{name}.npy") as file:
        header = rawarrays.member_header(archive, file, f"{name}.npy", name)
        array = rawarrays.read_values(file, name, header)
        _require(not file.read(1), f"{name} is longer than its header says")
    kind = "u" if name == _FINGERPRINTS else "f"
    _require(array.dtype.kind == kind and np.isfinite(array).all(), f"{name} has wrong values")
    return array


def _are(kind: type, *values: object) -> bool:
    kinds = (int, float) if kind is float else (kind,)
    return all(type(v) in kinds and (kind is not float or math.isfinite(v)) for v in values)  # type: ignore[arg-type]


def _model(manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> Model:
    black, white = manifest["preparation"]["value_range"]
    preparation = Preparation(**{**manifest["preparation"], "value_range": (black, white)})
    _require(_are(int, *preparation.size) and min(preparation.size) > 0, "an impossible size")
    _require(_are(float, black, white) and black < white, "an impossible value range")

    space = Subspace(
        mean=arrays["space/mean"],
        components=arrays["space/components"],
        variances=arrays["space/variances"],
        scale=arrays.get("space/scale"),
        **manifest["space"],
    )
    length = math.prod(preparation.shape)
    _require(
        space.mean.shape == (length,)
        and space.components.shape == (*space.variances.shape, length)
        and space.variances.ndim == 1
        and space.variances.min() > 0
        and (space.scale is None or (space.scale.shape == (length,) and space.scale.min() > 0))
        and _are(float, space.total_variance, space.solver_residual or 0)
        and space.total_variance > 0
        and _are(int, space.n_samples)
        and _are(str, space.solver, manifest["reason"] or ""),
        "the subspace's parts do not fit together",
    )
    recognizer = manifest["recognizer"] and _recognizer(manifest["recognizer"], arrays, preparation)
    threshold = manifest["threshold"] and _threshold(manifest["threshold"], len(recognizer.labels))
    seen = Seen(arrays[_FINGERPRINTS], tuple(manifest["seen_labels"]))
    _require(
        seen.fingerprints.shape == (space.n_samples,) and _are(str, *seen.labels),
        "a wrong record of the training images",
    )
    return Model(
        preparation, space, seen, recognizer or None, threshold or None, manifest["reason"]
    )


def _recognizer(
    saved: Mapping[str, Any], arrays: Mapping[str, Array], preparation: Preparation
) -> Recognizer:
    recipe = Recipe(**saved["recipe"])
    embedding = Embedding(*(arrays.get(f"embedding/{name}") for name in _EMBEDDING_ARRAYS))
    labels, names = tuple(saved["labels"]), tuple(saved["names"])
    recognizer = Recognizer(recipe, embedding, arrays["references"], labels, names)
    # Running one blank image through shows whether every step's shape fits the next.
    blank = ImageSet(
        np.zeros((1, *preparation.shape), np.uint8), None, ("",), preparation.value_range
    )
    length = recognizer.embed(Features.of(blank)).shape[1]
    _require(
        recipe.method != "auto"
        and _are(str, *labels, *names)
        and 0 < len(labels) == len(names)
        and recognizer.references.shape == (len(labels), recipe.views, length),
        "the recogniser's parts do not fit together",
    )
    return recognizer


def _threshold(saved: Mapping[str, Any], references: int) -> Threshold:
    absolute, relative = saved["face_limits"]
    threshold = Threshold(**{**saved, "face_limits": (absolute, relative)})
    limits = threshold.distance, threshold.pair_distance, absolute, relative
    _require(
        _are(float, threshold.false_accept, *limits)
        and _are(int, threshold.impostors, threshold.enrolled_since)
        and _are(bool, threshold.is_rough)
        and 0 <= threshold.enrolled_since <= references,
        "an impossible threshold",
    )
    return threshold
