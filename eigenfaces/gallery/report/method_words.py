"""A recognition method in plain sentences.

A method is explained by the steps in its row of `METHODS`, so a new row of known steps needs no
new words. A step that has none here is passed over.
"""

from collections.abc import Callable, Sequence

from eigenfaces.recognition.descriptors.binary_patterns import binary_patterns
from eigenfaces.recognition.descriptors.combined import maps_and_fisher_vectors
from eigenfaces.recognition.descriptors.face_maps import describe_faces
from eigenfaces.recognition.descriptors.fisher_vectors import fisher_vectors
from eigenfaces.recognition.descriptors.local import local
from eigenfaces.recognition.descriptors.strokes import strokes
from eigenfaces.recognition.embeddings import projections
from eigenfaces.recognition.embeddings.damping import damped_variation
from eigenfaces.recognition.embeddings.embedding import principal_scores
from eigenfaces.recognition.embeddings.shape_free import shape_free
from eigenfaces.recognition.matchers.combined import Combined
from eigenfaces.recognition.matchers.fisher import FisherCosines
from eigenfaces.recognition.matchers.fusion import Fusion
from eigenfaces.recognition.matchers.nearest import Nearest, NearestByColumns
from eigenfaces.recognition.matchers.whole_classes import (
    ClassSubspaces,
    Collaborative,
    LocalSubspaces,
    SupportVectors,
)
from eigenfaces.recognition.recipe import SETTINGS, Recipe

_FROM_PIXELS = "It starts from each image's pixel values."
_BY_PCA = "PCA boils those numbers down to a few scores."
_BY_CLASS_MEANS = (
    "The probe, or its mirror image, is compared with the average of each class, and the most "
    "alike wins. Differences that are common within one class count for less."
)

_STEPS: dict[Callable[..., object] | None, str] = {
    binary_patterns: (
        "It notes which neighbours of each pixel are brighter than it, and counts those patterns "
        "in each part of the image."
    ),
    local: (
        "It describes each image by its small stripes, edges and patches, which change little "
        "with the lighting."
    ),
    strokes: "It measures how much edge runs in each direction, in each part of the image.",
    describe_faces: "It describes each image by several maps of its detail, edges and textures.",
    fisher_vectors: (
        "It cuts each image into many small patches, and records how their edges differ from "
        "those of the usual patches."
    ),
    maps_and_fisher_vectors: (
        "It describes each image in two ways: by maps of its detail, edges and textures, and by "
        "how its many small patches differ from the usual ones."
    ),
    principal_scores: _BY_PCA,
    projections.eigenfaces: _BY_PCA,
    projections.fisherfaces: (
        f"{_BY_PCA} It then keeps the mixtures of scores that differ most between classes and "
        "least within one."
    ),
    projections.image_pca: (
        "PCA is done on the rows of the images, not on whole images, so each row gets a few scores."
    ),
    projections.laplacianfaces: (
        f"{_BY_PCA} It then keeps the mixtures of scores by which like images of one class stay "
        "close together."
    ),
    projections.kernel_components: (
        "PCA is done on how like each image is to every training image, which lets its scores "
        "follow curved trends."
    ),
    projections.non_negative_parts: (
        "It learns parts that are only ever added, never subtracted, and scores an image by how "
        "much of each part it holds."
    ),
    projections.independent_components: (
        f"{_BY_PCA} It then remixes the components into patterns that are as unrelated to each "
        "other as possible."
    ),
    damped_variation: "It plays down the ways in which images of one class differ from each other.",
    shape_free: (
        "Each image is bent until its features lie where they do on average, and PCA boils the "
        "result down to a few scores."
    ),
    Nearest: "The probe is given the class of the training images whose numbers are nearest.",
    NearestByColumns: (
        "The probe is given the class of the training images that are nearest, when the "
        "differences on each component are added up."
    ),
    ClassSubspaces: (
        "Each class then gets a small PCA of its own, and the class whose components rebuild the "
        "probe best wins."
    ),
    LocalSubspaces: (
        "From each class it takes the training images most like the probe. The class whose "
        "images can be blended into the closest copy of the probe wins."
    ),
    Collaborative: (
        "The probe is rebuilt as a blend of all the training images, and the class whose part of "
        "the blend comes closest wins."
    ),
    SupportVectors: (
        "A support vector machine learns borders that leave the widest gaps between the classes, "
        "and the probe is given the class on whose side it falls."
    ),
    Combined: _BY_CLASS_MEANS,
    Fusion: _BY_CLASS_MEANS,
    FisherCosines: _BY_CLASS_MEANS,
}

_SETTINGS = {
    "components": "k={} is how many components it keeps.",
    "whiten": "“whiten” scales the scores so that every component counts equally.",
    "drop_first": "drop_first={} skips so many of the first components, which often hold lighting.",
    "neighbours": "neighbours={} lets so many of the nearest training images vote.",
    "deskew": "“deskew” first stands slanted writing upright.",
}
_CHOICES = {
    "euclidean": "Nearness is the straight-line (Euclidean) distance between two lists of numbers.",
    "manhattan": "Nearness is the sum of the differences between the numbers (Manhattan distance).",
    "cosine": "Nearness is by cosine: the numbers' proportions count, and not their overall size.",
    "mahalanobis-cosine": (
        "Nearness is by Mahalanobis cosine: every component counts equally, and the scores' "
        "proportions count, not their overall size."
    ),
    "equalize": "lighting=equalize first spreads each image's greys evenly from black to white.",
    "tan-triggs": "lighting=tan-triggs first filters out shadows and glare, and keeps the edges.",
}


def explain_methods(asked: Recipe, chosen: Sequence[Recipe]) -> dict[str, str]:
    """Each name in a result's title, and its meaning. `chosen` is the recipe of each round."""
    if asked.method == chosen[0].method:
        most_components = max(chosen, key=lambda recipe: recipe.components or 0)
        return {asked.method: _explain_recipe(most_components)}
    meanings = {str(recipe): _explain_recipe(recipe) for recipe in chosen}
    choosing = (
        "The program chose the method, from the training images alone: faces get the default, "
        "and anything else the method that does best on them. What it chose is explained next."
    )
    if len(meanings) > 1:
        choosing += " It chose anew in each round, and x2 after a name means in two rounds."
    return {asked.method: choosing, **meanings}


def _explain_recipe(recipe: Recipe) -> str:
    method = recipe.steps
    sentences = [
        _FROM_PIXELS if method.descriptor is None else _STEPS.get(method.descriptor),
        _STEPS.get(method.embedding),
        _STEPS.get(method.matcher),
    ]
    if method.views > 1:
        sentences.append("The mirror image of each training image counts too.")
    settings = recipe.settings
    if "distance" in method.settings:
        settings["distance"] = recipe.metric
    sentences += [_explain_setting(name, value) for name, value in settings.items()]
    return " ".join(filter(None, sentences))


def _explain_setting(name: str, value: object) -> str:
    setting = SETTINGS[name]
    words = _CHOICES.get(str(value)) if setting.choices else _SETTINGS.get(name)
    return words.format(value) if words else f"{name}: {setting.help}"
