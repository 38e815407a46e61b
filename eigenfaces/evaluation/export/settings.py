"""settings.json: how an experiment was run, and what it found."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from eigenfaces.support.files import Record, to_json, write_text

_LIBRARIES = ("eigenfaces", "numpy", "pillow", "scikit-image", "scikit-learn", "scipy")
FIGURES = ("correct", "total", "sd", "rank_accuracies", "open_set", "auc", "equal_error_rate")
_OF_A_RESULT = ("name", "protocol", "degrade", "chosen", "components_used", *FIGURES)


class _Summarised(Protocol):
    def summary(self) -> dict[str, Any]: ...


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def settings_document(
    settings: Record, record: Record, results: Sequence[_Summarised]
) -> dict[str, Any]:
    summaries = [result.summary() for result in results]
    return {
        **settings,
        **record,
        "recipes": [_with_the_k_used(summary) for summary in summaries],
        "results": [{key: own[key] for key in _OF_A_RESULT if key in own} for own in summaries],
        "versions": versions(),
    }


def _with_the_k_used(summary: Record) -> dict[str, Any]:
    recipe = summary["recipe"]
    # `auto` takes no k. The result says what it chose, and with how many.
    takes_k = "components" in recipe and recipe["method"] != "auto"
    return {**recipe, "components": summary["components_used"]} if takes_k else dict(recipe)


def write_settings(
    settings: Record, record: Record, results: Sequence[_Summarised], folder: Path
) -> Path:
    document = settings_document(settings, record, results)
    return write_text(folder / "settings.json", to_json(document))
