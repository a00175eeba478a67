#include "costvol/concat_volume.h"

#include "kernels/ops/concat_volume/concat_volume.h"
#include "ops/call.h"

namespace costvol {
namespace {

ops::ConcatHalf half_of(const ConstView& features, const ConstView& volume, bool is_right,
                        const ConcatVolumeOptions& options) {
  const Dims& shape = features.shape();
  const std::int64_t first = is_right ? shape[1] : 0;
  return {ops::DataRows(features),
          ops::DataRows(volume.slice(1, first, first + shape[1])),
          {static_cast<int>(shape[0]), static_cast<int>(shape[1]), 1, ops::size_of_maps(features)},
          options.min_disparity,
          static_cast<int>(volume.shape()[2]),
          is_right,
          options.mask_left};
}

}  // namespace

void ConcatVolumeOptions::validate() const {
  require_between("concat_volume: min_disparity", min_disparity, -(1 << 24), 1 << 24);
  require_between("concat_volume: max_disparity", max_disparity, min_disparity, 1 << 24);
}

Dims concat_volume_shape(const Dims& left_shape, const ConcatVolumeOptions& options) {
  options.validate();
  ops::require_features("concat_volume", "left", left_shape, "(N, C, H, W)");
  return {left_shape[0], 2 * left_shape[1], options.max_disparity - options.min_disparity + 1,
          left_shape[2], left_shape[3]};
}

void concat_volume(const Context& context, const ConstView& left, const ConstView& right,
                   const View& out, const ConcatVolumeOptions& options) {
  const ops::Call call("concat_volume", context, {"left", left});
  const Dims shape = concat_volume_shape(left.shape(), options);
  call.require_input({"right", right}, left.shape());
  call.require_output({"out", out}, shape, {{"left", left}, {"right", right}});
  call.run_steps(ops::ConcatVolume{half_of(left, out, false, options)},
                 ops::ConcatVolume{half_of(right, out, true, options)});
}

void concat_volume_backward(const Context& context, const ConstView& left, const ConstView& right,
                            const ConstView& grad_out, const View& grad_left,
                            const View& grad_right, const ConcatVolumeOptions& options) {
  const ops::Call call("concat_volume", context, {"left", left});
  call.require_input({"grad_out", grad_out}, concat_volume_shape(left.shape(), options));
  call.require_input({"right", right}, left.shape());
  call.require_gradients({"grad_left", grad_left}, {"grad_right", grad_right},
                         {{"left", left}, {"right", right}, {"grad_out", grad_out}});
  if (grad_left) call.run_steps(ops::ConcatGradient{half_of(grad_left, grad_out, false, options)});
  if (grad_right) call.run_steps(ops::ConcatGradient{half_of(grad_right, grad_out, true, options)});
}

}  // namespace costvol
