"""Chains the camera's steps in a frame with x forward and z up, as REP 103 has it."""

from typing import NamedTuple

import numpy
from numpy.typing import NDArray

import costvol

Matrix = NDArray[numpy.float64]

UNKNOWN_VARIANCE = 1e9
_BODY_FROM_OPTICAL = numpy.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)


class Odometry(NamedTuple):
    pose: Matrix
    """From the camera's optical frame."""
    pose_covariance: Matrix
    twist: Matrix
    """In the optical frame: metres a second, and then radians a second."""
    twist_covariance: Matrix
    fault: str | None


def quaternion_of(rotation: Matrix) -> Matrix:
    """x, y, z and w, which is not negative."""
    (a, b, c), (d, e, f), (g, h, i) = rotation[:3, :3]
    # Each row is the quaternion times one of its parts, so the longest is the most exact.
    rows = numpy.array(
        [
            [1 + a - e - i, b + d, c + g, h - f],
            [b + d, 1 - a + e - i, f + h, c - g],
            [c + g, f + h, 1 - a - e + i, d - b],
            [h - f, c - g, d - b, 1 + a + e + i],
        ]
    )
    row = rows[rows.diagonal().argmax()]
    return numpy.asarray(row / numpy.copysign(numpy.linalg.norm(row), row[3]))


def _turn_of(rotation: Matrix) -> Matrix:
    """The axis times the angle."""
    *axis, w = quaternion_of(rotation)
    half_angle = numpy.arctan2(numpy.linalg.norm(axis), w)
    return numpy.asarray(2 * numpy.array(axis) / numpy.sinc(half_angle / numpy.pi))


class Odometer:
    """It outlives pipelines, so a new parameter does not send the pose back to the start."""

    def __init__(self) -> None:
        self._pose = _BODY_FROM_OPTICAL
        self._covariance = numpy.zeros((6, 6))  # In the camera's frame.

    def advance(self, camera: costvol.CameraMotion, seconds: float) -> Odometry:
        twist, twist_covariance = numpy.zeros(6), UNKNOWN_VARIANCE * numpy.eye(6)
        if camera.is_known:
            back, shift = camera.step[:3, :3].T, camera.step[:3, 3]
            # An earlier error in the heading becomes one in the place.
            carried = numpy.kron(numpy.eye(2), back)
            carried[:3, 3:] = back @ numpy.cross(shift, numpy.eye(3))
            self._covariance = carried @ self._covariance @ carried.T + camera.covariance
            self._pose = self._pose @ camera.step
            if seconds > 0:
                twist = numpy.concatenate([back @ shift, _turn_of(camera.step)]) / seconds
                twist_covariance = camera.covariance / seconds**2
        turn = numpy.kron(numpy.eye(2), self._pose[:3, :3])
        return Odometry(
            self._pose, turn @ self._covariance @ turn.T, twist, twist_covariance, camera.fault
        )
