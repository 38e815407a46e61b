"""Tables as Markdown and as LaTeX. Every cell is text, whatever signs it holds."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from eigenfaces.support.display import printable

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
# pdflatex knows these only as mathematics.
_SYMBOLS = {"≤": "leq", "≥": "geq", "≈": "approx", "∞": "infty", "±": "pm"}
for letter in _GREEK:
    # Unicode's "GREEK SMALL LETTER LAMDA" is LaTeX's \lambda.
    word = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    _SYMBOLS[letter] = word.title() if letter.isupper() else word
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{sign: f"$\\{name}$" for sign, name in _SYMBOLS.items()},
    "°": r"$^\circ$",
    # At the start of a row, these would be read as arguments of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    **{sign: "\\" + sign for sign in "&%$#_{}"},
}
# A table that floats cannot break across pages.
_ROWS_OF_A_PAGE = 36
_SCIENTIFIC = re.compile(r"(\d(?:\.\d+)?)e-0*(\d+)")


class TextTable(NamedTuple):
    """Cells of text. `bold` holds the row and column of each to stress."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    bold: Collection[tuple[int, int]] = ()
    text_columns: int = 1


def markdown(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    bold: Collection[tuple[int, int]] = (),
    text_columns: int = 1,
) -> str:
    def cell(text: str, place: tuple[int, int]) -> str:
        plain = re.sub(r"([\\|*`<\[$~&]|(?<!\w)_|_(?!\w))", r"\\\1", printable(text))
        return f"**{plain}**" if place in bold else plain

    lines = [
        [cell(text, (n, at)) for at, text in enumerate(row)]
        for n, row in enumerate((header, *rows), -1)
    ]
    lines.insert(1, ["---"] * text_columns + ["---:"] * (len(header) - text_columns))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def latex_text(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX))


def latex(table: TextTable, caption: str, label: str) -> str:
    """A floating table, or several for many rows, for a document that loads booktabs."""

    def cell(text: str, place: tuple[int, int]) -> str:
        is_number = place[1] >= table.text_columns
        if is_number and (small := _SCIENTIFIC.fullmatch(text)):
            return rf"${small[1]} \times 10^{{-{small[2]}}}$"
        return rf"\textbf{{{latex_text(text)}}}" if place in table.bold else latex_text(text)

    header, *rows = (
        " & ".join(cell(text, (n, at)) for at, text in enumerate(row)) + r" \\"
        for n, row in enumerate((table.header, *table.rows), -1)
    )
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    lines = [r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to its column."]
    for start in range(0, max(1, len(rows)), _ROWS_OF_A_PAGE):
        continued = f"-{1 + start // _ROWS_OF_A_PAGE}" if start else ""
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(caption)}{' (Continued.)' if start else ''}}}",
            rf"\label{{{re.sub(r'[^A-Za-z0-9:._-]+', '-', label)}{continued}}}",
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows[start:][:_ROWS_OF_A_PAGE], r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"
