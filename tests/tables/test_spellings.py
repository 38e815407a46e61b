"""A table reads back equal, however it was written."""

import bz2
import csv
import gzip
import io
import lzma
from dataclasses import dataclass
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from eigenfaces import EigenfacesError, load_table

pytestmark = pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

WORDS = ["Ada", "José", "Größe", "New York", "O'Neil", "cost (€)", "B2", "°C", "#1 fan", "NA"]
AWKWARD_WORDS = ["Smith, J.", "a;b", "up|down", '6" nail', '"Doc" Brown', "x, y, z"]
TITLES = [[], ["Results"], ["Sales, all shops", ""], ["Survey 2024; wave 2", "By: Zoë"]]
# The decimal mark, and what parts the thousands.
MARKS = [(".", mark) for mark in ("", ",", " ", "'")] + [(",", m) for m in ("", ".", " ", "\xa0")]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
COMPRESSIONS = [bytes, gzip.compress, bz2.compress, lzma.compress]


@dataclass
class Example:
    corner: str
    columns: list
    rows: list
    values: list

    def cells(self, spell):
        body = [[name, *map(spell, row)] for name, row in zip(self.rows, self.values, strict=True)]
        return [[self.corner, *self.columns], *body]

    def assert_read_from(self, path, **options):
        table = load_table(path, **options)
        assert (list(table.columns), list(table.rows)) == (self.columns, self.rows)
        assert table.values.tolist() == [list(map(float, row)) for row in self.values]


@st.composite
def examples(draw, words=WORDS + AWKWARD_WORDS):
    names = st.lists(st.sampled_from(words), min_size=2, max_size=5, unique=True)
    columns, rows = draw(names), draw(names)
    digits = st.integers(-99, 999) | st.integers(-(10**8), 10**8)
    places = [draw(st.integers(0, 4)) for _ in columns]
    values = [[Decimal(draw(digits)).scaleb(-count) for count in places] for _ in rows]
    return Example(draw(st.sampled_from(["who", ""])), columns, rows, values)


def spelling(decimal, thousands):
    return lambda value: f"{value:,f}".translate({ord("."): decimal, ord(","): thousands})


def assert_read_or_asked(example, path, marks, delimiter):
    """Only a number such as 1,234 may need the option, and then the error has to ask for it."""
    if marks == (",", ".") and delimiter != ";":
        # Without semicolons, 1.234 is taken as it is written in English.
        return example.assert_read_from(path, decimal=",")
    try:
        example.assert_read_from(path)
    except EigenfacesError as error:
        assert "`decimal=" in str(error)
        example.assert_read_from(path, decimal=marks[0])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("spellings") / "table"


@seeded
@given(
    example=examples(),
    delimiter=st.sampled_from(",;\t|"),
    marks=st.sampled_from(MARKS),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    titles=st.sampled_from(TITLES),
    is_padded=st.booleans(),
    encoding=st.sampled_from(ENCODINGS),
    compress=st.sampled_from(COMPRESSIONS),
)
def test_a_delimited_file_reads_back_equal(
    path, example, delimiter, marks, quoting, line_end, titles, is_padded, encoding, compress
):
    # A spreadsheet pads its titles to the table's width.
    above = [[title] + [""] * (len(example.columns) * is_padded) for title in titles]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows(above + example.cells(spelling(*marks)))
    path.write_bytes(compress(text.getvalue().encode(encoding)))
    assert_read_or_asked(example, path, marks, delimiter)


@settings(seeded, max_examples=100)
@given(
    example=examples(),
    marks=st.sampled_from(MARKS),
    rule=st.sampled_from(["---", ":-:", "--:"]),
    titles=st.sampled_from(TITLES),
    fence=st.sampled_from(["", "```"]),
)
def test_a_markdown_table_reads_back_equal(path, example, marks, rule, titles, fence):
    header, *body = example.cells(spelling(*marks))
    rows = (
        [cell.replace("|", r"\|") for cell in row] for row in (header, [rule] * len(header), *body)
    )
    lines = [f"| {' | '.join(row)} |" for row in rows]
    path.write_text("\n".join([*titles, fence, *lines, fence]), "utf-8")
    assert_read_or_asked(example, path, marks, "|")


@settings(seeded, max_examples=40)
@given(example=examples(), titles=st.sampled_from(TITLES), margin=st.integers(0, 2))
def test_a_workbook_reads_back_equal(path, example, titles, margin):
    book = Workbook()
    for row in [[title] for title in titles] + example.cells(float):
        book.active.append([None] * margin + row)
    book.save(path)
    example.assert_read_from(path)


def test_commas_in_a_title_do_not_outvote_semicolons(path):
    path.write_text("Sales, all shops\nwho;weight, kg\nx;1,5\ny;2,25\n")
    Example("who", ["weight, kg"], ["x", "y"], [[1.5], [2.25]]).assert_read_from(path)


def test_semicolons_in_names_do_not_outvote_the_commas_between_numbers(path):
    path.write_text("Survey; wave two\nwho,a;b\nx;y,1\nz,2\n")
    Example("who", ["a;b"], ["x;y", "z"], [[1], [2]]).assert_read_from(path)


def test_a_point_among_semicolons_is_in_doubt_in_a_compressed_file_too(path):
    path.write_bytes(gzip.compress(b"a;b\n1.234;1\n5;2\n", mtime=0))
    with pytest.raises(EigenfacesError, match=r"could be 1\.234 or 1234"):
        load_table(path)
