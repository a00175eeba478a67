"""Shows frames on one timeline in Rerun."""

import importlib
from typing import Any

import numpy

from costvol._ros.processor import Frame


class Viewer:
    NEEDS = frozenset({"left", "depth", "voxels", "scan", "odometry"})

    def __init__(self, target: str) -> None:
        """`target` is a .rrd file, or "live" for a viewer's window."""
        if target != "live" and not target.lower().endswith(".rrd"):
            raise ValueError(f"rerun is {target!r}; it must be a .rrd file, or live")
        try:
            self._sdk: Any = importlib.import_module("rerun")
        except ModuleNotFoundError:
            raise ValueError("rerun needs its SDK: pip install 'costvol[view]'") from None
        self._stream = self._sdk.RecordingStream("costvol")
        try:
            self._stream.spawn() if target == "live" else self._stream.save(target)
        except RuntimeError as error:
            raise ValueError(f"{target}: {error}") from None
        self._stream.log("world", self._sdk.ViewCoordinates.FLU, static=True)
        self._piece: list[Any] = []
        self._steps = 0

    def close(self) -> None:
        self._stream.disconnect()

    def refuse(self, stamp: int, cause: str) -> None:
        self._set_time(stamp)
        self._stream.log("health/faults", self._sdk.TextLog(cause, level="ERROR"))

    def show(self, frame: Frame) -> None:
        sdk, log, rig, outputs = self._sdk, self._stream.log, frame.rig, frame.outputs
        assert (
            frame.odometry is not None
            and frame.scan_layout is not None
            and frame.scan_pose is not None
        )
        self._set_time(frame.stamp)
        pose = frame.odometry.pose
        log("world/camera", sdk.Transform3D(translation=pose[:3, 3], mat3x3=pose[:3, :3]))
        lens = {"focal_length": (rig.fx, rig.fy), "principal_point": (rig.cx, rig.cy)}
        log("world/camera/view", sdk.Pinhole(resolution=rig.size, **lens))
        image = outputs["left"]
        log("world/camera/view/left", sdk.Image(image[..., 2::-1] if frame.is_bgr else image))
        depth = numpy.nan_to_num(outputs["depth"], nan=0, posinf=0, neginf=0)
        log("world/camera/view/depth", sdk.DepthImage(depth, meter=1))
        log("world/camera/voxels", sdk.Points3D(outputs["voxels"]))

        is_hit = numpy.isfinite(outputs["scan"])
        angles = frame.scan_layout.angles()[is_hit]
        hits = outputs["scan"][is_hit, None] * numpy.stack(
            [numpy.cos(angles), numpy.sin(angles)], 1
        )
        log(
            "world/camera/scan",
            sdk.Points3D(hits @ frame.scan_pose[:3, :2].T, colors=(255, 60, 0), radii=0.04),
        )

        self._extend_path(pose[:3, 3])
        for name in ("density", "too_near_share", "shift"):
            log(f"health/{name}", sdk.Scalars(getattr(frame.health, name)))

    def _set_time(self, stamp: int) -> None:
        self._stream.set_time("stamp", timestamp=numpy.datetime64(stamp, "ns"))

    def _extend_path(self, place: Any) -> None:
        """In pieces, as logging all of it with each frame would take quadratic space."""
        piece, index = divmod(self._steps, 100)
        self._piece = [*(self._piece if index else self._piece[-1:]), place]
        self._stream.log(
            f"world/path/{piece}", self._sdk.LineStrips3D([self._piece], colors=(0, 160, 255))
        )
        self._steps += 1
