"""How the scan agrees with KITTI's ground truth: python scan_rates.py FOLDER...

Heights are above the ground that costvol fits. All pairs take one usual calibration, as KITTI's
stereo sets come without any.
"""

import sys
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy
from numpy.typing import NDArray

import costvol


class Counts(NamedTuple):
    """Of bearings."""

    with_obstacle: int
    found: int
    with_road: int
    phantom: int


def _nearest_obstacle(ranges: NDArray[Any]) -> float | None:
    """The first of four points that lie within half a metre."""
    ordered = numpy.sort(ranges)
    starts = ordered[:-3][ordered[3:] - ordered[:-3] < 0.5] if len(ordered) > 3 else ordered[:0]
    return float(starts[0]) if len(starts) else None


def count(found: costvol.Obstacles[NDArray[Any]], true_points: NDArray[Any]) -> Counts:
    layout, scan = found.scan_layout, found.scan
    ahead, left, up = (true_points @ found.scan_pose[:3, :3]).T
    height, ranges = up + found.ground[3], numpy.hypot(ahead, left)
    bearing = numpy.rint((numpy.arctan2(left, ahead) - layout.first_bearing) / layout.bearing_step)
    # Near the limits, either answer is right.
    is_obstacle = (height > 0.3) & (height < 1.9) & (ranges < 0.95 * layout.max_range)
    may_be_obstacle = (height > 0.1) & (height < 2.2)
    totals = numpy.zeros(4, int)
    for index, measured in enumerate(scan):
        is_own, is_beside = bearing == index, abs(bearing - index) <= 1
        if nearest := _nearest_obstacle(ranges[is_own & is_obstacle]):
            totals[:2] += 1, any(scan[max(index - 1, 0) : index + 2] <= 1.1 * nearest)
        open_up_to = min(
            0.9 * ranges[is_beside & may_be_obstacle].min(initial=numpy.inf), layout.max_range
        )
        road = ranges[is_own & (abs(height) < 0.1) & (ranges < open_up_to)]
        if len(road) >= 10:
            totals[2:] += 1, measured < road.max() and any(abs(road - measured) < 0.5)
    return Counts(*totals.tolist())


def count_all(folders: Iterable[str], preset: Literal["fast", "accurate"]) -> Counts:
    matcher, counts = costvol.StereoMatcher(preset=preset), []
    rig = costvol.RectifiedRig(721.5, 721.5, 609.6, 172.9, 0.533)
    for dataset in (costvol.Dataset(folder, "stereo") for folder in folders):
        for pair in dataset:
            if (truth := dataset.load_truth(pair).visible) is not None:
                disparity = matcher.match(
                    costvol.read_image(pair.first), costvol.read_image(pair.second)
                )
                points = costvol.cloud(truth, rig)
                counts.append(
                    count(costvol.obstacles(disparity, rig), points[numpy.isfinite(points[..., 2])])
                )
    return Counts(*numpy.sum(counts, 0).tolist())


def main() -> None:
    for preset in ("fast", "accurate"):
        obstacles, found, roads, phantoms = count_all(sys.argv[1:], preset)
        print(f"{preset}: {found / obstacles:.1%} of {obstacles} obstacles are found,", end=" ")
        print(f"and {phantoms / roads:.1%} of {roads} stretches of road get one")


if __name__ == "__main__":
    main()
