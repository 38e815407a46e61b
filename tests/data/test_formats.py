"""Layouts that people really have. Each holds the same digits, and must give them back."""

import bz2
import io
import struct
import sys
import tarfile
import zipfile
import zlib

import h5py
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import tifffile
from numpy.lib import format as npy
from PIL import Image, ImageOps
from scipy.io import savemat
from scipy.sparse import csc_matrix
from skimage.data import astronaut
from sklearn.datasets import load_digits

import eigenfaces
from eigenfaces import EigenfacesError, load

X = np.round(load_digits().images[:30] * 255 / 16).astype(np.uint8)
Y = load_digits().target[:30]
ROWS, COLUMN_ROWS = X.reshape(30, 64), X.transpose(0, 2, 1).reshape(30, 64)
LABELS = tuple(map(str, Y))


def png(picture):
    Image.fromarray(picture).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def text(path, head, line):
    rows = (line(n, [*map(str, row)], y) for n, (row, y) in enumerate(zip(ROWS, Y, strict=True)))
    path.write_text("".join(f"{row}\n" for row in (*head, *rows)))


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["set/data"], file["set/target"] = ROWS, np.array(LABELS, "S")
        file["other/target"] = Y[::-1]


def mat_with_a_string(path):
    def element(kind, body):
        return struct.pack("<II", kind, len(body)) + body + bytes(-len(body) % 8)

    savemat(plain := io.BytesIO(), {"fea": COLUMN_ROWS, "gnd": Y})
    flags, names = element(6, struct.pack("<II", 17, 0)), (b"note", b"MCOS", b"string")
    string = element(14, flags + b"".join(element(1, name) for name in names) + element(14, b""))
    path.write_bytes(plain.getvalue() + string)


def mat_7_3(path):
    sparse = csc_matrix(COLUMN_ROWS.astype(float))
    with h5py.File(path, "w", userblock_size=512) as file:
        file["fea/data"], file["fea/ir"], file["fea/jc"] = (
            sparse.data,
            sparse.indices,
            sparse.indptr,
        )
        file["fea"].attrs["MATLAB_sparse"] = 30
        cells = [file.create_dataset(f"#refs#/{n}", data=[[float(y)]]) for n, y in enumerate(Y)]
        for cell in cells:
            cell.attrs["MATLAB_class"] = np.bytes_("double")
        file["labels"] = np.array([[cell.ref for cell in cells]], h5py.ref_dtype)
        file["labels"].attrs["MATLAB_class"] = np.bytes_("cell")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def parquet(path, **columns):
    pyarrow.parquet.write_table(pyarrow.table({**columns, "label": Y}), path)


def npz(path, **arrays):
    with path.open("wb") as file:
        np.savez(file, **arrays)


def libsvm(path):
    text(
        path,
        [],
        lambda _, row, y: " ".join(
            [str(y), *(f"{at}:{v}" for at, v in enumerate(row, 1) if v != "0")]
        ),
    )


def packed_libsvm(path):
    libsvm(path)
    path.write_bytes(bz2.compress(path.read_bytes(), 4))


PIXELS = ",".join(f"p{at}" for at in range(64))
ARFF = ["% digits", "@RELATION d", *(f"@attribute p{at} real" for at in range(64))]
WRITERS = {
    "hdf5": hdf5,
    "one-hot": lambda path: npz(path, a=X[..., None], labels=np.eye(10)[Y]),
    "sparse mat": lambda path: savemat(
        path, {"fea": csc_matrix(1.0 * COLUMN_ROWS), "gnd": Y}, False
    ),
    "mat with a string": mat_with_a_string,
    "mat 7.3": mat_7_3,
    "fer": lambda path: text(
        path, ["emotion,pixels,Usage"], lambda _, row, y: f"{y},{' '.join(row)},Test"
    ),
    "listed": lambda path: text(
        path, ["image,label"], lambda _, row, y: f'"[{", ".join(row)}]",{y}'
    ),
    "named": lambda path: text(
        path, [f"name,label,{PIXELS}"], lambda n, row, y: f"{n}.png,{y},{','.join(row)}"
    ),
    "usps": lambda path: text(path, [], lambda _, row, y: f"{y:.4f} {' '.join(row)}"),
    "savetxt": lambda path: np.savetxt(path, np.column_stack([Y, ROWS])),
    "arff": lambda path: text(
        path,
        [*ARFF, "@attribute c {0,1,2,3,4,5,6,7,8,9}", "@data"],
        lambda _, row, y: f"{','.join(row)},{y}",
    ),
    "libsvm": libsvm,
    "libsvm in bzip2": packed_libsvm,
    "parquet of files": lambda path: parquet(
        path, image=[{"bytes": png(x), "path": None} for x in X]
    ),
    "parquet of lists": lambda path: parquet(path, pixels=ROWS.tolist()),
    "parquet of pixels": lambda path: parquet(path, **{f"p{at}": ROWS[:, at] for at in range(64)}),
}


