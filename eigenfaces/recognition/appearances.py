"""Who appears when in a video."""

from dataclasses import dataclass, replace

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
        own = stays.setdefault(label, [])
        if own and (own[-1].end == frame_before[time] or time - own[-1].end <= _LONGEST_GAP):
            own[-1] = replace(own[-1], end=time, frames=own[-1].frames + 1)
        else:
            own.append(Visit(label, time, time, 1))
    return sorted((stay for own in stays.values() for stay in own), key=lambda stay: stay.start)
