"""Telling the kinds of file that the commands write from a user's own, by how they start."""

import re
from pathlib import Path

_CSV_HEADERS = (
    rb"name,label,(PC1|case|[^,\n]* #1)",
    rb"name,(score,outlier|group,file|sparse_share|damaged_share|left_eye_x,left_eye_y)",
    rb"(case|label),images,components",
    rb"components,psnr,raw_bytes",
    rb"method,(components,recipe|name,components)",
    rb"recipe,(label|split|fold|false_accept),",
    rb"first,second,first_better",
    rb"component,variance,share|column,(mean,)?PC1|row,(label,)?PC1",
)
MODEL = "model"
_STARTS = {
    MODEL: rb"PK.{28}manifest\.json.{0,40}eigenfaces-model",
    # A figure; or a bare image, which has no tags and is packed as few other programs pack.
    ".png": rb"\x89PNG.{29}....(tEXtSoftware\0Matplotlib|IDAT.[\x40-\x7f])",
    # No tags, and the table of one quality.
    ".jpg": rb"\xff\xd8\xff\xe0.{16}\xff\xdb\0C\0\x03\x02{5}\x03\x02",
    ".gif": rb"GIF89a.*NETSCAPE2\.0",
    ".svg": rb"<\?xml.*Matplotlib",
    ".pdf": rb"%PDF-1\.4\n%\xac\xdc \xab\xba",
    ".html": rb"\s*<!doctype html>.*: eigenfaces report</title>",
    ".npy": rb"\x93NUMPY\x01\0..\{'descr': '<f8'.{35}\(\d+, \d+\)",
    ".csv": b"|".join(_CSV_HEADERS),
    ".json": rb'\{\n  "(settings|protocol|images)": ',
    ".md": rb"\| (method|paired sign test|) \|",
    ".tex": rb"% Needs \\usepackage\{booktabs\}|\\begin\{tabular\}\{lr+\}\n\\hline\n",
}
KINDS = tuple(_STARTS)
_START_BYTES = 4096


def may_replace(path: Path, kind: str) -> bool:
    """Whether a file is empty, or one of that kind as a command would have written it."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    return not start or (kind in _STARTS and bool(re.match(_STARTS[kind], start, re.DOTALL)))
