"""costvol-bag: streams a bag through the node's processor, and drops no frame."""

import argparse
import collections
import contextlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from costvol._ros import calibration, parameters
from costvol._ros.bags import topics
from costvol._ros.bags.files import KINDS, FrameFiles
from costvol._ros.bags.options import make_parser
from costvol._ros.bags.reading import Bag
from costvol._ros.bags.writing import NewBag
from costvol._ros.health import DIAGNOSTICS, Health
from costvol._ros.images import stamp_of
from costvol._ros.messages import messages_of, needs_of
from costvol._ros.pairing import SIDES, Pair, Pairing
from costvol._ros.processor import Processor
from costvol._ros.viewer import Viewer


def _say(text: str) -> None:
    """A bag's own text must not steer the terminal."""
    shown = "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)
    print(
        "\r\033[K" if sys.stderr.isatty() else "", "costvol-bag: ", shown, sep="", file=sys.stderr
    )


class _Progress:
    def __init__(self, total: int) -> None:
        self._total, self._last = total, time.monotonic()

    def show(self, done: int) -> None:
        is_live = sys.stderr.isatty()
        if time.monotonic() - self._last > (0.1 if is_live else 10) or done == self._total:
            self._last = time.monotonic()
            print(f"frame {done} of {self._total}", end="\r" if is_live else "\n", file=sys.stderr)


class _Run:
    def __init__(self, arguments: argparse.Namespace, cleanup: contextlib.ExitStack) -> None:
        self.values = {name: getattr(arguments, name) for name in parameters.DEFAULTS}
        parameters.check(self.values)
        given = {name: getattr(arguments, name) for name in KINDS}
        self.files = FrameFiles({name: path for name, path in given.items() if path is not None})
        self._check_targets(arguments)
        self.bag = cleanup.enter_context(contextlib.closing(Bag(arguments.bag)))
        self.images = topics.find_images(self.bag.types, arguments.left, arguments.right)
        self.info_sides = {} if self.values["calib"] else self._find_infos(arguments)
        self.values["images"] = parameters.images_on(self.images[0], self.values)

        self.topics = arguments.topics if arguments.new_bag else []
        self.needs = needs_of(self.topics) | self.files.needs
        self.new_bag = self.viewer = None
        if arguments.new_bag:
            self.new_bag = cleanup.enter_context(
                contextlib.closing(NewBag(arguments.new_bag, arguments.storage))
            )
        if arguments.rerun:
            self.viewer = cleanup.enter_context(contextlib.closing(Viewer(arguments.rerun)))
            self.needs |= Viewer.NEEDS
        self.infos: dict[str, str] = {}
        self.pairing, self.processor, self.health = Pairing(), Processor(), Health()
        self.refusals = collections.Counter[str]()

    def _check_targets(self, arguments: argparse.Namespace) -> None:
        if arguments.new_bag and arguments.new_bag.exists():
            raise ValueError(f"{arguments.new_bag} exists already")
        recording = Path(arguments.rerun) if arguments.rerun else None
        targets = [
            each for each in (arguments.new_bag, recording, *self.files.patterns.values()) if each
        ]
        if not targets:
            raise ValueError("give OUT, --rerun, or files such as --depth")
        for target in targets:
            if target.resolve().is_relative_to(arguments.bag.resolve()):
                raise ValueError(f"{target} is inside the bag, which is never written to")

    def _find_infos(self, arguments: argparse.Namespace) -> dict[str, str]:
        sides = {}
        for side, image, other in zip(SIDES, self.images, self.images[::-1], strict=True):
            if given := getattr(arguments, f"{side}_info"):
                sides[topics.named(self.bag.types, given, (topics.INFO_TYPE,))] = side
            elif found := topics.find_info(self.bag.types, image, other):
                sides[found] = side
            else:
                raise ValueError(
                    f"{image} has no camera_info beside it; give --calib or --{side}-info"
                )
        return sides

    def _pairs(self) -> Iterator[tuple[int, Pair]]:
        """Each with the time at which it was recorded."""
        # The first images may have been recorded before any camera_info.
        for record in self.bag.records(self.info_sides) if self.info_sides else ():
            side = self.info_sides[record.topic]
            with contextlib.suppress(ValueError):
                self.infos.setdefault(side, calibration.text_of(side, self.bag.message_of(record)))
            if len(self.infos) == len(SIDES):
                break
        for record in self.bag.records([*self.images, *self.info_sides]):
            try:
                message = self.bag.message_of(record)
            except ValueError as error:
                self._refuse(record.time, str(error))
                continue
            if side := self.info_sides.get(record.topic, ""):
                self.infos[side] = calibration.text_of(side, message)
                continue
            side = SIDES[self.images.index(record.topic)]
            for pair in self.pairing.add(side, message, parameters.max_skew(self.values)):
                yield record.time, pair

    def _refuse(self, stamp: int, cause: str) -> None:
        if not self.refusals[cause]:
            _say(f"the frame at {stamp}: {cause}")
        self.refusals[cause] += 1
        self.health.refuse(cause)
        if self.viewer:
            self.viewer.refuse(stamp, cause)

    def _process(self, recorded: int, pair: Pair) -> None:
        start = time.perf_counter()
        try:
            frame = self.processor.process(pair, self.infos, self.values, self.needs)
        except ValueError as error:  # Any other error would be the same for each frame.
            return self._refuse(stamp_of(pair.left), str(error))
        self.health.accept(frame, 1e3 * (time.perf_counter() - start))
        if self.health.remarks != self.processor.remarks:
            self.health.remarks = self.processor.remarks
            _say("; ".join(self.health.remarks))
        self.files.write(frame)
        if self.viewer:
            self.viewer.show(frame)
        if self.new_bag:
            for topic, message in messages_of(frame, self.values, self.topics):
                self.new_bag.write(topic, recorded, message)

    def stream(self) -> None:
        progress = _Progress(min(self.bag.counts[topic] for topic in self.images))
        for done, (recorded, pair) in enumerate(self._pairs(), 1):
            self._process(recorded, pair)
            self.health.counts["unpaired"] = self.pairing.unpaired
            if self.new_bag and self.health.counts["frames"]:
                report = self.health.report("costvol-bag", stamp_of(pair.left))
                self.new_bag.write(DIAGNOSTICS, recorded, report)
            progress.show(done)

    def conclude(self) -> int:
        """Says what was done, and gives the exit status."""
        frames, lone = self.health.counts["frames"], self.pairing.unpaired + self.pairing.waiting
        for path, warning in self.bag.warnings.items():
            _say(f"{path}: {warning}")
        for cause, count in self.refusals.items():
            _say(f"{count} refused: {cause}")
        if lone:
            miss = self.pairing.nearest_miss if frames == 0 else None
            hint = f"; their stamps are {miss / 1e9:.2g} s or more apart" if miss else ""
            _say(f"{lone} images have no partner{hint}")
        print(f"{frames} frames of {self.images[0]!a} and {self.images[1]!a}")
        return 0 if frames and not self.bag.warnings and not self.refusals else 1


def run(words: list[str] | None = None) -> int:
    arguments = make_parser().parse_args(words)
    try:
        with contextlib.ExitStack() as cleanup:
            job = _Run(arguments, cleanup)
            job.stream()
        return job.conclude()
    except (*parameters.REFUSALS, OSError) as error:
        _say(str(error))
        return 1
    except KeyboardInterrupt:
        _say("interrupted; the frames so far are kept")
        return 130
