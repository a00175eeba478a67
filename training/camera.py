"""Turns rendered light into what two real cameras would give, each a little different."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor


class _Dice:
    """Draws a number for each pair, or with `views=2` for each view, shaped to broadcast."""

    def __init__(self, like: Tensor):
        self._count, self._device = len(like), like.device

    def between(self, low: float, high: float, views: int = 1, channels: int = 1) -> Tensor:
        shape = self._count, views, channels, 1, 1
        return low + (high - low) * torch.rand(shape, device=self._device)

    def scale(self, low: float, high: float, views: int = 1, channels: int = 1) -> Tensor:
        return self.between(math.log(low), math.log(high), views, channels).exp()

    def chance(self, share: float, views: int = 1) -> Tensor:
        return self.between(0, 1, views) < share


def _blurred(images: Tensor, sigma: Tensor) -> Tensor:
    reach = 4
    taps = torch.arange(-reach, reach + 1, device=images.device)
    kernels = (-0.5 * (taps / sigma.expand(*images.shape[:3], 1, 1).reshape(-1, 1)) ** 2).softmax(1)
    flat = F.pad(images.flatten(0, 2)[None], [reach] * 4, mode="replicate")
    flat = F.conv2d(flat, kernels[:, None, None, :], groups=len(kernels))
    return F.conv2d(flat, kernels[:, None, :, None], groups=len(kernels)).view(images.shape)


def _uneven(images: Tensor) -> Tensor:
    """A smooth field about 0 for each view."""
    coarse = torch.randn(2 * len(images), 1, 3, 4, device=images.device)
    field = F.interpolate(coarse, images.shape[-2:], mode="bicubic", align_corners=True)
    return torch.unflatten(field, 0, (-1, 2))


def _flare(light: Tensor, dice: _Dice) -> Tensor:
    """What a bright source scatters in each lens: a glow with rays, and a ghost."""
    height, width = light.shape[-2:]
    y, x = (torch.arange(side, device=light.device) for side in (height, width))
    x = x - width * dice.between(-0.1, 1.1) - dice.between(-25, 25, 2)
    y = y[:, None] - height * dice.between(-0.3, 0.8) - dice.between(-1.5, 1.5, 2)
    angle = torch.atan2(y, x)
    rays = sum((angle * dice.scale(15, 250) + dice.between(0, 7)).sin() for _ in range(5))
    glow = dice.scale(0.05, 2) / (1 + (x * x + y * y) / dice.scale(30, 200) ** 2)
    slant = x + y * dice.between(-1.5, 1.5) - dice.between(-150, 150)
    oval = (slant / dice.scale(10, 80)) ** 2 + (y / dice.scale(30, 250)) ** 2
    ghost = (dice.scale(2, 20) * (1 - oval)).sigmoid() * dice.scale(0.02, 1) * dice.chance(0.5)
    return glow * (dice.between(0, 0.25) * rays).exp() + ghost


def _fringed(images: Tensor, strength: Tensor) -> Tensor:
    """Demosaicing gives fine detail a colour that alternates from pixel to pixel."""
    grey = images.mean(2, keepdim=True)
    detail = 2 * grey - grey.roll(1, -1) - grey.roll(1, -2)
    y, x = (torch.arange(side, device=images.device) % 2 * 2 - 1 for side in images.shape[-2:])
    tint = torch.stack([x + y[:, None], 0 * x * y[:, None], -x - y[:, None]])
    return images + strength * detail * tint


def _compressed(images: Tensor, step: Tensor) -> Tensor:
    """Rounds the cosine transform of each 8x8 block, as JPEG does."""
    k = torch.arange(8.0, device=images.device)
    basis = F.normalize(torch.cos(math.pi / 8 * k[:, None] * (k + 0.5)), dim=1)
    grey = images.mean(2, keepdim=True)
    blocks: Tensor = grey.unflatten(-1, (-1, 8)).unflatten(-3, (-1, 8)).transpose(-2, -3)
    steps = step[..., None, None] * (1 + (k + k[:, None]) / 2)
    blocks = basis.T @ ((basis @ blocks @ basis.T / steps).round() * steps) @ basis
    return images - grey + blocks.transpose(-2, -3).reshape(grey.shape)


def photograph(radiance: Tensor) -> Tensor:
    """From float to uint8 (N, 2, H, W, 3). Both sides are multiples of 8."""
    light = radiance.permute(0, 1, 4, 2, 3).nan_to_num().clamp_min(0).contiguous()
    dice = _Dice(light)

    typical = light.sqrt().mean((1, 2, 3, 4), keepdim=True).square().clamp_min(1e-6)
    is_night = dice.chance(0.04)
    exposure = torch.where(dice.chance(0.13), dice.scale(0.5, 1.9), dice.scale(0.06, 0.5))
    light = light / typical * torch.where(is_night, dice.scale(0.004, 0.05), exposure)
    light = light + _flare(light, dice) * dice.chance(0.06)
    mismatch = torch.where(dice.chance(0.15), dice.between(0, 0.5), dice.between(0, 0.08))
    gains = dice.between(-1, 1, 2) + dice.between(-0.3, 0.3, 2, 3) + 0.3 * _uneven(light)
    light = light * (mismatch * gains).exp() * dice.scale(0.85, 1.15, channels=3)
    # A camera that has failed sees only its own noise.
    light = torch.where(dice.chance(0.006, 2), dice.scale(0.001, 1.5), light)

    softness = torch.where(dice.chance(0.1), dice.between(0.7, 1.7), dice.between(0.3, 0.7))
    light = _blurred(light, softness * dice.scale(0.85, 1.18, 2))
    gamma = torch.where(dice.chance(0.3), dice.between(0.7, 1), dice.between(0.42, 0.6))
    images = 255 * light.clamp(1e-6, 1.5) ** gamma
    images = _fringed(images, dice.chance(0.4) * dice.between(0, 0.15))

    is_grey = dice.chance(0.35)
    level = torch.where(is_night, dice.between(0.8, 3), dice.scale(0.2, 2.8))
    level = level * dice.chance(0.93)
    noise = torch.randn_like(images) * 0.8 + torch.randn_like(images[:, :, :1]) * 0.8
    noise = 1.3 * _blurred(noise, dice.between(0.2, 0.6))
    images = (images + level * noise * (0.5 + images.clamp_min(0) / 200).sqrt()).clamp(0, 255)
    images = torch.where(is_grey, images.mean(2, keepdim=True), images)

    sharpening = dice.chance(0.35) * dice.between(0, 1.2)
    images = images + sharpening * (images - _blurred(images, dice.between(0.7, 1.5)))
    images = torch.where(dice.chance(0.15), _compressed(images, dice.scale(1, 8)), images)
    return images.round().clamp(0, 255).byte().permute(0, 1, 3, 4, 2).contiguous()
