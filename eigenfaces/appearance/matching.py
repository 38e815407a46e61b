"""The two ways to correspondences: by landmarks where the images have them, and else by flow."""

from collections.abc import Callable
from functools import partial

from eigenfaces.appearance.correspondence import Correspondence, Plan, learn_correspondence
from eigenfaces.appearance.landmarked import LandmarkCorrespondence
from eigenfaces.data.imageset import ImageSet
from eigenfaces.support.arrays import Array
from eigenfaces.support.progress import Progress

AnyCorrespondence = Correspondence | LandmarkCorrespondence


def find_correspondence(
    images: ImageSet, plan: Plan, progress: Progress
) -> tuple[AnyCorrespondence, Callable[[int], Array]]:
    """By landmarks where the images have them, and else by optical flow.

    It also gives each image's flow by its index, for use within the correspondence's `working`.
    """
    if images.landmarks is None:
        return learn_correspondence(images.pixels, images.value_range, plan, progress)
    correspondence = LandmarkCorrespondence.of(images)
    return correspondence, partial(correspondence.flow_of, images)
