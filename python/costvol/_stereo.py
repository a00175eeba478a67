"""Dense disparity from a rectified pair."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple

from costvol import _core
from costvol._arrays import ABSENT, Array, ArrayT, Exchange, device_of
from costvol._devices import Placement, shared_worker
from costvol._engine import FRAMES_IN_FLIGHT, Engine
from costvol._errors import PairWarning
from costvol._health import HealthRecord, Recording
from costvol._layouts import Layout, items_of, stacked
from costvol._options import BayerPattern, StereoOptions, StereoTuning, Unpack, YuvFormat
from costvol._results import Arrays
from costvol._rig import Rectification


class DisparityRange(NamedTuple):
    """Both ends are included."""

    min: int
    max: int


@dataclass(frozen=True)
class PairDiagnosis:
    """What `diagnose_pair` finds."""

    problems: dict[str, str]
    """A message for each of swapped, unrectified, too_near, too_far, no_match and mosaic that
    applies. It is empty for a good pair."""
    scene_range: DisparityRange
    """What `estimate_range` gives."""


@dataclass(frozen=True)
class RangeChoice:
    """What `choose_range` gives."""

    range: DisparityRange
    diagnosis: PairDiagnosis
    reach: int
    """For a matcher. It sets no limit unless a maximum was given."""


@dataclass(frozen=True, eq=False)
class StereoResult(Arrays, Generic[ArrayT]):
    """Each is float32 (height, width)."""

    disparity: ArrayT
    confidence: ArrayT
    """From 0 to 1."""
    right_disparity: ArrayT
    """Right pixel x with disparity d shows what left pixel x + d shows."""


class StereoMatcher(Engine[_core.StereoMatcher]):
    """Matches rectified pairs, and keeps its working memory between them. It pickles.

    Images are (height, width) or (height, width, channels), of uint8, uint16 or any float type, and
    with any strides. Results are of the left image's kind, on its device. Threads take turns.

    Args:
        device: "cpu", "cuda", "cuda:N", or "auto": the images' GPU, else the first GPU, else the
            CPU. In a forked process "auto" matches host images on the CPU.
        threads: For the CPU; by default one per core.
        preset: "accurate" (the default) or "fast".
        min_disparity, max_disparity: Both are included; 0 and 127 by default. What is nearer than
            a maximum that you give becomes infinity. Without one, it gets a coarser value.
        cost: "census" (the default), "abs_diff", "multiply" or "subtract".
        fill: Gives every pixel a value.
        white_level: The value of white. By default it follows from the images.
        bayer: "rggb", "bggr", "grbg" or "gbrg", if the images are raw mosaics.
        memory_limit: In bytes. A frame that needs more is matched in bands.
        step_penalty, jump_penalty, uniqueness_percent, left_right_tolerance, speckle_size: As in
            the C++ StereoOptions.
        correct_drift, require_evidence, reach: Likewise.
        weights: A file of fine-tuned weights for the refiner of "accurate".
    """

    def __init__(
        self,
        *,
        device: object = "auto",
        threads: int | None = None,
        **options: Unpack[StereoOptions],
    ) -> None:
        super().__init__(device, threads, options)

    def match(
        self,
        left: ArrayT,
        right: Array,
        *,
        out: ArrayT | None = None,
        health: HealthRecord | None = None,
    ) -> ArrayT:
        """The left image's disparity: float32 (height, width) in pixels, with NaN for no value."""
        with self._call("left", left) as (arrays, core):
            pair = arrays.view("left", left), arrays.view("right", right)
            result, view = arrays.output(pair[0].shape[:2], out=out)
            recording = Recording(arrays, health)
            core.match(*pair, view, ABSENT, ABSENT, recording.view)
        recording.finish()
        return arrays.finished(result)

    def match_all(
        self, left: ArrayT, right: Array, *, health: HealthRecord | None = None
    ) -> StereoResult[ArrayT]:
        """The disparity, with its confidence and the right image's disparity."""
        with self._call("left", left) as (arrays, core):
            pair = arrays.view("left", left), arrays.view("right", right)
            results, views = zip(*(arrays.output(pair[0].shape[:2]) for _ in range(3)), strict=True)
            recording = Recording(arrays, health)
            core.match(*pair, *views, recording.view)
        recording.finish()
        return StereoResult(*map(arrays.finished, results))

    def match_batch(self, left: ArrayT, right: Array, *, out: ArrayT | None = None) -> ArrayT:
        """`match` for images with a first axis of pairs, several of which a GPU takes at once."""
        return self._batch(left, right, (), out)

    def match_each(
        self,
        pairs: Iterable[tuple[ArrayT, Array]],
        *,
        frames: int = FRAMES_IN_FLIGHT,
        health: HealthRecord | None = None,
    ) -> Iterator[ArrayT]:
        """`match` for each (left, right) in turn. `health` tells of the result last given.

        On a GPU it reads up to `frames` pairs ahead, and overlaps their transfers and their work.
        The source may reuse its arrays. If it or a pair raises, the earlier results come first.
        """
        return self._each(pairs, frames, lambda left: (left.shape[:2], "float32"), health)

    def match_volume(
        self,
        volume: ArrayT,
        left: Array | None = None,
        right: Array | None = None,
        *,
        kind: Literal["cost", "similarity"] = "cost",
        scale: float = 1,
        perfect: float | None = None,
        out: ArrayT | None = None,
    ) -> ArrayT:
        """The disparity from your own costs, such as the correlation of learned features.

        Args:
            volume: (disparities, height, width), from min_disparity to max_disparity.
            left, right: With the images, depth edges follow image edges.
            kind: Whether lower or higher values are better.
            scale: It should bring a typical wrong match to about 20 above the perfect one.
            perfect: The value of a perfect match. By default it is each pixel's best.
        """
        with self._call("volume", volume) as (arrays, core):
            values = arrays.view("volume", volume)
            pair = arrays.optional("left", left), arrays.optional("right", right)
            result, view = arrays.output(values.shape[-2:], out=out)
            core.match_volume(values, (kind, scale, perfect), *pair, view)
        return arrays.finished(result)

    def reserve(self, height: int, width: int) -> None:
        """Allocates now for frames up to this size, so that the first is as quick as the rest.

        With the device "auto" or "cuda", that is on the one that host images would be matched on.
        """
        with self._locked(self._placement.choose()) as (_, core):
            core.reserve(height, width)

    def _make_core(self, worker: _core.Worker) -> _core.StereoMatcher:
        return _core.StereoMatcher(worker, self._options)


