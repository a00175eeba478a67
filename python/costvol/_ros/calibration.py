"""A rig from two CameraInfo messages, by the library's reader of such files."""

import json
from typing import Any

import costvol


def text_of(side: str, info: Any) -> str:
    """All that describes the camera, so equal texts are one calibration."""

    def numbers(name: str) -> list[float]:
        # ROS 1 has these in capitals.
        return [
            float(each) for each in getattr(info, name if hasattr(info, name) else name.upper())
        ]

    whole = {
        name: int(getattr(info, name)) for name in ("width", "height", "binning_x", "binning_y")
    }
    region = {
        name: int(getattr(info.roi, name)) for name in ("x_offset", "y_offset", "width", "height")
    }
    matrices = {name: numbers(name) for name in "krp"}
    # Drivers of rectified cameras leave these empty.
    lens = {"distortion_model": info.distortion_model or "plumb_bob", "d": numbers("d") or [0] * 5}
    if not any(matrices["r"]):
        matrices["r"] = [1, 0, 0, 0, 1, 0, 0, 0, 1]
    return json.dumps({"camera_name": side, **whole, "roi": region, **matrices, **lens})


def rig_of(texts: dict[str, str], metres_per_unit: float | None) -> costvol.StereoRig:
    for side, text in texts.items():
        if not any(json.loads(text)["k"]):
            raise ValueError(f"the {side} camera is not calibrated: its camera_info has no matrix")
    named = {f"{side} camera_info": text for side, text in texts.items()}
    return costvol.parse_rig(named, metres_per_unit=metres_per_unit)
