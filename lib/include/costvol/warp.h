// Warp: samples an image where a flow or a disparity points.
//
// operands.h has the rules that all operators share.
#pragma once

#include <array>

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// What lies beyond the image.
enum class WarpBorder {
  zero,
  edge,  ///< The nearest pixel of the image.
};
constexpr auto names_of(WarpBorder /*any*/) { return std::array{"zero", "edge"}; }

/// For an `image` of shape (N, C, H2, W2), whose pixel centres lie at whole numbers:
///
///   out[n, c, y, x] = bilinear(image[n, c], x + u, y + v)
///
/// `field` is a flow (N, 2, H, W) that holds (u, v), or a disparity (N, 1, H, W) that holds -u,
/// with v = 0. It is float32, or float64 for float64 data. NaN and huge values point outside; NaN
/// counts as lying before the first row or column.
struct WarpOptions {
  WarpBorder border = WarpBorder::zero;
  /// On a GPU, the image's gradient is summed in an order that changes between runs, and so do its
  /// last bits. This makes it repeat them, at some cost. All other results always do.
  bool deterministic = false;

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N, C, H, W).
Dims warp_shape(const Dims& image_shape, const Dims& field_shape);

/// `inside` may be `{}`. It is (N, 1, H, W) and has the image's type, so it serves as the mask of
/// a photometric loss: 1 where the sample lies within the image's outermost pixel centres, else 0.
void warp(const Context& context, const ConstView& image, const ConstView& field, const View& out,
          const View& inside = {}, const WarpOptions& options = {});

/// `grad_field` has the field's type.
void warp_backward(const Context& context, const ConstView& image, const ConstView& field,
                   const ConstView& grad_out, const View& grad_image, const View& grad_field,
                   const WarpOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
