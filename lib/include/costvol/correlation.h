// Local correlation: compares each pixel of `a` with a patch of displaced pixels of `b`.
//
//   const auto options = costvol::disparity_correlation(0, 47);
//   costvol::Array volume(left.dtype(), costvol::correlation_shape(left.shape(), options));
//   costvol::correlation(context, left, right, volume, options);
//
// operands.h has the rules that all operators share.
#pragma once

#include <optional>

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// For `a` and `b` of shape (N, C, H, W), which are zero outside the image:
///
///   out[n, p, q, y, x] = scale * sum over c, i < kernel.y, j < kernel.x of
///       compare(a[n, c, Y, X], b[n, c, Y + first.y + p step.y, X + first.x + q step.x])
///   Y = y stride.y - padding.y + i dilation.y, and X likewise
struct CorrelationOptions {
  Comparison comparison = Comparison::multiply;

  PerAxis patch = 9;  ///< How many displacements there are.
  /// The first of them. By default the patch is centred: -((patch - 1) / 2) step.
  std::optional<PerAxis> first = std::nullopt;
  PerAxis step = 1;  ///< From one to the next. It may be negative.

  PerAxis kernel = 1;
  PerAxis stride = 1;
  PerAxis padding = 0;  ///< A negative one crops.
  PerAxis dilation = 1;

  /// Splits the channels into this many equal runs, each with its own volume on an axis after N.
  std::optional<int> groups = std::nullopt;
  double scale = 1;
  /// Also divides by the number of terms: the kernel's area times the channels of a group.
  bool average = false;
  /// Gives the displacements one axis, (N, P Q, oH, oW), instead of two.
  bool flatten = false;

  /// `first`, or its default.
  PerAxis first_displacement() const;
  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// The arguments of PyTorch's spatial correlation sampler.
struct SamplerConvention {
  PerAxis kernel_size = 1;
  PerAxis patch_size = 1;
  PerAxis stride = 1;
  PerAxis padding = 0;
  PerAxis dilation = 1;
  PerAxis dilation_patch = 1;
};

/// The arguments of FlowNet's correlation layer, as in Caffe and MXNet.
struct FlowNetConvention {
  int kernel_size = 1;  ///< Odd.
  int max_displacement = 20;
  int stride1 = 1;
  int stride2 = 2;
  int pad_size = 20;
  Comparison comparison = Comparison::multiply;
};

/// Gives (N, P, Q, oH, oW) sums.
CorrelationOptions sampler_correlation(const SamplerConvention& sampler);
/// Gives (N, P Q, oH, oW) averages.
CorrelationOptions flownet_correlation(const FlowNetConvention& flownet);
/// Gives (N, D, H, W) sums, where index k compares x of `a` with x - (min + k) of `b`. Both ends
/// of the range are included.
CorrelationOptions disparity_correlation(int min_disparity, int max_disparity,
                                         Comparison comparison = Comparison::multiply);

/// The shape of the result, for inputs of `input_shape`.
Dims correlation_shape(const Dims& input_shape, const CorrelationOptions& options);

void correlation(const Context& context, const ConstView& a, const ConstView& b, const View& out,
                 const CorrelationOptions& options);

void correlation_backward(const Context& context, const ConstView& a, const ConstView& b,
                          const ConstView& grad_out, const View& grad_a, const View& grad_b,
                          const CorrelationOptions& options);

}  // namespace costvol
#pragma GCC visibility pop
