"""Memory budgets."""

import re
from pathlib import Path

from eigenfaces.errors import EigenfacesError

SMALLEST_BUDGET = 1_000_000
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def budget_in_bytes(memory: float | str | None) -> int:
    """A budget given as bytes or as text such as `512MB`; by default half of what is free."""
    if memory is None:
        return available_bytes() // 2
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(i?)b?", str(memory).strip().lower())
    if not match:
        raise EigenfacesError(f"memory must be a size such as 512MB or 2GB; got {memory!r}.")
    number, unit, binary = match.groups()
    budget = int(float(number) * (1024 if binary else 1000) ** _UNITS[unit])
    if budget < SMALLEST_BUDGET:
        raise EigenfacesError(f"memory must be at least 1MB; got {memory!r}.")
    return budget


def available_bytes() -> int:
    import psutil

    # A container sees the host's memory, but is killed at its own limit.
    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    free: int = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        free = free if cap < 0 else min(free, cap - process.memory_info().vms)
    return min([free, *(int(limit) for limit in limits if limit.isdigit())])


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"
