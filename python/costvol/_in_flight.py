"""Turns a stream of pairs into one of results, with several frames on a GPU at once."""

import collections
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NamedTuple

from costvol import _core
from costvol._arrays import Array, ArrayT, Exchange
from costvol._devices import HOST
from costvol._health import HealthRecord, Recording

Layout = tuple[tuple[int, ...], str]
"""A result's shape and type."""


class _Flight(NamedTuple):
    arrays: Exchange[Any]
    result: object
    recording: Recording
    views: tuple[_core.View, ...]
    """They keep their memory alive."""


class InFlight(Generic[ArrayT]):
    def __init__(
        self,
        names: tuple[str, str],
        open_queue: Callable[[ArrayT], tuple[_core.Worker, _core.Queue]],
        layout_of: Callable[[_core.View], Layout],
        health: HealthRecord | None,
    ) -> None:
        """The queue is opened for the first image, whose device may decide where the work runs."""
        self._names, self._open_queue = names, open_queue
        self._layout_of, self._health = layout_of, health
        self._flights: collections.deque[_Flight] = collections.deque()

    def results(self, pairs: Iterable[tuple[ArrayT, Array]]) -> Iterator[ArrayT]:
        try:
            yield from self._keep_full(pairs)
        finally:
            while self._flights:  # The caller has left early.
                self._pop()

    def _keep_full(self, pairs: Iterable[tuple[ArrayT, Array]]) -> Iterator[ArrayT]:
        failure = None
        try:
            for index, (first, second) in enumerate(pairs):
                if index == 0:
                    self._worker, self._queue = self._open_queue(first)
                self._push(first, second)
                while self._flights and (self._worker.device == HOST or self._queue.is_full()):
                    yield self._next_result()
        except Exception as error:
            failure = error  # The frames before it are still given.
        while self._flights:
            yield self._next_result()
        if failure is not None:
            raise failure

    def _push(self, first: ArrayT, second: Array) -> None:
        with Exchange(self._worker, first) as arrays:
            pair = arrays.view(self._names[0], first), arrays.view(self._names[1], second)
            result, view = arrays.output(*self._layout_of(pair[0]))
            recording = Recording(arrays, self._health)
            self._queue.push(*pair, view, recording.view)
            self._flights.append(_Flight(arrays, result, recording, (*pair, view)))

    def _pop(self) -> _Flight:
        flight = self._flights.popleft()
        with flight.arrays:
            self._queue.pop()
        return flight

    def _next_result(self) -> ArrayT:
        flight = self._pop()
        flight.recording.finish()
        result: ArrayT = flight.arrays.finished(flight.result)
        return result
