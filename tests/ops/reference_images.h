// SSIM, the photometric loss and the warp as plain loops over dense float64 arrays.
#pragma once

#include "costvol/ssim.h"
#include "costvol/warp.h"
#include "tests/ops/values.h"

namespace costvol::reference {

using test::Results;

/// SSIM subtracts nearly equal numbers, so its maps and gradients may err this many times as much.
inline constexpr double kSsimSlack = 100;

/// The result has the shape of `grad_out`.
Results ssim(const Array& a, const Array& b, const Array& grad_out, const SsimOptions& options);
/// `mask` may be absent.
Results photometric_loss(const Array& a, const Array& b, const Array& mask, const Array& grad_out,
                         const PhotometricOptions& options);
Results warp(const Array& image, const Array& field, const Array& grad_out, WarpBorder border);

}  // namespace costvol::reference
