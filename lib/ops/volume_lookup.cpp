#include "costvol/volume_lookup.h"

#include "kernels/ops/volume_lookup/volume_lookup.h"
#include "ops/call.h"

namespace costvol {
namespace {

// `out` has been checked.
ops::VolumeLookup checked_volume_lookup(const ops::Call& call, const ConstView& volume,
                                        const ConstView& position, const ConstView& out,
                                        const VolumeLookupOptions& options) {
  const Dims& shape = volume.shape();
  call.require_input({"position", position}, {shape[0], 1, shape[3], shape[4]},
                     real_dtype_for(volume.dtype()));
  const std::int64_t samples = 2 * options.radius + 1;
  const Dims& strides = out.strides();
  const ConstView by_levels(out.data(), out.dtype(),
                            {shape[0], options.levels, shape[1], samples, shape[3], shape[4]},
                            {strides[0], shape[1] * samples * strides[1], samples * strides[1],
                             strides[1], strides[2], strides[3]},
                            out.device());
  return {ops::DataRows(volume),
          ops::RealRows(position),
          ops::DataRows(by_levels),
          {static_cast<int>(shape[0]), static_cast<int>(shape[1]), 1, ops::size_of_maps(volume)},
          static_cast<int>(shape[2]),
          options.levels,
          options.radius};
}

}  // namespace

void VolumeLookupOptions::validate() const {
  require_between("volume_lookup: levels", levels, 1, ops::kMaxVolumeLevels);
  require_between("volume_lookup: radius", radius, 0, 1000);
}

Dims volume_lookup_shape(const Dims& volume_shape, const VolumeLookupOptions& options) {
  options.validate();
  ops::require_features("volume_lookup", "volume", volume_shape, "(N, C, D, H, W)", 1, 5);
  if (volume_shape[2] >> (options.levels - 1) == 0)
    fail("volume_lookup: levels is ", options.levels, ", and D is ", volume_shape[2],
         "; every level must have a cost");
  return {volume_shape[0], options.levels * volume_shape[1] * (2 * options.radius + 1),
          volume_shape[3], volume_shape[4]};
}

void volume_lookup(const Context& context, const ConstView& volume, const ConstView& position,
                   const View& out, const VolumeLookupOptions& options) {
  const ops::Call call("volume_lookup", context, {"volume", volume});
  call.require_output({"out", out}, volume_lookup_shape(volume.shape(), options),
                      {{"volume", volume}, {"position", position}});
  call.run_steps(checked_volume_lookup(call, volume, position, out, options));
}

void volume_lookup_backward(const Context& context, const ConstView& volume,
                            const ConstView& position, const ConstView& grad_out,
                            const View& grad_volume, const VolumeLookupOptions& options) {
  const ops::Call call("volume_lookup", context, {"volume", volume});
  call.require_input({"grad_out", grad_out}, volume_lookup_shape(volume.shape(), options));
  ops::VolumeLookup lookup = checked_volume_lookup(call, volume, position, grad_out, options);
  if (!grad_volume) return;
  call.require_output({"grad_volume", grad_volume}, volume.shape(),
                      {{"volume", volume}, {"position", position}, {"grad_out", grad_out}});
  lookup.volume = ops::DataRows(grad_volume);
  call.run_steps(ops::VolumeLookupGradient{lookup, options.accumulate});
}

}  // namespace costvol
