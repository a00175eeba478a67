"""What the node says of itself on /diagnostics."""

import math
from typing import Any

from costvol._ros.messages import Message, header_at, message
from costvol._ros.processor import Frame

DIAGNOSTICS, DIAGNOSTICS_TYPE = "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray"
OK, WARN, ERROR = range(3)


class Health:
    """Gathers what happens between two reports, so that no fault slips between them."""

    def __init__(self) -> None:
        self.counts = dict.fromkeys(("frames", "dropped", "refused", "unpaired"), 0)
        self.remarks: list[str] = []
        self._figures: dict[str, Any] = {}
        self._standing: dict[str, int] = {}  # Of the last frame, with their levels.
        self._passing: dict[str, int] = {}

    def note(self, level: int, problem: str) -> None:
        self._passing[problem] = level

    def drop(self) -> None:
        self.counts["dropped"] += 1
        self.note(WARN, "frames come faster than they are matched, and old ones are dropped")

    def refuse(self, cause: str) -> None:
        self.counts["refused"] += 1
        self._stand({cause: ERROR})

    def rest(self) -> None:
        self._stand({"nothing has subscribers": OK})

    def accept(self, frame: Frame, milliseconds: float) -> None:
        self.counts["frames"] += 1
        health = frame.health
        self._figures = {"milliseconds": milliseconds}
        for name in ("density", "too_near_share", "shift", "roll_degrees", "scale", "keystone"):
            self._figures[name] = getattr(health, name)
        problems = {health.fault: ERROR} if health.fault else {}
        if "ground" in frame.outputs:
            self._figures["camera_height"] = float(frame.outputs["ground"][3])
            if math.isnan(self._figures["camera_height"]):
                problems["no ground is seen, so no bearing is free"] = WARN
        if frame.odometry is not None and frame.odometry.fault not in (None, "no_step_yet"):
            problems[f"the camera's step is unknown: {frame.odometry.fault}"] = WARN
        if not frame.frame_id:
            problems["the left image has no frame_id"] = WARN
        self._stand(problems)

    def report(self, name: str, nanoseconds: int) -> Message:
        problems, self._passing = {**self._standing, **self._passing}, {}
        worst_first = sorted(problems, key=lambda problem: -problems[problem])
        figures = {key: f"{value:.4g}" for key, value in self._figures.items()}
        entries = {**self.counts, **figures, "set_up": "; ".join(self.remarks)}
        status = message(
            "diagnostic_msgs/DiagnosticStatus",
            level=bytes([max(problems.values(), default=OK)]),
            name=name,
            message="; ".join(worst_first) or "OK",
            hardware_id="stereo camera",
            values=[
                message("diagnostic_msgs/KeyValue", key=key, value=str(value))
                for key, value in entries.items()
            ],
        )
        return Message(DIAGNOSTICS_TYPE, {"header": header_at(nanoseconds), "status": [status]})

    def _stand(self, problems: dict[str, int]) -> None:
        self._standing = problems
        self._passing.update({problem: level for problem, level in problems.items() if level != OK})