@pytest.mark.filterwarnings("error::eigenfaces.EigenfacesWarning")
@pytest.mark.parametrize("kind", WRITERS)
def test_each_layout_gives_the_digits_and_their_labels(tmp_path, kind):
    WRITERS[kind](tmp_path / "data")
    images = load(tmp_path / "data", shape="8x8")
    assert np.array_equal(images.pixels, X)
    assert images.labels == LABELS


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "kind", ["hdf5", "one-hot", "fer", "named", "arff", "libsvm", "parquet of files"]
)
def test_a_damaged_file_gives_data_or_a_clear_error(tmp_path, damaged_copies, kind):
    WRITERS[kind](path := tmp_path / "data")
    refused = 0
    for data in damaged_copies(path.read_bytes(), 60):
        path.write_bytes(data)
        try:
            assert np.isfinite(load(path, shape="8x8").pixels).all()
        except EigenfacesError:
            refused += 1
    assert refused


def test_parquet_without_its_extra_names_it(tmp_path, monkeypatch):
    WRITERS["parquet of lists"](tmp_path / "data")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(EigenfacesError, match="parquet extra"):
        load(tmp_path / "data")


def test_an_unknown_binary_file_is_told_what_can_be_read(tmp_path):
    (tmp_path / "batch.bin").write_bytes(np.column_stack([Y, ROWS]).astype(np.uint8).tobytes())
    with pytest.raises(EigenfacesError, match=r"NPZ.*HDF5.*LIBSVM") as raised:
        load(tmp_path / "batch.bin")
    assert "encoding" not in str(raised.value)


@pytest.mark.parametrize("level", [1, 5, 9])
def test_a_tar_in_bzip2_at_any_level(tmp_path, level):
    with tarfile.open(tmp_path / "data", "w:bz2", compresslevel=level) as archive:
        for label in "ab":
            member = tarfile.TarInfo(f"{label}/1.png")
            member.size = len(png(X[0]))
            archive.addfile(member, io.BytesIO(png(X[0])))
    assert load(tmp_path / "data").labels == ("a", "b")


