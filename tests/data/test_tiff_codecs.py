"""Compressed TIFFs are read rightly, or their missing codec is named."""

import io
from importlib.util import find_spec

import numpy as np
import pytest
import tifffile
from PIL import Image

from eigenfaces import EigenfacesError, load

pytestmark = pytest.mark.filterwarnings("ignore:a TIFF file does not say which value is white")
without_imagecodecs = pytest.mark.skipif(bool(find_spec("imagecodecs")), reason="has the codec")
GREY = np.array([[0, 51, 17], [102, 255, 34]], np.uint8)
DEEP = GREY * np.uint16(257)
LZW, JPEG_2000 = 5, 34712


def write_strip(path, strip, compression, values, photometric="minisblack", **tags):
    """tifffile takes ready bytes only under the name of a codec that it has."""
    layout = {"shape": values.shape, "dtype": values.dtype, "photometric": photometric}
    tifffile.imwrite(path, iter([strip]), compression="zlib", **layout, **tags)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["Compression"].overwrite(compression)
    return path


def write_lzw(path, values, byteorder="<", **tags):
    """Pillow packs the bytes, as if they were one row of grey."""
    stored = values.astype(values.dtype.newbyteorder(byteorder)).tobytes()
    row = Image.frombytes("L", (len(stored), 1), stored)
    row.save(packed := io.BytesIO(), "TIFF", compression="tiff_lzw")
    tags_of_row = Image.open(packed).tag_v2
    (start,), (length,) = tags_of_row[273], tags_of_row[279]
    strip = packed.getvalue()[start : start + length]
    return write_strip(path, strip, LZW, values, byteorder=byteorder, **tags)


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize(
    ("values", "tags"),
    [
        (DEEP, {}),
        (GREY // 17 * np.int16(273), {}),
        ((DEEP - 32768.0).astype(np.int16), {}),
        (GREY.astype(np.int32), {}),
        (np.float32(GREY / 255), {}),
        (np.dstack([DEEP] * 3), {"photometric": "rgb"}),
        (np.dstack([0 * DEEP] * 3 + [~DEEP]), {"photometric": "separated"}),
        (np.dstack([0 * DEEP] * 3 + [~DEEP]), {"photometric": "rgb", "extrasamples": [2]}),
        (np.dstack([0 * DEEP] * 3 + [~DEEP]), {"photometric": "rgb", "extrasamples": [1]}),
    ],
    ids=["u2", "12 bits in i2", "i2", "i4", "f4", "RGB", "CMYK", "RGBA", "premultiplied"],
)
def test_lzw_in_either_byte_order(tmp_path, values, tags, byteorder):
    path = write_lzw(tmp_path / "a.tif", values, byteorder, **tags)
    assert load(path).pixels[0] == pytest.approx(GREY, abs=0.1)


def test_lzw_with_white_as_zero(tmp_path):
    path = write_lzw(tmp_path / "a.tif", ~DEEP, photometric="miniswhite")
    assert load(path).pixels[0] == pytest.approx(GREY, abs=0.1)


@pytest.mark.parametrize("values", [DEEP, np.dstack([DEEP] * 3)], ids=["grey", "RGB"])
def test_lzw_is_turned_upright_once(tmp_path, values):
    tags = {"photometric": "rgb" if values.ndim == 3 else 1, "extratags": [(274, "H", 1, 6)]}
    path = write_lzw(tmp_path / "a.tif", values, **tags)
    assert load(path).pixels[0] == pytest.approx(np.rot90(GREY, -1), abs=0.1)


def test_rgba_in_lzw_does_not_stop_a_folder(run, faces):
    values = np.full((24, 20, 4), 40000, np.uint16)
    write_lzw(faces / "p0-0/deep.tif", values, photometric="rgb", extrasamples=[2])
    run("inspect", faces, "--strict")
    assert len(load(faces)) == 17


@without_imagecodecs
@pytest.mark.parametrize(
    ("values", "tags"),
    [
        (GREY / 255, {}),
        (np.float32(np.dstack([GREY / 255] * 3)), {"photometric": "rgb"}),
        (np.dstack([DEEP // 16] * 3), {"photometric": "rgb"}),
        (np.dstack([DEEP, DEEP]), {"extrasamples": [2]}),
    ],
    ids=["f8", "float RGB", "12-bit RGB", "grey and alpha"],
)
def test_lzw_that_pillow_cannot_give_in_full_names_the_package(tmp_path, values, tags):
    with pytest.raises(EigenfacesError, match=r"LZW compression.*pip install imagecodecs"):
        load(write_lzw(tmp_path / "a.tif", values, **tags))


@pytest.mark.parametrize("values", [GREY, DEEP], ids=["8 bits", "16 bits"])
@pytest.mark.parametrize(
    ("compression", "reason"),
    [
        pytest.param(JPEG_2000, "JPEG2000.*pip install imagecodecs", marks=without_imagecodecs),
        (12345, "12345 compression.*save it again with Deflate"),
    ],
)
def test_a_missing_codec_is_not_called_damage(tmp_path, values, compression, reason):
    with pytest.raises(EigenfacesError, match=reason) as raised:
        load(write_strip(tmp_path / "a.tif", b"packed", compression, values))
    assert "damaged" not in str(raised.value)
