"""Pairs two cameras' messages by their stamps."""

import collections
import itertools
from typing import Any, NamedTuple

from costvol._ros.images import stamp_of

SIDES = "left", "right"

_MOST_WAITING = 16
_SURE_SKEW = 10**6  # Nanoseconds, and less than half of any camera's period.


class Pair(NamedTuple):
    left: Any
    right: Any


class Pairing:
    """Stamps less than half a period apart are each other's nearest, so no pair has to wait."""

    def __init__(self) -> None:
        self.unpaired = 0
        self.nearest_miss: int | None = None
        """Since the last pair, the fewest nanoseconds between two stamps."""
        self._waiting: dict[str, list[Any]] = {side: [] for side in SIDES}
        self._stamps = {side: collections.deque[int](maxlen=8) for side in SIDES}

    @property
    def waiting(self) -> int:
        return sum(map(len, self._waiting.values()))

    def add(self, side: str, message: Any, max_skew: float) -> list[Pair]:
        """The pairs that it completes, oldest first."""
        stamps, own = self._stamps[side], self._waiting[side]
        if stamps and stamp_of(message) <= stamps[-1]:  # The clock was reset, or a bag loops.
            stamps.clear()
            self._drop(side, len(own))
        stamps.append(stamp_of(message))
        own.append(message)
        self._drop(side, len(own) - _MOST_WAITING)
        pairs = []
        while pair := self._take_oldest(self._tolerance(max_skew)):
            pairs.append(pair)
        return pairs

    def _tolerance(self, max_skew: float) -> float:
        periods = [b - a for each in self._stamps.values() for a, b in itertools.pairwise(each)]
        # One camera alone may have skipped a frame.
        is_known = all(len(each) > 1 for each in self._stamps.values())
        return min(max_skew * 1e9, (min(periods) - 1) // 2 if is_known else _SURE_SKEW)

    def _take_oldest(self, tolerance: float) -> Pair | None:
        lefts, rights = self._waiting.values()
        for (i, left), (j, right) in itertools.product(enumerate(lefts), enumerate(rights)):
            skew = abs(stamp_of(left) - stamp_of(right))
            if skew <= tolerance:
                self._drop("left", i)
                self._drop("right", j)
                self.nearest_miss = None
                return Pair(lefts.pop(0), rights.pop(0))
            self.nearest_miss = min(skew, self.nearest_miss or skew)
        return None

    def _drop(self, side: str, count: int) -> None:
        if count > 0:
            del self._waiting[side][:count]
            self.unpaired += count