@pytest.mark.parametrize("planes", [True, False])
@pytest.mark.parametrize(
    "pictures",
    [
        np.stack([X, X // 2, X // 3], 3),
        np.stack([X] * 3, 3),
        astronaut()[::4, ::4].reshape(4, 32, 128, 3)[:, :, 32:56],
    ],
)
def test_rows_of_colour_come_out_right_as_planes_or_pixel_by_pixel(tmp_path, pictures, planes):
    rows = (np.moveaxis(pictures, 3, 1) if planes else pictures).reshape(len(pictures), -1)
    np.save(tmp_path / "a.npy", rows)
    shape = "{}x{}".format(*pictures.shape[2:0:-1])
    for source in (tmp_path / "a.npy", rows):
        assert np.array_equal(load(source, shape=shape, color=True).pixels, pictures)


@pytest.mark.filterwarnings("ignore:a TIFF file does not say which value is white")
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("values", "tags"),
    [
        ((X[1] / 127.5 - 1).astype(np.float32), {}),
        (X[1] / 255, {}),
        (X[1].astype(np.int32), {}),
        (X[1] * np.uint32(0x01010101), {}),
        ((X[1] - 128.0).astype(np.int8), {}),
        (np.uint16(X[1] / 255 * 4095), {}),
        (~(X[1] * np.uint16(257)), {"photometric": "miniswhite"}),
        (np.stack([X[1] / 255] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
        (X[1], {}),
    ],
)
def test_a_deep_tiff_is_one_image_at_full_contrast(tmp_path, values, tags, byteorder, compression):
    with tifffile.TiffWriter(tmp_path / "a.tif", byteorder=byteorder) as file:
        file.write(values, compression=compression, **tags)
        file.write(X[1, ::2, ::2], subfiletype=1)
    assert load(tmp_path / "a.tif").pixels == pytest.approx(X[1:2], abs=0.1)


@pytest.mark.parametrize("values", [X[1] * np.uint16(257), np.float32(X[1] / 255)])
def test_a_deep_tiff_in_lzw(tmp_path, values):
    Image.fromarray(values).save(tmp_path / "a.tif", compression="tiff_lzw")
    assert load(tmp_path / "a.tif").pixels == pytest.approx(X[1:2], abs=0.1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_turns_a_picture_as_pillow_would(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(X[2, :, 1:]).save(tmp_path / "a.png", exif=exif)
    expected = ImageOps.exif_transpose(Image.open(tmp_path / "a.png"))
    assert np.array_equal(load(tmp_path / "a.png").pixels[0], expected)


def test_sloppy_exif_spoils_no_photo(tmp_path):
    tags = struct.pack("<HHIHH", 274, 3, 1, 6, 0) + struct.pack("<HHI4s", 282, 2, 3, b"72\0\0")
    block = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    Image.new("L", (24, 16)).save(tmp_path / "1.jpg", exif=block)
    Image.new("L", (16, 24)).save(tmp_path / "2.png", exif=b"Exif\0\0not a directory")
    assert eigenfaces.inspect(tmp_path).sizes == {"16x24": 2}


def test_white_ink_on_transparency_is_light_on_dark(tmp_path):
    Image.fromarray(np.dstack([np.full_like(X[3], 255)] * 3 + [X[3]])).save(tmp_path / "a.png")
    assert np.array_equal(load(tmp_path / "a.png").pixels[0], X[3])


@pytest.mark.parametrize(
    ("encoding", "given"), [("utf-8", None), ("cp437", None), ("cp866", "cp866")]
)
def test_names_in_a_zip_without_the_utf_8_flag(tmp_path, encoding, given):
    people = ("Анна", "Иван") if given else ("José", "Zoë")
    stored = [f"{name}/1.png".encode(encoding) for name in people]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for letter, name in zip("xy", stored, strict=True):
            archive.writestr(letter * len(name), png(X[0]))
    data = (tmp_path / "a.zip").read_bytes()
    for letter, name in zip((b"x", b"y"), stored, strict=True):
        data = data.replace(letter * len(name), name)
    (tmp_path / "a.zip").write_bytes(data)
    assert load(tmp_path / "a.zip", encoding=given).labels == people


@pytest.mark.skipif(sys.version_info < (3, 12), reason="zipfile reads the field from 3.12")
def test_names_in_a_unicode_path_field(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number, name in enumerate(("李", "王")):
            info = zipfile.ZipInfo(f"_/{number}.png")
            field = struct.pack("<BI", 1, zlib.crc32(info.filename.encode()))
            field += f"{name}/1.png".encode()
            info.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(info, png(X[0]))
    assert set(load(tmp_path / "a.zip").labels) == {"李", "王"}


def sparse_npy(path, shape):
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": shape})
        file.truncate(file.tell() + int(np.prod(shape)))
    return path


def test_the_pixel_limit_holds_for_arrays(tmp_path, monkeypatch):
    with pytest.raises(EigenfacesError, match="limit of 150,000,000 pixels"):
        load(sparse_npy(tmp_path / "a.npy", (2, 12250, 12250)))
    monkeypatch.setattr("eigenfaces.support.limits.IMAGE_PIXELS", 63)
    savemat(tmp_path / "a.mat", {"x": X.T})
    for kind in ("hdf5", "one-hot", "mat 7.3", "fer", "arff", "parquet of files"):
        WRITERS[kind](tmp_path / kind)
    for path in set(tmp_path.iterdir()) - {tmp_path / "a.npy"}:
        with pytest.raises(EigenfacesError, match="limit of 63 pixels"):
            load(path)


def test_an_array_larger_than_memory_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("eigenfaces.support.limits.available_bytes", lambda: 10**8)
    monkeypatch.setattr("eigenfaces.data.sources.arrays.infer_range", pytest.fail)
    with pytest.raises(EigenfacesError, match=r"needs 784 MB of memory.*stream"):
        eigenfaces.inspect(sparse_npy(tmp_path / "a.npy", (10**6, 784)))
