"""The differentiable operators, for PyTorch.

Each is registered with torch.library, so it works with autograd, autocast, torch.compile,
torch.export and CUDA graphs. Tensors are float16, bfloat16, float32 or float64, on the CPU or on
CUDA, with any strides. An option for each axis is one number, or (y, x).
"""

from costvol.torch._images import photometric_loss, ssim, warp
from costvol.torch._volumes import correlation, disparity_correlation, lookup, row_pairs
from costvol.torch._windows import window_mask, window_merge, window_partition

__all__ = [
    "correlation",
    "disparity_correlation",
    "lookup",
    "photometric_loss",
    "row_pairs",
    "ssim",
    "warp",
    "window_mask",
    "window_merge",
    "window_partition",
]
