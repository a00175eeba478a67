"""Dense optical flow between two frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic

from costvol import _core
from costvol._arrays import ABSENT, Array, ArrayT
from costvol._engine import FRAMES_IN_FLIGHT, Engine
from costvol._layouts import Layout, items_of, stacked
from costvol._options import FlowOptions, Unpack
from costvol._results import Arrays


@dataclass(frozen=True, eq=False)
class FlowResult(Arrays, Generic[ArrayT]):
    """What `FlowMatcher.match_all` gives."""

    flow: ArrayT
    confidence: ArrayT
    """Float32 (height, width): the chance that the flow is within a pixel of the truth."""
    occlusion: ArrayT
    """Uint8 (height, width): 255 where the pixel is hidden in the second frame or leaves it."""


class FlowMatcher(Engine[_core.FlowMatcher]):
    """Finds optical flow, and keeps its working memory between frames. It pickles.

    Images, `device` and `threads` are as for StereoMatcher.

    Args:
        preset: "accurate" (the default) or "fast".
        cost: "census" (the default), "multiply" or "subtract".
        white_level: The value of white. By default it follows from the images.
        bayer, weights: As for StereoMatcher.
    """

    _image_names = "first", "second"

    def __init__(
        self, *, device: object = "auto", threads: int | None = None, **options: Unpack[FlowOptions]
    ) -> None:
        super().__init__(device, threads, options)

    def match(
        self,
        first: ArrayT,
        second: Array,
        *,
        initial: Array | None = None,
        out: ArrayT | None = None,
    ) -> ArrayT:
        """Float32 (height, width, 2): pixel (x, y) of `first` moves to (x + u, y + v) of `second`.

        `initial` is a guess like the result, such as the previous frame's flow. It may be `out`.
        """
        with self._call("first", first) as (arrays, core):
            pair = arrays.view("first", first), arrays.view("second", second)
            result, view = arrays.output((*pair[0].shape[:2], 2), out=out)
            core.match(*pair, arrays.field("initial", initial), view, ABSENT, ABSENT)
        return arrays.finished(result)

    def match_all(
        self, first: ArrayT, second: Array, *, initial: Array | None = None
    ) -> FlowResult[ArrayT]:
        """The flow, with its confidence and occlusions."""
        with self._call("first", first) as (arrays, core):
            pair = arrays.view("first", first), arrays.view("second", second)
            size = pair[0].shape[:2]
            outputs = arrays.output((*size, 2)), arrays.output(size), arrays.output(size, "uint8")
            results, views = zip(*outputs, strict=True)
            core.match(*pair, arrays.field("initial", initial), *views)
        return FlowResult(*map(arrays.finished, results))

    def match_batch(self, first: ArrayT, second: Array, *, out: ArrayT | None = None) -> ArrayT:
        """`match` for images with a first axis of pairs, several of which a GPU takes at once."""
        return self._batch(first, second, (2,), out)

    def match_each(
        self, pairs: Iterable[tuple[ArrayT, Array]], *, frames: int = FRAMES_IN_FLIGHT
    ) -> Iterator[ArrayT]:
        """`match` for each (first, second) in turn, as `StereoMatcher.match_each` does."""
        return self._each(pairs, frames, lambda first: ((*first.shape[:2], 2), "float32"))

    def reserve(self, height: int, width: int) -> None:
        """Allocates now for frames up to this size, as `StereoMatcher.reserve` does."""
        with self._locked(self._placement.choose()) as (_, core):
            core.reserve(height, width)

    def _make_core(self, worker: _core.Worker) -> _core.FlowMatcher:
        return _core.FlowMatcher(worker, self._options)


def flow(
    first: ArrayT,
    second: Array,
    *,
    initial: Array | None = None,
    device: object = "auto",
    threads: int | None = None,
    **options: Unpack[FlowOptions],
) -> ArrayT:
    """Float32 (height, width, 2): pixel (x, y) of `first` moves to (x + u, y + v) of `second`.

    The arguments are those of FlowMatcher, which is quicker for many frames. The images may also be
    a batch, or have their channels first. The result and `initial` are then so too.
    """
    matcher = FlowMatcher(device=device, threads=threads, **options)
    layout = Layout.of("first", first)
    first, second, initial = map(layout.channels_last, (first, second, initial))
    if not layout.is_batch:
        found = matcher.match(first, second, initial=initial)
    elif initial is None:
        found = matcher.match_batch(first, second)
    else:
        items = items_of(first=first, second=second, initial=initial)
        found = stacked([matcher.match(a, b, initial=guess) for a, b, guess in items])
    result: ArrayT = layout.as_given(found)
    return result
