// The soft census loss of unsupervised flow, which a change of brightness hardly moves.
//
// operands.h has the rules that all operators share.
#pragma once

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/ssim.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// `a` and `b` are (N, 1 or 3, H, W), from 0 to 1. With g for 255 times an image's grey, which is
/// zero outside, each offset k of the patch around a pixel p has
///
///   t = (g(p + k) - g(p)) / sqrt(0.81 + (g(p + k) - g(p))^2),  e = (t_a - t_b)^2
///
/// and the loss is the mean of e / (0.1 + e). Results and `mask` are as for the photometric loss.
struct CensusLossOptions {
  SsimResult result = SsimResult::mean;
  int size = 7;  ///< Of the patch. It is odd.

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// The map is (N, 1, H, W).
Dims census_loss_shape(const Dims& a_shape, const CensusLossOptions& options = {});

void census_loss(const Context& context, const ConstView& a, const ConstView& b,
                 const ConstView& mask, const View& out, const CensusLossOptions& options = {});

void census_loss_backward(const Context& context, const ConstView& a, const ConstView& b,
                          const ConstView& mask, const ConstView& grad_out, const View& grad_a,
                          const View& grad_b, const CensusLossOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
