"""The folders and tables of KITTI, Middlebury, Sintel and ETH3D. Failures raise FileError."""

import pathlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._arrays import Array, field_view
from costvol._files import Field, Path, path_text

Task = Literal["stereo", "flow"]


@dataclass(frozen=True)
class DatasetPair:
    """The files of one pair. Ground truth that the download lacks is None."""

    name: str
    """Such as "000002_10", "Teddy" or "clean/alley_1/frame_0002"."""
    first: pathlib.Path
    second: pathlib.Path
    truth: pathlib.Path | None
    visible_truth: pathlib.Path | None


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """Each is None if the download lacks it. Fields have NaN where the truth is unknown."""

    all: Field | None
    visible: Field | None
    """Without the pixels that are occluded in the second image."""
    foreground: NDArray[numpy.uint8] | None
    """Not 0 on moving objects."""
    disparity_count: int | None
    """Middlebury's ndisp: the range is from 0 to one below it."""


class Dataset:
    """A whole or partial download of one benchmark: a sequence of DatasetPair. It pickles.

    Args:
        folder: The download's root, which stands for its training set, or one set's own folder.
        task: "stereo" or "flow".
    """

    def __init__(self, folder: Path, task: Task = "stereo") -> None:
        self._arguments = path_text(folder), task
        self._core = _core.Dataset(*self._arguments)
        self._pairs = [DatasetPair(*fields) for fields in self._core.pairs()]
        self._indices = {pair: index for index, pair in enumerate(self._pairs)}

    def __reduce__(self) -> tuple[type["Dataset"], tuple[str, Task]]:
        return type(self), self._arguments

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, index: int) -> DatasetPair:
        return self._pairs[index]

    def __iter__(self) -> Iterator[DatasetPair]:
        return iter(self._pairs)

    @property
    def benchmark(self) -> str:
        """Which one the layout shows: kitti2015, kitti2012, middlebury, sintel or eth3d."""
        return self._core.benchmark()

    @property
    def absences(self) -> list[str]:
        """A line for each kind of file that some pairs lack."""
        return self._core.absences()

    def load_truth(self, pair: DatasetPair) -> GroundTruth:
        """Reads all the ground truth that the pair has."""
        return GroundTruth(*self._core.load_truth(self._index(pair)))

    def result_path(self, pair: DatasetPair, method: str = "costvol") -> pathlib.Path:
        """Where a submission has the pair's result. Only Middlebury's names show the `method`."""
        return self._core.result_path(self._index(pair), method)

    def _index(self, pair: DatasetPair) -> int:
        if pair not in self._indices:
            raise ValueError("pair is not one of this dataset's")
        return self._indices[pair]


class Scoreboard:
    """A benchmark's own figures, summed up pair by pair. The keys are those of `costvol eval`."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._core = _core.Scoreboard(dataset._core)

    def add(self, pair: DatasetPair, estimate: Array) -> dict[str, float]:
        """Scores a disparity or a flow, and gives the pair's own figures.

        For Middlebury's stereo, it may have a half or a quarter of the truth's size.
        """
        index = self._dataset._index(pair)
        values = self._core.add(self._dataset._core, index, field_view("estimate", estimate))
        return dict(zip(self._core.keys(), values, strict=True))

    @property
    def totals(self) -> dict[str, float]:
        """NaN where no pair has the ground truth that a figure needs."""
        return {key: self._core.total(key) for key in self._core.keys()}
