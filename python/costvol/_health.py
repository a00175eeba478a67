"""Whether a stereo frame's result can be trusted."""

from typing import Any, NamedTuple

from costvol import _core
from costvol._arrays import ABSENT, Exchange, to_numpy


class StereoHealth(NamedTuple):
    """What the matcher found out about one frame."""

    density: float
    """The share of pixels with a value, before any `fill`."""
    too_near_share: float
    shift: float
    """The drift that was corrected: at the centre, the right image was this many rows too low."""
    roll_degrees: float
    """It was also turned clockwise by this,"""
    scale: float
    """and larger by this share."""
    keystone: float
    """Its lower right and upper left corners were this many rows lower, and the others higher."""
    is_blind: bool
    is_duplicate: bool
    is_swapped: bool
    is_misaligned: bool
    fault: str | None
    """The first of those four in words."""


class HealthRecord:
    """Pass one to `match` or `run`, which fill it in on their device without waiting."""

    def __init__(self) -> None:
        self._bytes: object = None

    def read(self) -> StereoHealth:
        """The health of the last frame that this was passed with. It waits for the GPU."""
        if self._bytes is None:
            raise ValueError("the record is empty; pass it to match or run first")
        return StereoHealth(*_core.read_health(to_numpy("health", self._bytes).tobytes()))


class Recording:
    """Gives a record, if there is one, new memory for a call."""

    def __init__(self, arrays: Exchange[Any], record: HealthRecord | None) -> None:
        if not isinstance(record, HealthRecord | None):
            raise TypeError(f"health is a {type(record).__name__}; it must be a HealthRecord")
        self._arrays, self._record = arrays, record
        self._memory: object
        self._memory, self.view = (
            (None, ABSENT) if record is None else arrays.output((_core.HEALTH_BYTES,), "uint8")
        )

    def finish(self) -> None:
        """Call it after the exchange's block."""
        if self._record is not None:
            self._record._bytes = self._arrays.finished(self._memory)
