"""The operators under the names and conventions of the PyTorch extensions that they replace.

Change the import, and nothing else.
"""

import torch
from torch import Tensor, nn

from costvol.torch import (
    VolumeLookup,
    correlation,
    lookup,
    row_pairs,
    ssim,
    window_merge,
    window_partition,
)
from costvol.torch._arguments import PerAxis, per_axis

__all__ = [
    "AlternateCorrBlock",
    "CorrBlock",
    "CorrBlock1D",
    "Correlation",
    "SpatialCorrelationSampler",
    "TorchvisionCorrBlock",
    "WindowProcess",
    "WindowProcessReverse",
    "fused_ssim",
    "spatial_correlation_sample",
]


def _require_at_least(name: str, value: int, least: int) -> None:
    if value < least:
        raise ValueError(f"correlation: {name} is {value}; it must be at least {least}")


def spatial_correlation_sample(
    input1: Tensor,
    input2: Tensor,
    kernel_size: PerAxis = 1,
    patch_size: PerAxis = 1,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    dilation_patch: PerAxis = 1,
) -> Tensor:
    """As in spatial-correlation-sampler: sums of products, (N, patch h, patch w, oH, oW).

    For an even patch with a dilation, this follows that package's CPU code and its gradients. Its
    CUDA forward pass starts at -(dilation_patch (patch_size - 1) // 2) instead; for that, pass this
    as `first` to costvol.torch.correlation.
    """
    step = per_axis("correlation: dilation_patch", dilation_patch)
    _require_at_least("dilation_patch", min(step), 1)
    return correlation(
        input1,
        input2,
        patch=patch_size,
        step=step,
        kernel=kernel_size,
        stride=stride,
        padding=padding,
        dilation=dilation,
    )


