"""The frames of a recording, and files that hold both views. Failures raise FileError."""

import pathlib
from typing import Any, NamedTuple

from numpy.typing import NDArray

from costvol import _core
from costvol._files import Path, path_text


class FramePairing(NamedTuple):
    """What `pair_frames` gives."""

    pairs: list[tuple[pathlib.Path, pathlib.Path]]
    """Each left frame with its right one, in order."""
    unpaired: list[pathlib.Path]


def list_frames(folder: Path) -> list[pathlib.Path]:
    """A folder's images, in the order of the times or numbers in their names."""
    return _core.list_frames(path_text(folder))


def pair_frames(left_folder: Path, right_folder: Path) -> FramePairing:
    """Pairs two cameras' frames up by the nearest time in their names, or else by number."""
    return FramePairing(*_core.pair_frames(path_text(left_folder), path_text(right_folder)))


def read_pair(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    """The left and right image of a 3D camera's MPO, or of a JPS."""
    return _core.read_pair(path_text(path))
