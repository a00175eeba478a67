"""Feeds the processor on a thread of its own, with the newest pair alone."""

import threading
import time
from collections.abc import Callable, Collection
from typing import Any

from costvol._ros import calibration, parameters
from costvol._ros.health import ERROR, WARN, Health
from costvol._ros.images import stamp_of
from costvol._ros.messages import Message, messages_of, needs_of
from costvol._ros.pairing import SIDES, Pair, Pairing
from costvol._ros.processor import Processor
from costvol._ros.viewer import Viewer


class LiveStereo:
    """Receiving never waits for matching, so every frame that is dropped is counted."""

    def __init__(
        self,
        values: parameters.Values,
        subscribed: Callable[[], Collection[str]],
        publish: Callable[[str, Message], None],
        viewer: Viewer | None = None,
    ) -> None:
        self.values = values
        """Replace it whole, with values that were checked."""
        self._subscribed, self._publish, self._viewer = subscribed, publish, viewer
        self._changed = threading.Condition()  # It guards all that follows.
        self._pairing, self._health = Pairing(), Health()
        self._infos: dict[str, str] = {}
        self._arrivals = dict.fromkeys((*SIDES, "pair"), time.monotonic())
        self._newest: Pair | None = None
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="costvol", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def take_info(self, side: str, info: Any) -> None:
        text = calibration.text_of(side, info)
        with self._changed:
            if self._infos.get(side, text) != text and not self.values["calib"]:
                self._health.note(WARN, f"the {side} camera_info has changed, and is now in use")
            self._infos[side] = text

    def take_image(self, side: str, image: Any) -> None:
        with self._changed:
            self._arrivals[side] = time.monotonic()
            for pair in self._pairing.add(side, image, parameters.max_skew(self.values)):
                self._arrivals["pair"] = self._arrivals[side]
                if self._newest is not None:
                    self._health.drop()
                self._newest = pair
                self._changed.notify()

    def silent_cameras(self, timeout: float) -> list[str]:
        with self._changed:
            return [side for side in SIDES if time.monotonic() - self._arrivals[side] > timeout]

    def report(self, name: str, nanoseconds: int, timeout: float) -> Message:
        with self._changed:
            silent = self.silent_cameras(timeout)
            for side in silent:
                self._health.note(ERROR, f"no images come from the {side} camera")
            miss = self._pairing.nearest_miss
            if not silent and miss and time.monotonic() - self._arrivals["pair"] > timeout:
                self._health.note(
                    ERROR, f"no images pair up: their stamps are {miss / 1e9:.2g} s or more apart"
                )
            self._health.counts["unpaired"] = self._pairing.unpaired
            return self._health.report(name, nanoseconds)

    def _work(self) -> None:
        processor = Processor()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._newest is not None or self._is_closed)
                if self._newest is None or self._is_closed:
                    return
                pair, self._newest, infos = self._newest, None, dict(self._infos)
            try:
                self._process(processor, pair, infos)
            except Exception as error:  # The robot goes on, whatever one frame has caused.
                is_usual = isinstance(error, parameters.REFUSALS)
                cause = str(error) if is_usual else repr(error)
                with self._changed:
                    self._health.refuse(cause)
                if self._viewer:
                    self._viewer.refuse(stamp_of(pair.left), cause)

    def _process(self, processor: Processor, pair: Pair, infos: dict[str, str]) -> None:
        values, topics, start = self.values, self._subscribed(), time.perf_counter()
        needs = needs_of(topics) | (Viewer.NEEDS if self._viewer else set())
        if not needs:
            processor.rest()
            with self._changed:
                return self._health.rest()
        frame = processor.process(pair, infos, values, needs)
        for topic, made in messages_of(frame, values, topics):
            self._publish(topic, made)
        if self._viewer:
            self._viewer.show(frame)
        with self._changed:
            self._health.accept(frame, 1e3 * (time.perf_counter() - start))
            self._health.remarks = processor.remarks