class SpatialCorrelationSampler(nn.Module):
    """`spatial_correlation_sample` as a module."""

    def __init__(
        self,
        kernel_size: PerAxis = 1,
        patch_size: PerAxis = 1,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        dilation_patch: PerAxis = 1,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.patch_size = patch_size
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.dilation_patch = dilation_patch

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return spatial_correlation_sample(
            input1,
            input2,
            self.kernel_size,
            self.patch_size,
            self.stride,
            self.padding,
            self.dilation,
            self.dilation_patch,
        )


class Correlation(nn.Module):
    """FlowNet's layer, as MXNet has it: averages, (N, displacements, oH, oW).

    With `corr_multiply` 0 it averages absolute differences. flownet2-pytorch's layer agrees for a
    kernel of 1 with multiplication.
    """

    def __init__(
        self,
        pad_size: int = 0,
        kernel_size: int = 1,
        max_displacement: int = 0,
        stride1: int = 1,
        stride2: int = 2,
        corr_multiply: int = 1,
    ) -> None:
        super().__init__()
        _require_at_least("pad_size", pad_size, 0)
        _require_at_least("kernel_size", kernel_size, 1)
        _require_at_least("max_displacement", max_displacement, 0)
        _require_at_least("stride1", stride1, 1)
        _require_at_least("stride2", stride2, 1)
        if kernel_size % 2 == 0:
            raise ValueError(f"correlation: kernel_size is {kernel_size}; it must be odd")
        self.pad_size = pad_size
        self.kernel_size = kernel_size
        self.max_displacement = max_displacement
        self.stride1 = stride1
        self.stride2 = stride2
        self.corr_multiply = corr_multiply

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return correlation(
            input1,
            input2,
            patch=2 * (self.max_displacement // self.stride2) + 1,
            step=self.stride2,
            kernel=self.kernel_size,
            stride=self.stride1,
            padding=self.pad_size - self.max_displacement,
            comparison="multiply" if self.corr_multiply else "subtract",
            average=True,
            flatten=True,
        )


def fused_ssim(img1: Tensor, img2: Tensor, padding: str = "same", train: bool = True) -> Tensor:
    """As in fused-ssim: the mean SSIM of (N, C, H, W) images that run from 0 to 1.

    Both images get gradients. `train` has no effect, as the forward pass stores nothing.
    """
    if padding not in ("same", "valid"):
        raise ValueError(f"fused_ssim: padding is {padding!r}; it must be 'same' or 'valid'")
    return ssim(img1, img2, result="mean", border="zero" if padding == "same" else "valid")


class WindowProcess:
    """Swin's fused roll and partition. As there, pass it the negative of the block's shift."""

    @staticmethod
    def apply(
        x: Tensor, B: int, H: int, W: int, C: int, shift_size: int, window_size: int
    ) -> Tensor:
        # A needless reshape shows in a small call's time.
        features = x if x.shape == (B, H, W, C) else x.reshape(B, H, W, C)
        return window_partition(features, window_size, -shift_size)


class WindowProcessReverse:
    """Swin's fused merge and roll. As there, pass it the block's shift."""

    @staticmethod
    def apply(
        x: Tensor, B: int, H: int, W: int, C: int, shift_size: int, window_size: int
    ) -> Tensor:
        windows = x.reshape(-1, window_size, window_size, C)
        return window_merge(windows, H, W, window_size, shift_size).view(B, H, W, C)


def _widened(samples: Tensor) -> Tensor:
    return samples if samples.dtype == torch.float64 else samples.float()


class CorrBlock:
    """RAFT's block. It keeps the features instead of their all-pairs volume.

    Call it with coords (N, 2, H, W). 16-bit results become float32.
    """

    _along_rows = False

    def __init__(self, fmap1: Tensor, fmap2: Tensor, num_levels: int = 4, radius: int = 4) -> None:
        self.fmap1 = fmap1
        self.fmap2 = fmap2
        self.num_levels = num_levels
        self.radius = radius

    def __call__(self, coords: Tensor) -> Tensor:
        samples = lookup(
            self.fmap1,
            self.fmap2,
            coords,
            radius=self.radius,
            levels=self.num_levels,
            along_rows=self._along_rows,
        )
        return _widened(samples)


class AlternateCorrBlock(CorrBlock):
    """RAFT's block for little memory, which gives what CorrBlock gives."""


class CorrBlock1D(CorrBlock):
    """RAFT-Stereo's block. It reads the x of its coords alone.

    A row's products are few, so like the original it computes them once.
    """

    _along_rows = True

    def __init__(self, fmap1: Tensor, fmap2: Tensor, num_levels: int = 4, radius: int = 4) -> None:
        super().__init__(fmap1, fmap2, num_levels, radius)
        rows = fmap1.permute(0, 2, 3, 1), fmap2.permute(0, 2, 3, 1)
        volume = row_pairs(*rows, scale=int(fmap1.shape[1]) ** -0.5).permute(0, 3, 1, 2)
        self._lookup = VolumeLookup(volume[:, None], levels=num_levels, radius=radius)

    def __call__(self, coords: Tensor) -> Tensor:
        if coords.requires_grad:
            return super().__call__(coords)
        return _widened(self._lookup(coords[:, :1]))


class TorchvisionCorrBlock(nn.Module):
    """The `corr_block` of torchvision's RAFT: `model.corr_block = TorchvisionCorrBlock()`."""

    def __init__(self, *, num_levels: int = 4, radius: int = 4) -> None:
        super().__init__()
        self.num_levels = num_levels
        self.radius = radius
        self.out_channels = num_levels * (2 * radius + 1) ** 2
        self._features: tuple[Tensor, Tensor] | None = None

    def build_pyramid(self, fmap1: Tensor, fmap2: Tensor) -> None:
        """Keeps the features. There is no volume to build."""
        self._features = fmap1, fmap2

    def index_pyramid(self, centroids_coords: Tensor) -> Tensor:
        """(N, out_channels, H, W)."""
        if self._features is None:
            raise RuntimeError("index_pyramid: call build_pyramid first")
        samples = lookup(
            *self._features, centroids_coords, radius=self.radius, levels=self.num_levels
        )
        return samples.to(torch.promote_types(samples.dtype, centroids_coords.dtype))

    def __getstate__(self) -> dict[str, object]:
        # The last batch's features are no part of a model, and deepcopy refuses them in training.
        state = super().__getstate__()  # type: ignore[no-untyped-call]
        return {**state, "_features": None}
