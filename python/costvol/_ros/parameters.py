"""The node's parameters, which are also the options of costvol-bag."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import costvol

Values = Mapping[str, Any]


class Parameter(NamedTuple):
    name: str
    default: bool | int | float | str | list[float] | list[str]
    help: str
    kind: str = "node"
    """A change of "set_up" makes a new pipeline. "depth" goes to the one that runs."""
    choices: tuple[str, ...] = ()


# ROS has no None, so the library's "unset" is a default of 0, -1 or nothing here.
PARAMETERS = (
    Parameter("preset", "accurate", "Speed or accuracy", "set_up", ("fast", "accurate")),
    Parameter("device", "auto", "auto, cpu, cuda or cuda:N", "set_up"),
    Parameter("threads", 0, "For the CPU; 0 is one for each core", "set_up"),
    Parameter("min_disparity", 0, "The lowest disparity, if max_disparity is set", "set_up"),
    Parameter("max_disparity", -1, "The highest; with -1 the first pair sets the range", "set_up"),
    Parameter("fill", False, "Give every pixel a value", "set_up"),
    Parameter("white_level", 0.0, "The value of white; with 0 the images tell", "set_up"),
    Parameter("weights", "", "A file of fine-tuned weights", "set_up"),
    Parameter("calib", [], "One or two calibration files, in place of camera_info", "set_up"),
    Parameter("metres_per_unit", 0.0, "Of the calibration's lengths; 0 is its own unit", "set_up"),
    Parameter("images", "auto", "Rectified or not", "set_up", ("auto", "raw", "rectified")),
    Parameter("force", False, "Match images that look blank, equal or swapped", "set_up"),
    Parameter("min_depth", 0.0, "In metres; what is nearer is too near", "depth"),
    Parameter("max_depth", float("inf"), "What is farther is too far", "depth"),
    Parameter("min_confidence", 0.0, "Less confident pixels get no depth", "depth"),
    Parameter("voxel_size", 0.1, "In metres", "depth"),
    Parameter("min_voxel_points", 4, "A voxel with fewer is left out", "depth"),
    Parameter("ground_plane", [], "a, b, c, d in the optical frame; empty is fitted", "depth"),
    Parameter("up", [0.0, -1.0, 0.0], "About where a fitted ground faces", "depth"),
    Parameter("max_tilt_degrees", 40.0, "How far from that it may face", "depth"),
    Parameter("min_height", 0.2, "Of an obstacle, in metres above the ground", "depth"),
    Parameter("max_height", 2.0, "Higher things are no obstacle", "depth"),
    Parameter("max_range", 0.0, "Of the scan; with 0 it suits the rig", "depth"),
    Parameter("bearing_degrees", 0.5, "From one bearing to the next", "depth"),
    Parameter("min_scan_points", 8, "Fewer make no obstacle", "depth"),
    Parameter("use_color", True, "Whether points2 has colours"),
    Parameter("approximate_sync", True, "Pair images by the nearest stamp, not only by equal ones"),
    Parameter("max_skew", 0.02, "The most seconds between a pair's stamps"),
    Parameter("odom_frame", "costvol_odom", "The frame of odom"),
    Parameter("odom_is_parent", False, "For a camera that has no parent in the transform tree"),
)

DEFAULTS: Values = {parameter.name: parameter.default for parameter in PARAMETERS}


def values_of(kind: str, values: Values) -> dict[str, Any]:
    return {each.name: values[each.name] for each in PARAMETERS if each.kind == kind}


def depth_options(values: Values) -> dict[str, Any]:
    unset = {name: values[name] or None for name in ("ground_plane", "max_range")}
    return {**values_of("depth", values), **unset}


def matcher_options(values: Values) -> dict[str, Any]:
    """Without the range."""
    options = {name: values[name] for name in ("preset", "device", "threads", "fill")}
    return {**options, **{name: values[name] or None for name in ("white_level", "weights")}}


def given_range(values: Values) -> dict[str, Any]:
    if values["max_disparity"] == -1:
        return {"min_disparity": values["min_disparity"] or None}
    return {name: values[name] for name in ("min_disparity", "max_disparity")}


def max_skew(values: Values) -> float:
    return float(values["max_skew"]) if values["approximate_sync"] else 0


def images_on(topic: str, values: Values) -> str:
    """The value of `images`, which a topic's name may settle."""
    says_so = values["images"] == "auto" and "image_rect" in topic and not values["calib"]
    return "rectified" if says_so else str(values["images"])


def rig_from_files(values: Values, size: tuple[int, int]) -> costvol.StereoRig:
    unit = values["metres_per_unit"] or None
    return costvol.read_rig(*values["calib"], metres_per_unit=unit, images=size)


def check(values: Values) -> None:
    """Raises one of REFUSALS for values that no camera could work with."""
    for parameter in PARAMETERS:
        if parameter.choices and values[parameter.name] not in parameter.choices:
            choices = ", ".join(parameter.choices)
            raise ValueError(
                f"{parameter.name} is {values[parameter.name]!r}; it must be one of {choices}"
            )
    for name in ("max_skew", "metres_per_unit"):
        if not 0 <= values[name] < 1e6:
            raise ValueError(f"{name} is {values[name]}; it must be finite, and at least 0")
    if not values["odom_frame"]:
        raise ValueError("odom_frame is empty")
    if len(values["calib"]) > 2:
        raise ValueError("calib has more than two files")
    for path in values["calib"]:  # Reading it takes the images' size.
        if not os.path.isfile(path):
            raise ValueError(f"calib: there is no file {path}")
    if values["ground_plane"] and values["ground_plane"][-1] <= 0:
        raise ValueError("ground_plane must end in the camera's height, which is above 0")
    rig = costvol.RectifiedRig(1, 1, 0, 0, 1, size=(1, 1))
    ends = given_range(values) if values["max_disparity"] != -1 else {}
    options = {**matcher_options(values), **ends, **depth_options(values)}
    costvol.DepthPipeline(costvol.Rectification(rig, (1, 1)), **options)


REFUSALS = (ValueError, TypeError, MemoryError, costvol.FileError, costvol.DeviceError)
"""What the library raises for input that it cannot use."""
