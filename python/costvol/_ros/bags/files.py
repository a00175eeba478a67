"""A file for each frame, as `costvol disparity` writes them."""

import collections
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import costvol
from costvol import _core
from costvol._ros.processor import Frame

_MAPS = ".pfm", ".png", ".npy"
_CLOUDS = ".ply", ".pcd"


class FileKind(NamedTuple):
    needs: str
    extensions: tuple[str, ...]
    """The first loses nothing."""
    help: str
    write: Callable[[Path, Frame], object]


def _plain(
    needs: str, extensions: tuple[str, ...], help: str, write: Callable[..., object]
) -> FileKind:
    return FileKind(needs, extensions, help, lambda path, frame: write(path, frame.outputs[needs]))


def _write_picture(path: Path, frame: Frame) -> None:
    disparity = _core.View("disparity", frame.outputs["disparity"])
    costvol.write_png(path, _core.draw_disparity(disparity, *frame.range))


def _write_scan(path: Path, frame: Frame) -> None:
    assert frame.scan_layout is not None
    costvol.write_scan(path, frame.outputs["scan"], frame.scan_layout)


KINDS = {
    "output": _plain("disparity", _MAPS, "The disparity", costvol.write_disparity),
    "right_disparity": _plain(
        "right_disparity", _MAPS, "The right image's", costvol.write_disparity
    ),
    "confidence": _plain("confidence", _MAPS, "From 0 to 1", costvol.write_confidence),
    "depth": _plain("depth", _MAPS, "In metres, or a PNG's millimetres", costvol.write_depth),
    "cloud": _plain("cloud", _CLOUDS, "The point cloud", costvol.write_cloud),
    "voxels": _plain("voxels", _CLOUDS, "The thinned cloud", costvol.write_cloud),
    "height": _plain("height", (".pfm", ".npy"), "Above the ground", costvol.write_height),
    "scan": FileKind("scan", (".csv",), "The planar scan", _write_scan),
    "picture": FileKind("disparity", (".png",), "The disparity in colour", _write_picture),
}


def _pattern(name: str, given: str) -> Path:
    path, extensions = Path(given), KINDS[name].extensions
    option = f"--{name.replace('_', '-')} {given}"
    if "{}" not in path.name:
        if not given or "{}" in given or (path.suffix and not path.is_dir()):
            raise ValueError(f"{option}: give a folder, or a file name with {{}} for the stamp")
        path /= "{}" + extensions[0]
    if path.suffix.lower() not in extensions:
        raise ValueError(f"{option}: the extension must be {' or '.join(extensions)}")
    return path


class FrameFiles:
    def __init__(self, given: Mapping[str, str]) -> None:
        self.patterns = {name: _pattern(name, path) for name, path in given.items()}
        if len({path.resolve() for path in self.patterns.values()}) < len(given):
            raise ValueError("two outputs name the same files")
        self.needs = {KINDS[name].needs for name in given}
        self._stamps = collections.Counter[int]()

    def write(self, frame: Frame) -> None:
        if not self.patterns:
            return
        # A driver that sets no stamps must not make one frame replace another.
        repeats = self._stamps[frame.stamp]
        self._stamps[frame.stamp] += 1
        stem = f"{frame.stamp}_{repeats}" if repeats else str(frame.stamp)
        for name, pattern in self.patterns.items():
            pattern.parent.mkdir(parents=True, exist_ok=True)
            KINDS[name].write(pattern.with_name(pattern.name.replace("{}", stem)), frame)
