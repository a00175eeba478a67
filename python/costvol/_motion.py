"""The camera's own motion, scene flow, and what moves, from one stereo frame after another."""

from dataclasses import dataclass
from typing import Generic

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._arrays import ABSENT, Array, ArrayT, device_of
from costvol._health import HealthRecord, Recording
from costvol._options import MotionOptions, Unpack
from costvol._results import Arrays
from costvol._rig import Rectification
from costvol._rig_engine import RigEngine, output_views


@dataclass(frozen=True, eq=False)
class CameraMotion:
    """In the optical frames of the rectified left camera."""

    step: NDArray[numpy.float64]
    """4x4, from the new frame to the previous one. The identity if it is unknown."""
    pose: NDArray[numpy.float64]
    """4x4, from the new frame to the first: all known steps, chained."""
    covariance: NDArray[numpy.float64]
    """6x6, of the step's error in the new frame: x, y and z, and then the turns about them."""
    inlier_share: float
    fault: str | None
    """Why the step is unknown: no_step_yet, bad_frame, repeated_frame or no_agreement."""

    @property
    def is_known(self) -> bool:
        """Whether the step has no fault."""
        return self.fault is None


@dataclass(frozen=True, eq=False)
class SceneFlow(Arrays, Generic[ArrayT]):
    """Each is at the pixels of the previous frame's rectified left image."""

    disparity: ArrayT
    flow: ArrayT
    next_disparity: ArrayT
    """That of the same point in the new frame."""
    motion: ArrayT
    """Float32 (height, width, 3), in metres."""
    moving: ArrayT
    """Uint8: 255 where something moves on its own."""


class MotionPipeline(RigEngine[_core.MotionPipeline]):
    """Odometry from frame to frame, and scene flow. A pickle or a fork starts a new track.

    It takes the arguments of DepthPipeline, whose `preset` serves the flow too.

    Args:
        remove_camera_motion: `SceneFlow.motion` is then 0 for all that stands still.
        flow_weights: As `weights` of FlowMatcher.
    """

    def __init__(
        self,
        rectification: Rectification,
        *,
        device: object = "auto",
        threads: int | None = None,
        **options: Unpack[MotionOptions],
    ) -> None:
        super().__init__(rectification, device, threads, options)

    def run(self, left: ArrayT, right: Array) -> SceneFlow[ArrayT] | None:
        """Takes the next frame, and gives the maps from the previous one to it, if there is one."""
        self._stay_with(left)
        with self._call("left", left) as (arrays, core):
            size = core.map_shape()
            shapes = size, (*size, 2), size, (*size, 3)
            outputs = *map(arrays.output, shapes), arrays.output(size, "uint8")
            results, views = zip(*outputs, strict=True)
            has_step = core.run(arrays.view("left", left), arrays.view("right", right), {}, *views)
        return SceneFlow(*map(arrays.finished, results)) if has_step else None

    def track(
        self, left: Array, right: Array, /, *, health: HealthRecord | None = None, **outputs: Array
    ) -> CameraMotion:
        """Takes the next frame for the camera's motion, without scene flow, which is quicker.

        It writes this frame's `outputs` as `DepthPipeline.run_into` does, from the same match.
        """
        self._stay_with(left)
        with self._call("left", left) as (arrays, core):
            pair = arrays.view("left", left), arrays.view("right", right)
            recording = Recording(arrays, health)
            core.run(*pair, output_views(arrays, outputs, recording), *[ABSENT] * 5)
            camera = CameraMotion(*core.camera())
        recording.finish()
        return camera

    def camera(self) -> CameraMotion:
        """The camera's motion up to the last frame. It waits for a GPU."""
        device = self._here().device_in_use
        with self._locked(self._placement.choose() if device is None else device) as (_, core):
            return CameraMotion(*core.camera())

    def reset(self) -> None:
        """The next frame is the first again."""
        state = self._here()
        with state.lock:
            state.device_in_use = None
            for _, core in state.cores.values():
                core.reset()

    def _stay_with(self, left: Array) -> None:
        """Each device has a track of its own, so a change would drop the pose in silence."""
        state, device = self._here(), self._placement.choose(device_of("left", left))
        if state.device_in_use not in (None, device):
            raise ValueError("left is on another device than the frames before it; call reset")
        state.device_in_use = device

    def _make_core(self, worker: _core.Worker) -> _core.MotionPipeline:
        return _core.MotionPipeline(worker, self._rectification, self._options)
