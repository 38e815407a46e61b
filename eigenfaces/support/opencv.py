"""OpenCV, which is an extra."""

from typing import Any

from eigenfaces.errors import MissingPackageError


def opencv(purpose: str = "finding correspondences") -> Any:
    try:
        import cv2
    except ImportError as error:
        raise MissingPackageError(
            f"{purpose} needs OpenCV: pip install opencv-python-headless"
        ) from error
    return cv2
