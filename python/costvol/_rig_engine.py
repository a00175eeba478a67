"""What the depth and the motion pipeline share: a rig, and the outputs of its newest frame."""

import copy
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._arrays import Array, Exchange, to_numpy
from costvol._devices import HOST, new_worker
from costvol._engine import Engine
from costvol._health import Recording
from costvol._obstacles import ScanLayout, obstacle_shapes
from costvol._options import DepthOptions, Unpack
from costvol._rig import Rectification, RectifiedRig

Core = TypeVar("Core", _core.DepthPipeline, _core.MotionPipeline)

OUTPUTS = (
    *("depth", "cloud", "disparity", "confidence", "right_disparity", "left", "right"),
    *("voxels", "ground", "height", "scan"),
)


def output_views(
    arrays: Exchange[Any], outputs: Mapping[str, Array], recording: Recording
) -> dict[str, _core.View]:
    if others := sorted(outputs.keys() - set(OUTPUTS)):
        raise TypeError(f"there is no output {others[0]}; there are {', '.join(OUTPUTS)}")
    views = {name: arrays.view(name, array, is_output=True) for name, array in outputs.items()}
    return {**views, "health": recording.view}


class RigEngine(Engine[Core]):
    """An engine for the images of one rig."""

    _OURS = (*Engine._OURS, "_rectification")

    def __init__(
        self,
        rectification: Rectification,
        device: object,
        threads: int | None,
        options: Mapping[str, object],
    ) -> None:
        if not isinstance(rectification, Rectification):
            raise TypeError(
                f"rectification is a {type(rectification).__name__}; it must be a Rectification, "
                "as rectification_for(rig, (width, height)) gives"
            )
        self._rectification = copy.deepcopy(rectification)
        super().__init__(device, threads, options)

    @property
    def rig(self) -> RectifiedRig:
        """The cameras of the results."""
        return self._rectification.rig

    @property
    def scan_layout(self) -> ScanLayout:
        """The bearings and the limits of `scan`."""
        with self._here().lock:
            return ScanLayout(*self._cores()[0].scan_layout())

    @property
    def voxels_shape(self) -> tuple[int, ...]:
        """Of an array that holds the `voxels` of any scene."""
        return obstacle_shapes(self.rig, self._depth_options())[0]["voxels"]

    def scan_pose(self, ground: Array) -> NDArray[numpy.float64]:
        """4x4, from the frame of `scan` to the cloud's, for the `ground` of the same call."""
        return _core.scan_pose(to_numpy("ground", ground), self._depth_options())

    def set_options(self, **options: Unpack[DepthOptions]) -> None:
        """Changes any options but the matcher's, and keeps those that are not given.

        A CUDA graph that was captured before keeps the options that it had.
        """
        if others := sorted(options.keys() - DepthOptions.__annotations__.keys()):
            raise TypeError(f"set_options: {others[0]} is not an option that can be changed")
        changes = copy.deepcopy(options)
        with self._here().lock:
            for core in self._cores():
                core.set_options({**self._depth_options(), **changes})
            self._options = {**self._options, **changes}

    def _depth_options(self) -> dict[str, Any]:
        names = DepthOptions.__annotations__
        return {name: value for name, value in self._options.items() if name in names}

    def _cores(self) -> list[Core]:
        """At least one, also after a fork or a pickle. The caller holds the lock."""
        state = self._here()
        if not state.cores:
            worker = new_worker(HOST, self._placement.threads)
            state.cores[HOST] = worker, self._make_core(worker)
        return [core for _, core in state.cores.values()]

    def _positional(self) -> tuple[object, ...]:
        return (self._rectification,)

    def _restore(self, *positional: Any) -> None:
        (self._rectification,) = positional
