"""Who appears when in a video."""

from dataclasses import dataclass, replace
from itertools import chain

# In seconds. A face that is missed for no longer than this has not left.
_LONGEST_GAP = 0.5


@dataclass(frozen=True)
class Visit:
    """The times, in seconds, of the first and the last frame of someone's stay."""

    label: str
    start: float
    end: float
    frames: int


def visits(sightings: list[tuple[float, str | None]]) -> list[Visit]:
    """From the time and the label of each result, the stays in the order of their starts."""
    times = sorted({time for time, _ in sightings})
    frame_before = dict(zip(times[1:], times, strict=False))
    stays: dict[str, list[Visit]] = {}
    for time, label in sorted({(time, label) for time, label in sightings if label is not None}):
        earlier = stays.setdefault(label, [])
        last = earlier[-1] if earlier else None
        if last and (last.end == frame_before[time] or time - last.end <= _LONGEST_GAP):
            earlier[-1] = replace(last, end=time, frames=last.frames + 1)
        else:
            earlier.append(Visit(label, time, time, 1))
    return sorted(chain(*stays.values()), key=lambda stay: stay.start)
