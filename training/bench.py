"""The library's part in training: scenes, the matchers' clues, and the refiner without its layers.

So a network learns from the very numbers that it will be given.
"""

import ctypes
import weakref
from pathlib import Path

import torch
from torch import Tensor

COMPONENTS = {"stereo": 1, "flow": 2}
ONE_PIXEL = 256
DEFAULT_LIBRARY = Path(__file__).parents[1] / "build/bin/libcostvol_training.so"
# Kernels may read this many words beyond either end of their sheets.
_MARGIN = 128


def _integers(names: str) -> list[tuple[str, type[ctypes.c_int64]]]:
    return [(name, ctypes.c_int64) for name in names.split()]


class Stage(ctypes.Structure):
    _fields_ = _integers("shift candidates features hidden head width height stride chosen")


class _Layout(ctypes.Structure):
    _fields_ = [*_integers("scene_bytes words clues clue_words first"), ("stages", Stage * 4)]


class Bench:
    """Works on frames of one size. On a GPU, it stays with the stream that is current now."""

    def __init__(self, task: str, height: int, width: int, device: torch.device, library: Path):
        self.task, self.height, self.width, self.device = task, height, width, device
        self.components = COMPONENTS[task]
        self._library = ctypes.CDLL(str(library))
        self._handle, self._layout = ctypes.c_void_p(), _Layout()
        gpu = torch.cuda.current_device() if device.type == "cuda" else -1
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream if gpu >= 0 else None)
        results = ctypes.byref(self._handle), ctypes.byref(self._layout)
        self._call("open_bench", *results, self.components, width, height, gpu, stream)
        weakref.finalize(self, self._library.close_bench, self._handle)
        self.stages: list[Stage] = list(self._layout.stages)
        self.clue_words: int = self._layout.clue_words

    def render(self, seed: int) -> tuple[Tensor, Tensor]:
        """Both views' radiance (2, H, W, 3), and the truth (H, W, 3): u, v and a `Sight`."""
        radiance = torch.empty(2, self.height, self.width, 3, device=self.device)
        truth = torch.empty(self.height, self.width, 3, device=self.device)
        scene = torch.empty(self._layout.scene_bytes, dtype=torch.uint8, pin_memory=truth.is_cuda)
        self._call("invent_scene", self._handle, ctypes.c_uint64(seed), scene)
        scene = scene.to(self.device, non_blocking=True)
        self._call("render_scene", self._handle, scene, radiance, truth)
        return radiance, truth

    def find_clues(self, images: Tensor, disparities: tuple[int, int] = (0, 127)) -> Tensor:
        """`images` is uint8 (2, H, W, 3)."""
        clues = torch.empty(self.clue_words, dtype=torch.int32, device=self.device)
        self._call("find_clues", self._handle, images.contiguous(), *disparities, clues)
        return clues

    def start(self, clues: Tensor) -> Tensor:
        """The refiner's memory, with a row for each frame."""
        memory = clues.new_empty(len(clues), self._layout.words)
        memory.narrow(1, self._layout.clues, self.clue_words).copy_(clues)
        return memory

    def weigh(self, memory: Tensor, index: int) -> Tensor:
        """A stage's input channels, as uint8 (N, h, w, C)."""
        stage = self.stages[index]
        quads = self._sheets(len(memory), stage.features // 4, stage)
        for frame, features in zip(memory, quads, strict=True):
            self._call("weigh", self._handle, frame, index, features)
        return quads[..., : stage.width].permute(0, 2, 3, 1).contiguous().view(torch.uint8)

    def choose(self, memory: Tensor, index: int, head: Tensor) -> tuple[Tensor, Tensor]:
        """Ends a stage, given its last layer's uint8 (N, h, w, C).

        Gives the candidates (N, K, components, h, w) and the choice (N, components, h, w), in px.
        """
        stage = self.stages[index]
        quads = self._sheets(len(memory), stage.head // 4, stage)
        quads[..., : stage.width] = head.contiguous().view(torch.int32).permute(0, 3, 1, 2)
        listed = self._sheets(len(memory), stage.candidates * self.components, stage)
        for frame, channels, candidates in zip(memory, quads, listed, strict=True):
            self._call("choose", self._handle, frame, index, channels, candidates)
        listed = listed[..., : stage.width].unflatten(1, (-1, self.components))
        return listed / ONE_PIXEL, self._field(memory, stage.chosen, stage)

    def matched(self, memory: Tensor) -> Tensor:
        """What the matcher alone has found."""
        return self._field(memory, self._layout.first, self.stages[-1])

    def _field(self, memory: Tensor, start: int, stage: Stage) -> Tensor:
        shape = 1 + self.components, stage.height, stage.stride
        sheets: Tensor = memory.narrow(1, start, shape[0] * shape[1] * shape[2]).unflatten(1, shape)
        return sheets[:, 1:, :, : stage.width] / ONE_PIXEL

    def _sheets(self, frames: int, count: int, stage: Stage) -> Tensor:
        words = count * stage.height * stage.stride
        block = torch.empty(frames, words + 2 * _MARGIN, dtype=torch.int32, device=self.device)
        return torch.unflatten(block[:, _MARGIN:-_MARGIN], 1, (count, stage.height, stage.stride))

    def _call(self, name: str, *arguments: object) -> None:
        function = self._library[name]
        function.restype = ctypes.c_char_p
        passed = (ctypes.c_void_p(a.data_ptr()) if isinstance(a, Tensor) else a for a in arguments)
        if message := function(*passed):
            raise RuntimeError(message.decode())
