"""What a planner needs of a depth map: a thin cloud, the ground, and a planar scan."""

import bisect
import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._arrays import Array, ArrayT, Exchange, device_of, field_view, to_numpy
from costvol._devices import shared_worker
from costvol._files import Path, path_text
from costvol._options import ObstacleOptions, Unpack, refuse_others
from costvol._rig import RectifiedRig, StereoRig, rig_of_map


class ScanLayout(NamedTuple):
    """Bearings are in radians, and rise to the left of where the camera looks."""

    bearings: int
    first_bearing: float
    bearing_step: float
    min_range: float
    max_range: float

    def angles(self) -> NDArray[numpy.float64]:
        """Each range's bearing."""
        return self.first_bearing + self.bearing_step * numpy.arange(self.bearings, dtype=float)


@dataclass(frozen=True, eq=False)
class Obstacles(Generic[ArrayT]):
    """The arrays are float32, in metres and in the cloud's frame."""

    voxels: ArrayT
    """(points, 3): the mean point of each voxel that has enough."""
    ground: ArrayT
    """(a, b, c, d): a point is a x + b y + c z + d above it. NaN if none is seen."""
    height: ArrayT
    """(height, width): each point's height above the ground, or NaN."""
    scan: ArrayT
    """The level distance to the nearest obstacle at each bearing. As in ROS's REP 117, it is minus
    infinity if that is too near, plus infinity if the way is free, and NaN if that is unknown."""
    scan_layout: ScanLayout
    scan_pose: NDArray[numpy.float64]
    """4x4, from the scan's frame to the cloud's. That is at the camera, with x forward and z up."""


def count_voxels(voxels: Array) -> int:
    """The rows that hold a point, in what `run_into` has written. It waits for a GPU."""
    points = to_numpy("voxels", voxels)
    return bisect.bisect_left(range(len(points)), True, key=lambda row: math.isnan(points[row, 0]))


class ObstacleArrays(Generic[ArrayT]):
    """New arrays for one call."""

    def __init__(
        self, arrays: Exchange[ArrayT], shapes: Mapping[str, tuple[int, ...]], layout: ScanLayout
    ) -> None:
        self._arrays, self._layout = arrays, layout
        outputs = {name: arrays.output(shape) for name, shape in shapes.items()}
        self._results = {name: result for name, (result, _) in outputs.items()}
        self.views = {name: view for name, (_, view) in outputs.items()}

    def finished(self, options: dict[str, Any]) -> Obstacles[ArrayT]:
        """Call it after the exchange's block."""
        found: dict[str, Any] = {
            name: self._arrays.finished(result) for name, result in self._results.items()
        }
        found["voxels"] = found["voxels"][: count_voxels(found["voxels"]), ...]
        pose = _core.scan_pose(to_numpy("ground", found["ground"]), options)
        return Obstacles(**found, scan_layout=self._layout, scan_pose=pose)


def obstacle_shapes(
    rig: RectifiedRig, options: dict[str, Any]
) -> tuple[dict[str, tuple[int, ...]], ScanLayout]:
    most_voxels, layout = _core.obstacle_shapes(rig, options)
    width, height = rig.size or (0, 0)
    shapes = {"voxels": (most_voxels, 3), "ground": (4,), "height": (height, width)}
    return {**shapes, "scan": layout[:1]}, ScanLayout(*layout)


def obstacles(
    disparity: ArrayT,
    rig: StereoRig | RectifiedRig,
    *,
    confidence: Array | None = None,
    **options: Unpack[ObstacleOptions],
) -> Obstacles[ArrayT]:
    """What a planner needs, from any disparity map and on its device. It waits for a GPU.

    It takes the limits and the `transform` of `cloud`. Directions and planes are in the cloud's
    frame.

    Args:
        voxel_size, min_voxel_points: 0.1 m and 4 by default.
        ground_plane: (a, b, c, d). By default it is fitted.
        up, max_tilt_degrees: A fitted ground faces within 40 degrees of the top of the image.
        min_height, max_height: What lies between them is an obstacle; 0.2 and 2 m by default.
        max_range: By default where the disparity falls to 3 px, and at most 20 m.
        bearing_degrees: From one bearing to the next; 0.5 by default.
        min_scan_points: An obstacle has this many, on the even rows; 8 by default.
    """
    refuse_others("obstacles", options, ObstacleOptions)
    worker = shared_worker(device_of("disparity", disparity))
    with Exchange(worker, disparity) as arrays:
        source = arrays.field("disparity", disparity)
        rectified = rig_of_map(rig, source.shape)
        size = rectified.size or (*source.shape, 1, 1)[1::-1]
        rectified = dataclasses.replace(rectified, size=(size[0], size[1]))
        outputs = ObstacleArrays(arrays, *obstacle_shapes(rectified, dict(options)))
        trust = arrays.field("confidence", confidence)
        _core.find_obstacles(worker, rectified, source, trust, outputs.views, dict(options))
    return outputs.finished(dict(options))


def write_height(path: Path, height: Array) -> None:
    """Writes .pfm or .npy, in metres."""
    _core.write_height(path_text(path), field_view("height", height))


def write_scan(path: Path, scan: Array, layout: ScanLayout) -> None:
    """Writes a .csv with a row for each bearing: its degrees, and its range."""
    _core.write_scan(path_text(path), field_view("scan", scan), *layout[:3])
