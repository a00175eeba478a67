"""A pool of generated frames, which is renewed while the network learns."""

import random

import torch
import torch.nn.functional as F
from torch import Tensor

from training.bench import Bench
from training.camera import photograph

# How much a pixel counts if the second view sees it, if it is hidden or outside, and if it is sky.
_SIGHT_WEIGHTS = {"stereo": (1, 0.4, 0.15, 0.2), "flow": (1, 0.7, 0.5, 0.2)}
_LONGEST_DISPLACEMENT = {"stereo": 127, "flow": 400}
_FRAMES_AT_ONCE = 16
_POSTER_SHARE = 0.04


class ScenePool:
    def __init__(self, bench: Bench, size: int, seed: int):
        self._bench, self._first_seed, self._made = bench, seed << 32, 0
        self._dice = random.Random(seed)
        self._weights = torch.tensor(_SIGHT_WEIGHTS[bench.task], device=bench.device)
        self.clues = torch.empty(size, bench.clue_words, dtype=torch.int32, device=bench.device)
        shape = size, bench.components + 1, bench.height, bench.width
        self.truth = torch.empty(shape, device=bench.device)
        while self._made < size:
            self._renew()

    def keep_fresh(self, renewals: int) -> None:
        """Sees to it that this many frames have been replaced in all."""
        while self._made + _FRAMES_AT_ONCE <= len(self.clues) + renewals:
            self._renew()

    def _renew(self) -> None:
        count = min(_FRAMES_AT_ONCE, len(self.clues))
        rendered = [self._bench.render(self._first_seed + self._made + i) for i in range(count)]
        radiance, truth = (torch.stack(part) for part in zip(*rendered, strict=True))
        for images, target in zip(photograph(radiance), self._targets(truth), strict=True):
            if self._dice.random() < _POSTER_SHARE:
                self._make_poster(images, target)
            slot = self._made % len(self.clues)
            self.clues[slot], self.truth[slot] = self._bench.find_clues(images), target
            self._made += 1

    def _make_poster(self, images: Tensor, target: Tensor) -> None:
        """One picture twice, whole pixels apart: a repeated frame, or a user's first experiment."""
        dice, is_flow = self._dice, self._bench.task == "flow"
        reach = dice.choice((0, 6, 40))
        u, v = dice.randint(-reach, reach * is_flow), dice.randint(-reach, reach) * is_flow
        if dice.random() < 0.5:
            grain = dice.choice((1, 1.5, 2, 3, 5))
            height, width = images.shape[1:3]
            shape = 1, dice.choice((1, 3)), int(height / grain), int(width / grain)
            speckles = torch.rand(shape, device=images.device) * dice.uniform(60, 255)
            images[0] = F.interpolate(speckles, (height, width), mode="bilinear")[0].permute(
                1, 2, 0
            )
        images[1] = images[0].roll((v, u), (0, 1))
        if dice.random() < 0.3:
            # These show no motion, so whatever the network is sure of will be wrong.
            if dice.random() < 0.5:
                images[0] = dice.choice((0, 255, dice.randrange(256)))
            images[1] = images[0].flip(0, 1) if dice.random() < 0.7 else dice.choice((0, 128, 255))
            u, v = -dice.randint(2, 20), dice.randint(-20, 20)
        target[-2], target[0], target[-1] = v, u, 1

    def _targets(self, truth: Tensor) -> Tensor:
        displacement = truth[..., : self._bench.components]
        counts = displacement.abs().amax(-1, True) <= _LONGEST_DISPLACEMENT[self._bench.task]
        targets = torch.cat([displacement, self._weights[truth[..., 2:].long()]], -1)
        return torch.where(counts, targets, 0).permute(0, 3, 1, 2)
