"""What figures are drawn under: not the user's Matplotlib style, and perhaps a column's width."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, ParamSpec, TypeVar

import matplotlib

from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arguments import checked

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# Users choose these to get their labels' letters, or text that stays text.
_LEFT_TO_THE_USER = re.compile(
    r"font\.(family|serif|sans-serif|monospace)|svg\.fonttype|backend.*|interactive"
)
_INCHES_PER_UNIT = {"": 1, "in": 1, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72.27}
_NARROWEST, _WIDEST = 2, 30


class Print(NamedTuple):
    titles: bool = True
    width: float | None = None


PRINT: ContextVar[Print] = ContextVar("print", default=Print())  # noqa: B039


@checked
@contextmanager
def for_print(width: float | str | None = None, titles: bool = False) -> Iterator[None]:
    """Draw figures for a column of a paper, with text that stays readable.

    Args:
        width: 2 to 30 inches, as a number or as `8.5cm`, `85mm` or `252pt`. By default each
            figure keeps its usual width.
        titles: whether figures keep their titles. By default they have none.

    Returns:
        A context manager, within which every figure is drawn so.

    >>> with for_print("8.5cm"):
    ...     figure = eigenfaces.gallery.plot_scree(eigenfaces.fit("digits"))
    >>> round(float(figure.get_figwidth()), 2)
    3.35
    """
    token = PRINT.set(Print(titles, None if width is None else inches(width)))
    try:
        yield
    finally:
        PRINT.reset(token)


def inches(width: float | str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*) *(in|cm|mm|pt|)", str(width).strip())
    value = float(match[1]) * _INCHES_PER_UNIT[match[2]] if match else 0
    if not _NARROWEST <= value <= _WIDEST:
        raise EigenfacesError(
            f"`width=` is {_NARROWEST} to {_WIDEST} inches, as 3.5, 8.5cm or 252pt; got {width}."
        )
    return value


def default_settings() -> AbstractContextManager[None]:
    """Matplotlib's defaults, whatever style the user has chosen."""
    current, defaults = dict.items(matplotlib.rcParams), matplotlib.rcParamsDefault
    changed = [
        key
        for key, value in current
        if not _LEFT_TO_THE_USER.fullmatch(key) and value != defaults[key]
    ]
    settings: Any = {key: defaults[key] for key in changed}
    return matplotlib.rc_context({**settings, "svg.hashsalt": "eigenfaces", "pdf.fonttype": 42})


def drawing(plot: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Make a plot function check its arguments, and run under `default_settings`."""
    check = checked(functools.wraps(plot)(lambda *_, **__: None))

    @functools.wraps(plot)
    def draw(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Drawn:
        try:
            check(*arguments, **keywords)
        except EigenfacesError as error:
            parameters = inspect.signature(plot).parameters.values()
            needed = ", ".join(one.name for one in parameters if one.default is one.empty)
            raise EigenfacesError(f"{error} The call is {plot.__name__}({needed}).") from None
        with default_settings():
            return plot(*arguments, **keywords)

    return draw