def choose_range(
    left: Array,
    right: Array,
    rectification: Rectification | None = None,
    *,
    min_disparity: int | None = None,
    max_disparity: int | None = None,
    for_sequence: bool = False,
    force: bool = False,
    bayer: BayerPattern | None = None,
    yuv: YuvFormat | None = None,
    device: object = "auto",
    threads: int | None = None,
) -> RangeChoice:
    """Diagnoses a pair and completes the range from it, by the rule that the command follows.

    Args:
        rectification: For a rig's own images, which are then rectified first.
        for_sequence: Leaves room for nearer things in later frames.
        force: Goes on in spite of a grave problem, which otherwise raises ValueError.
    """
    request = (min_disparity, max_disparity, force, bayer, yuv, for_sequence)
    placement = Placement(device, threads)
    worker = shared_worker(placement.choose(device_of("left", left)), placement.threads)
    with Exchange(worker, left) as arrays:
        pair = arrays.view("left", left), arrays.view("right", right)
        chosen, scene, problems, reach = _core.choose_range(worker, *pair, request, rectification)
    diagnosis = PairDiagnosis(dict(problems), DisparityRange(*scene))
    return RangeChoice(DisparityRange(*chosen), diagnosis, reach)


def diagnose_pair(
    left: Array,
    right: Array,
    *,
    min_disparity: int | None = None,
    max_disparity: int | None = None,
    bayer: BayerPattern | None = None,
    device: object = "auto",
    threads: int | None = None,
) -> PairDiagnosis:
    """Looks for the usual mistakes, given the range that you mean to match with, if any.

    It waits for the GPU if the images are there.
    """
    return choose_range(
        left,
        right,
        min_disparity=min_disparity,
        max_disparity=max_disparity,
        force=True,
        bayer=bayer,
        device=device,
        threads=threads,
    ).diagnosis


