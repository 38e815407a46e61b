"""The table of formats. A new one is a file beside this, and a row here."""

from collections.abc import Callable
from typing import NamedTuple

from eigenfaces.data.formats import (
    animation,
    arff,
    containers,
    hdf5,
    libsvm,
    matlab,
    parquet,
    pixelcsv,
    rawarrays,
    video,
)
from eigenfaces.data.formats.containers import Listing
from eigenfaces.data.formats.layout import Stack
from eigenfaces.data.formats.request import Request
from eigenfaces.data.formats.video import Clip
from eigenfaces.errors import EigenfacesError


class Format(NamedTuple):
    """`opens` gives images in an array, a listing of image files, or frames."""

    name: str
    recognises: Callable[[Request], bool]
    opens: Callable[[Request], Stack | Listing | Clip]


# The first that recognises a file opens it.
FORMATS = (
    Format("NPY, IDX", rawarrays.is_array_file, rawarrays.read_array_file),
    Format("NPZ", rawarrays.is_npz, rawarrays.read_npz),
    Format("MATLAB", matlab.is_mat, matlab.read_mat),
    Format("HDF5", hdf5.is_hdf5, hdf5.read_hdf5),
    Format("Parquet", parquet.is_parquet, parquet.read_parquet),
    Format("zip", containers.is_zip, containers.list_zip),
    Format("tar", containers.is_tar, containers.list_tar),
    Format("animations", animation.is_animation, animation.open_animation),
    Format("video", video.is_video, video.open_video),
    Format("images", containers.is_image, containers.list_image),
    Format("ARFF", arff.is_arff, arff.read_arff),
    Format("LIBSVM", libsvm.is_libsvm, libsvm.read_libsvm),
    Format("CSV rows of pixels", pixelcsv.is_text, pixelcsv.read_pixel_csv),
)


def open_file(request: Request) -> Stack | Listing | Clip:
    for known in FORMATS:
        if known.recognises(request):
            return known.opens(request)
    raise EigenfacesError(
        f"{request.path} is in no format that can be read. Those are folders, "
        f"{', '.join(known.name for known in FORMATS)}."
    )
