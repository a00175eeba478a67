// Structural similarity, and the photometric loss that is built on it.
//
// operands.h has the rules that all operators share.
#pragma once

#include <array>
#include <optional>

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

enum class SsimWindow { gaussian, box };
constexpr auto names_of(SsimWindow /*any*/) { return std::array{"gaussian", "box"}; }

/// What a window sees beyond the image.
enum class SsimBorder {
  zero,
  reflect,  ///< A mirror image, without repeating the edge pixel.
  valid,    ///< Nothing: the map loses `size - 1` rows and columns.
};
constexpr auto names_of(SsimBorder /*any*/) { return std::array{"zero", "reflect", "valid"}; }

enum class SsimResult {
  map,
  image_means,  ///< Of shape (N). Means never store the map.
  mean,         ///< Of shape (1); 0 for an empty batch.
};
constexpr auto names_of(SsimResult /*any*/) { return std::array{"map", "image_means", "mean"}; }

/// For `a` and `b` of shape (N, C, H, W), and their moments under the window at each pixel:
///
///   ssim = (2 mean_a mean_b + c1) (2 covariance + c2) /
///          ((mean_a^2 + mean_b^2 + c1) (variance_a + variance_b + c2))
///
/// It is never above 1, and exactly 1 where the images are equal.
struct SsimOptions {
  static constexpr int kMaxSize = 11;

  SsimResult result = SsimResult::map;
  SsimBorder border = SsimBorder::zero;
  SsimWindow window = SsimWindow::gaussian;
  int size = kMaxSize;  ///< The window's side, which is odd.
  double sigma = 1.5;   ///< Of the Gaussian.
  double data_range = 1;
  std::optional<double> c1 = std::nullopt;  ///< By default (0.01 data_range)^2.
  std::optional<double> c2 = std::nullopt;  ///< By default (0.03 data_range)^2.

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// The map is (N, C, H, W), or smaller with the valid border.
Dims ssim_shape(const Dims& a_shape, const SsimOptions& options = {});

void ssim(const Context& context, const ConstView& a, const ConstView& b, const View& out,
          const SsimOptions& options = {});

/// It needs nothing from the forward call.
void ssim_backward(const Context& context, const ConstView& a, const ConstView& b,
                   const ConstView& grad_out, const View& grad_a, const View& grad_b,
                   const SsimOptions& options = {});

/// A mean and its gradients, in the time of `ssim_backward` alone. `grad_out` stands for every
/// element of that function's view; a large one keeps float16 gradients from vanishing.
void ssim_with_gradients(const Context& context, const ConstView& a, const ConstView& b,
                         const View& out, const View& grad_a, const View& grad_b,
                         const SsimOptions& options = {SsimResult::mean}, double grad_out = 1);

/// At each pixel, the mean over the channels of
///
///   ssim_weight (1 - ssim) / 2 + l1_weight |a - b|
///
/// A `mask` has the shape of that map and the type of the images. It weighs the pixels of a mean,
/// which is then sum(mask loss) / sum(mask), or 0 if the mask sums to 0. Pass `{}` for none. It
/// gets no gradient.
struct PhotometricOptions {
  SsimOptions ssim = {SsimResult::mean};  ///< Its `result` is that of the loss.
  double ssim_weight = 0.85;
  double l1_weight = 0.15;

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// The map is (N, 1, H, W), or smaller with the valid border.
Dims photometric_loss_shape(const Dims& a_shape, const PhotometricOptions& options = {});

void photometric_loss(const Context& context, const ConstView& a, const ConstView& b,
                      const ConstView& mask, const View& out,
                      const PhotometricOptions& options = {});

void photometric_loss_backward(const Context& context, const ConstView& a, const ConstView& b,
                               const ConstView& mask, const ConstView& grad_out, const View& grad_a,
                               const View& grad_b, const PhotometricOptions& options = {});

/// As `ssim_with_gradients`.
void photometric_loss_with_gradients(const Context& context, const ConstView& a, const ConstView& b,
                                     const ConstView& mask, const View& out, const View& grad_a,
                                     const View& grad_b, const PhotometricOptions& options = {},
                                     double grad_out = 1);

}  // namespace costvol
#pragma GCC visibility pop