def estimate_range(
    left: Array, right: Array, *, device: object = "auto", threads: int | None = None
) -> DisparityRange:
    """A range that holds the scene with a margin, from a coarse match."""
    return diagnose_pair(left, right, device=device, threads=threads).scene_range


def disparity(
    left: ArrayT,
    right: Array,
    *,
    min_disparity: int | None = None,
    max_disparity: int | None = None,
    force: bool = False,
    device: object = "auto",
    threads: int | None = None,
    **options: Unpack[StereoTuning],
) -> ArrayT:
    """The left image's disparity: float32 (height, width) in pixels, with NaN for no value.

    The arguments are those of StereoMatcher, which is quicker for many frames, and never waits
    for a GPU. This function first makes a coarse match, which gives the range unless
    `max_disparity` does. It raises ValueError if the images are blank, equal, swapped, unrelated,
    far from rectified, or raw mosaics without `bayer`. With `force` that is a PairWarning.

    The images may also be a batch, whose pairs each get their own range, or have their channels
    first. (N, 3, H, W) gives (N, 1, H, W), and (N, H, W, 3) gives (N, H, W).
    """
    layout = Layout.of("left", left)
    left, right = layout.channels_last(left), layout.channels_last(right)
    found = []
    for index, (one, other) in enumerate(
        items_of(left=left, right=right) if layout.is_batch else [(left, right)]
    ):
        try:
            found.append(
                _match_once(
                    one, other, min_disparity, max_disparity, force, device, threads, options.copy()
                )
            )
        except ValueError as error:
            if layout.is_batch:
                error.args = (f"pair {index}: {error}",)
            raise
    result: ArrayT = layout.as_given(stacked(found) if layout.is_batch else found[0])
    return result


def _match_once(
    left: ArrayT,
    right: Array,
    min_disparity: int | None,
    max_disparity: int | None,
    force: bool,
    device: object,
    threads: int | None,
    options: StereoTuning,
) -> ArrayT:
    choice = choose_range(
        left,
        right,
        min_disparity=min_disparity,
        max_disparity=max_disparity,
        force=force,
        bayer=options.get("bayer"),
        device=device,
        threads=threads,
    )
    chosen, diagnosis = choice.range, choice.diagnosis
    for message in diagnosis.problems.values():
        warnings.warn(message, PairWarning, stacklevel=3)
    if options.get("reach") is None:
        options["reach"] = choice.reach
    matcher = StereoMatcher(
        device=device,
        threads=threads,
        min_disparity=chosen.min,
        max_disparity=chosen.max,
        **options,
    )
    record = HealthRecord()
    result = matcher.match(left, right, health=record)
    if fault := record.read().fault:
        if not force:
            raise ValueError(f"{fault}; pass force=True to go on")
        if not diagnosis.problems:
            warnings.warn(fault, PairWarning, stacklevel=3)
    return result


def fill_holes(disparity: ArrayT, *, out: ArrayT | None = None) -> ArrayT:
    """A float32 (height, width) map with a value for each NaN, on the same device.

    A gap in a row takes the smaller of the values at its ends, as holes mostly hide background.
    `out` may be `disparity` itself.
    """
    worker = shared_worker(device_of("disparity", disparity))
    with Exchange(worker, disparity) as arrays:
        source = arrays.field("disparity", disparity)
        result, view = arrays.output(source.shape, out=out)
        _core.fill_holes(worker, source, view)
    return arrays.finished(result)
