"""Refusing an argument of the wrong type at the door, before it fails somewhere inside."""

import functools
import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Protocol, TypeVar, Union, cast, get_args, get_origin

import numpy as np

from eigenfaces.errors import EigenfacesError

Function = TypeVar("Function", bound=Callable[..., Any])

# For a type in an annotation: the types that serve as well, and what a message calls it.
_SCALARS: dict[Any, tuple[Any, str]] = {
    bool: (Integral | np.bool_ | None, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
    os.PathLike: (os.PathLike, "a path"),
    Callable: (Callable, "a function"),
    NoneType: (NoneType, "None"),
}


def checked(function: Function) -> Function:
    """Make a public function raise `EigenfacesError` for an argument that its annotation rules out.

    The check is lenient: NumPy's numbers pass for Python's, and a list, a tuple and an array pass
    for each other. An annotation in quotes is not checked.
    """
    signature = functools.cache(functools.partial(inspect.signature, function))

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = dict(zip(signature().parameters, arguments, strict=False)) | keywords
        for name, value in given.items():
            # scikit-learn's habit is fit(X, y).
            is_y = list(given)[:2] == ["source", name] and _fits(value, Iterable)
            hint = " Labels go with their images, as in train((images, labels))." if is_y else ""
            require_type(name, value, function.__annotations__.get(name, Any), hint)
        return function(*arguments, **keywords)

    return cast(Function, call)


def require_type(name: str, value: object, annotation: Any, hint: str = "") -> None:
    if not _fits(value, annotation):
        *others, last = dict.fromkeys(map(_in_words, _alternatives(annotation)))
        wanted = f"{', '.join(others)} or {last}" if others else last
        raise EigenfacesError(f"`{name}=` must be {wanted}; got {_shown(value)}.{hint}")


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _is_collection(kind: type) -> bool:
    return kind in (tuple, list, np.ndarray) or kind.__module__ == "collections.abc"


def _fits(value: Any, annotation: Any) -> bool:
    if len(alternatives := _alternatives(annotation)) > 1:
        return any(_fits(value, one) for one in alternatives)
    kind = get_origin(annotation) or annotation
    if kind in _SCALARS:
        return isinstance(value, _SCALARS[kind][0])
    if kind is Any or not isinstance(kind, type) or Protocol in kind.__bases__:
        return True
    if kind is Mapping or not _is_collection(kind):
        return isinstance(value, kind)
    if isinstance(value, list | tuple) and kind is not np.ndarray and get_args(annotation):
        items = [item for item in get_args(annotation) if item is not ...]
        return all(any(_fits(one, item) for item in items) for one in value)
    # A Pillow image has the second.
    is_array = hasattr(value, "__array__") or hasattr(value, "__array_interface__")
    return not isinstance(value, str) and (isinstance(value, Iterable) or is_array)


def _in_words(annotation: Any) -> str:
    kind = get_origin(annotation) or annotation
    if kind in _SCALARS:
        return _SCALARS[kind][1]
    if kind is not Mapping and _is_collection(kind):
        return "an array" if kind is np.ndarray else "a list"
    return f"{'an' if kind.__name__[0] in 'AEIOU' else 'a'} {kind.__name__}"


def _shown(value: Any) -> str:
    is_plain = isinstance(value, str | Real | list | tuple | os.PathLike | None)
    return reprlib.repr(value) if is_plain else _in_words(type(value))
