"""How a method's curve looks. It goes by the method alone, and so is the same in every run."""

import colorsys
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.colors import to_hex

from eigenfaces.evaluation.results import MethodResult
from eigenfaces.gallery.style import COLOURS, MARKERS
from eigenfaces.recognition.recipe import METHODS, Recipe

# In the order of the table of methods.
_BUILT_IN_COLOURS = (
    *COLOURS,
    "#332288",
    "#8C510A",
    "#7B3FE4",
    "#AA4499",
    "#44AA99",
    "#EE3377",
    "#661100",
    "#6699CC",
    "#117733",
)
_HUES, _LIGHTNESSES, _SATURATION = 18, (0.3, 0.45, 0.6), 0.7
_DASHES = ("-", "--", "-.", ":")


def looks(results: Sequence[MethodResult], swept: str | None = None) -> list[dict[str, Any]]:
    """The colour, marker and dashes of each result's curve.

    Curves of one colour, such as a method's under two protocols, differ in the other two.
    `swept` is the setting along the x axis, which says nothing about a curve.
    """
    earlier, styles = Counter[str](), []
    for result in results:
        colour, marker = _colour_and_marker(_identity(result, swept))
        repeat = earlier[colour]
        earlier[colour] += 1
        styles.append(
            {
                "color": colour,
                "marker": MARKERS[(marker + repeat) % len(MARKERS)],
                "linestyle": _DASHES[repeat % len(_DASHES)],
            }
        )
    return styles


def _identity(result: MethodResult, swept: str | None) -> str:
    """A method with its settings other than k. A title counts only if it has no other name."""
    recipe = result.recipe
    if not isinstance(recipe, Recipe):
        return recipe.method if recipe.folder else result.title or recipe.method
    defaults = {name: getattr(Recipe, name) for name in ("components", swept) if name}
    return str(replace(recipe, **defaults))


def _colour_and_marker(identity: str) -> tuple[str, int]:
    if identity in METHODS[: len(_BUILT_IN_COLOURS)]:
        row = METHODS.index(identity)
        return _BUILT_IN_COLOURS[row], row
    # Python's own hash of a text differs from run to run.
    rest, hue = divmod(zlib.crc32(identity.encode("utf-8", "replace")), _HUES)
    marker, lightness = divmod(rest, len(_LIGHTNESSES))
    return to_hex(colorsys.hls_to_rgb(hue / _HUES, _LIGHTNESSES[lightness], _SATURATION)), marker
