"""The operators of a photometric loss: SSIM, the loss itself, the census loss, and warp."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor

from costvol import _core
from costvol.torch._arguments import as_positions, integer, require_tensors
from costvol.torch._gradients import differentiable
from costvol.torch._launch import launch
from costvol.torch._plain import images as plain
from costvol.torch._registry import Operator, Options

Result = Literal["map", "image_means", "mean"]
Border = Literal["zero", "reflect", "valid"]
Window = Literal["gaussian", "box"]

_IMAGES = "Tensor a, Tensor b"
_SSIM_OPTIONS = (
    "str result, str border, str window, int size, float sigma, float data_range, float? c1, "
    "float? c2"
)


def _new_result(a: Tensor, shape: Sequence[int], options: Options) -> tuple[Tensor, Tensor]:
    """The result, and the same as the core takes it: there a mean has one axis."""
    if options[0] == "mean":
        mean = a.new_empty(())
        return mean, mean.unsqueeze(0)
    out = a.new_empty(shape)
    return out, out


def _fake_result(a: Tensor, channels: int, options: Options) -> Tensor:
    result, border, _, size = options[:4]
    if result != "map":
        return a.new_empty(() if result == "mean" else a.shape[:1])
    lost = size - 1 if border == "valid" else 0
    return a.new_empty((a.shape[0], channels, a.shape[2] - lost, a.shape[3] - lost))


def _batched(operator: Operator, tensors: tuple[Any, ...], options: Options) -> Tensor:
    """Also takes one image, as Gaussian splatting passes it."""
    is_lone = tensors[0].ndim == tensors[1].ndim == 3
    if is_lone:
        tensors = tuple(None if each is None else each[None] for each in tensors)
    out: Tensor = operator(*tensors, *options)
    return out[0] if is_lone and options[0] != "mean" else out


def _checked_mask(owner: str, a: Tensor, b: Tensor, mask: Tensor | None) -> Tensor | None:
    require_tensors(owner, a=a, b=b)
    if mask is None:
        return None
    require_tensors(owner, mask=mask)
    # Under autocast the images may differ in type, and all will become the wider one.
    return mask if mask.dtype == a.dtype else mask.to(torch.promote_types(a.dtype, b.dtype))


def _run_ssim(a: Tensor, b: Tensor, *options: Any) -> Tensor:
    out, written = _new_result(a, _core.ssim_shape(a.shape, options), options)
    launch(_core.ssim, (a, b, written), options)
    return out


_ssim = differentiable(
    "ssim",
    _IMAGES,
    _SSIM_OPTIONS,
    _run_ssim,
    lambda a, b, *options: _fake_result(a, a.shape[1], options),
    plain.ssim,
)
_ssim.define_autocast()


def ssim(
    a: Tensor,
    b: Tensor,
    *,
    result: Result = "map",
    border: Border = "zero",
    window: Window = "gaussian",
    size: int = 11,
    sigma: float = 1.5,
    data_range: float = 1.0,
    c1: float | None = None,
    c2: float | None = None,
) -> Tensor:
    """The structural similarity of two (N, C, H, W) or (C, H, W) images.

    Under autocast it runs in float32.

    Args:
        result: The "map" (N, C, H, W), the "image_means" (N), or the "mean". Means never store the
            map.
        border: What a window sees beyond the image. With "valid" the map loses size - 1 rows and
            columns, and the mean is the textbook's.
        window, size, sigma: The size is odd, and at most 11.
        c1, c2: By default (0.01 data_range)^2 and (0.03 data_range)^2.
    """
    require_tensors("ssim", a=a, b=b)
    size = integer("ssim: size", size)
    return _batched(_ssim, (a, b), (result, border, window, size, sigma, data_range, c1, c2))


def _run_loss(a: Tensor, b: Tensor, mask: Tensor | None, *options: Any) -> Tensor:
    out, written = _new_result(a, _core.photometric_loss_shape(a.shape, options), options)
    launch(_core.photometric_loss, (a, b, mask, written), options)
    return out


_loss = differentiable(
    "photometric_loss",
    f"{_IMAGES}, Tensor? mask",
    f"{_SSIM_OPTIONS}, float ssim_weight, float l1_weight",
    _run_loss,
    lambda a, b, mask, *options: _fake_result(a, 1, options),
    plain.photometric_loss,
)
_loss.define_autocast()


def photometric_loss(
    a: Tensor,
    b: Tensor,
    mask: Tensor | None = None,
    *,
    ssim_weight: float = 0.85,
    l1_weight: float = 0.15,
    result: Result = "mean",
    border: Border = "zero",
    window: Window = "gaussian",
    size: int = 11,
    sigma: float = 1.5,
    data_range: float = 1.0,
    c1: float | None = None,
    c2: float | None = None,
) -> Tensor:
    """ssim_weight (1 - ssim) / 2 + l1_weight |a - b|, averaged over the channels.

    The other options are those of `ssim`, and the map is (N, 1, H, W).

    Args:
        mask: Of the map's shape and any type. It weighs the pixels of a mean, which is 0 if the
            mask sums to 0. It gets no gradient, and must not require one.
    """
    mask = _checked_mask("photometric_loss", a, b, mask)
    size = integer("photometric_loss: size", size)
    options = result, border, window, size, sigma, data_range, c1, c2, ssim_weight, l1_weight
    return _batched(_loss, (a, b, mask), options)


def _run_census(a: Tensor, b: Tensor, mask: Tensor | None, *options: Any) -> Tensor:
    out, written = _new_result(a, _core.census_loss_shape(a.shape, options), options)
    launch(_core.census_loss, (a, b, mask, written), options)
    return out


_census = differentiable(
    "census_loss",
    f"{_IMAGES}, Tensor? mask",
    "str result, int size",
    _run_census,
    lambda a, b, mask, result, size: _fake_result(a, 1, (result, "zero", "box", size)),
    plain.census_loss,
)
_census.define_autocast()


def census_loss(
    a: Tensor, b: Tensor, mask: Tensor | None = None, *, size: int = 7, result: Result = "mean"
) -> Tensor:
    """The soft census distance of two (N, 1 or 3, H, W) images that run from 0 to 1.

    `size` is that of the patch, and odd. `mask` and `result` are as for `photometric_loss`.
    """
    mask = _checked_mask("census_loss", a, b, mask)
    return _batched(_census, (a, b, mask), (result, integer("census_loss: size", size)))


def _fake_warp(image: Tensor, field: Tensor, border: str) -> tuple[Tensor, Tensor]:
    count, channels = image.shape[:2]
    size = field.shape[2:]
    return image.new_empty((count, channels, *size)), image.new_empty((count, 1, *size))


def _run_warp(image: Tensor, field: Tensor, border: str) -> tuple[Tensor, Tensor]:
    count, channels, height, width = _core.warp_shape(image.shape, field.shape)
    out = image.new_empty((count, channels, height, width))
    inside = image.new_empty((count, 1, height, width))
    launch(_core.warp, (image, field, out, inside), (border, False))
    return out, inside


_warp = differentiable(
    "warp",
    "Tensor image, Tensor field",
    "str border",
    _run_warp,
    _fake_warp,
    plain.warp,
    positions=1,
    results="(Tensor, Tensor)",
    backward_options=lambda options: (*options, torch.are_deterministic_algorithms_enabled()),
)


def warp(
    image: Tensor, field: Tensor, *, border: Literal["zero", "edge"] = "zero"
) -> tuple[Tensor, Tensor]:
    """Samples `image` (N, C, H2, W2) bilinearly, where a flow or a disparity points.

    On a GPU, the last bits of the image's gradient vary between runs, unless
    torch.use_deterministic_algorithms is on. Autocast leaves the types as they are.

    Args:
        field: A flow (N, 2, H, W) that holds (u, v) in pixels, or a disparity (N, 1, H, W) that
            holds -u. A 16-bit one is widened.
        border: What lies beyond the image: zeros, or its nearest pixel.

    Returns:
        The warped image (N, C, H, W), and a mask (N, 1, H, W) with 1 where the sample lay inside.
    """
    require_tensors("warp", image=image, field=field)
    results: tuple[Tensor, Tensor] = _warp(image, as_positions(field, image), border)
    return results
