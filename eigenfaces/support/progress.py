"""How long library calls report their progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done, and the steps in all (0 if unknown)."""


def silent(stage: str, done: int, total: int) -> None:
    """The default: report nothing."""
