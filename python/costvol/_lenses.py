"""OpenCV's lens formulas, which the core calls to make rectification maps."""

from typing import Any

import numpy
from numpy.typing import NDArray

from costvol._rig import Camera, Numbers, RawRig

try:
    import cv2
except ImportError as error:
    raise ImportError(
        "making rectification maps needs OpenCV: pip install opencv-python-headless, "
        "or pass a Rectification with maps of your own"
    ) from error


def rotations(raw: RawRig) -> tuple[NDArray[Any], NDArray[Any]]:
    ideal, straight = numpy.eye(3), numpy.zeros(4)
    pose = raw.rotation, raw.translation.reshape(3, 1)
    left, right, *_ = cv2.stereoRectify(ideal, straight, ideal, straight, (2, 2), *pose)
    return left, right


def make_map(
    camera: Camera, rotation: Numbers, rectified: Numbers, size: tuple[int, int]
) -> NDArray[Any]:
    distortion = camera.distortion if camera.distortion.size else numpy.zeros(4)
    model = cv2.fisheye if camera.lens == "fisheye" else cv2
    planes = model.initUndistortRectifyMap(
        camera.matrix, distortion, rotation, rectified, size, cv2.CV_32FC1
    )
    return numpy.stack(planes, axis=-1)
