"""The differentiable operators, for PyTorch.

Each is registered with torch.library, so it works with autograd, autocast, torch.compile,
torch.export, torch.func.grad, ONNX and CUDA graphs. Tensors are float16, bfloat16, float32 or
float64, on the CPU or on CUDA, with any strides.
An option for each axis is one number, or (y, x).
"""

from costvol.torch._estimates import convex_upsample, soft_argmin
from costvol.torch._images import census_loss, photometric_loss, ssim, warp
from costvol.torch._registry import decompositions
from costvol.torch._stacked_volumes import concat_volume, plane_sweep
from costvol.torch._volume_lookup import VolumeLookup, volume_lookup
from costvol.torch._volumes import correlation, disparity_correlation, lookup, row_pairs
from costvol.torch._windows import window_mask, window_merge, window_partition

__all__ = [
    "VolumeLookup",
    "census_loss",
    "concat_volume",
    "convex_upsample",
    "correlation",
    "decompositions",
    "disparity_correlation",
    "lookup",
    "photometric_loss",
    "plane_sweep",
    "row_pairs",
    "soft_argmin",
    "ssim",
    "volume_lookup",
    "warp",
    "window_mask",
    "window_merge",
    "window_partition",
]
