#include "costvol/plane_sweep.h"

#include "kernels/ops/plane_sweep/plane_sweep.h"
#include "ops/call.h"

namespace costvol {
namespace {

ops::Sweep checked_sweep(const ops::Call& call, const ConstView& reference,
                         const ConstView& sources, const ConstView& projections,
                         const ConstView& depths, const PlaneSweepOptions& options) {
  const Dims& shape = reference.shape();
  const std::int64_t planes = plane_sweep_shape(shape, depths.shape(), options)[2];
  ops::require_features("plane_sweep", "sources", sources.shape(), "(N, V, C, H, W)", 1, 5);
  const std::int64_t views = sources.shape()[1];
  if (views * shape[1] > ops::kMaxAxisSize)
    fail("plane_sweep: the sources have more than 2^27 channels in all");
  call.require_input({"sources", sources}, {shape[0], views, shape[1], shape[2], shape[3]});
  const DType real = real_dtype_for(reference.dtype());
  call.require_input({"projections", projections}, {shape[0], views, 3, 4}, real);
  const Dims whole{shape[0], planes, shape[2], shape[3]};
  const bool has_flat_planes = depths.rank() == 2;
  call.require_input({"depths", depths}, has_flat_planes ? Dims{shape[0], planes} : whole, real);
  const Dims& strides = depths.strides();
  const ConstView spread(depths.data(), real, whole,
                         has_flat_planes ? Dims{strides[0], strides[1], 0, 0} : strides,
                         depths.device());
  return {reference.dtype(),
          ops::DataRows(reference),
          ops::DataRows(sources),
          ops::RealRows(projections),
          ops::RealRows(spread),
          {},
          static_cast<int>(shape[0]),
          static_cast<int>(views),
          static_cast<int>(shape[1]),
          static_cast<int>(planes),
          ops::size_of_maps(reference),
          options.reduce,
          options.groups,
          options.deterministic};
}

}  // namespace

void PlaneSweepOptions::validate() const {
  ops::require_choice("plane_sweep", "reduce", reduce, SweepReduction::subtract,
                      "variance, multiply or subtract");
  require_between("plane_sweep: groups", groups, 1, ops::kMaxAxisSize);
  if (reduce == SweepReduction::variance && groups != 1)
    fail("plane_sweep: groups is ", groups, "; the variance is of each channel, and takes none");
}

Dims plane_sweep_shape(const Dims& reference_shape, const Dims& depths_shape,
                       const PlaneSweepOptions& options) {
  options.validate();
  ops::require_features("plane_sweep", "reference", reference_shape, "(N, C, H, W)");
  ops::require_features("plane_sweep", "depths", depths_shape, "(N, D) or (N, D, H, W)", 1,
                        depths_shape.rank() == 2 ? 2 : 4);
  const std::int64_t channels = reference_shape[1];
  if (channels % options.groups != 0)
    fail("plane_sweep: groups is ", options.groups, "; it must divide the ", channels, " channels");
  return {reference_shape[0],
          options.reduce == SweepReduction::variance ? channels : options.groups, depths_shape[1],
          reference_shape[2], reference_shape[3]};
}

void plane_sweep(const Context& context, const ConstView& reference, const ConstView& sources,
                 const ConstView& projections, const ConstView& depths, const View& out,
                 const PlaneSweepOptions& options) {
  const ops::Call call("plane_sweep", context, {"reference", reference});
  ops::Sweep sweep = checked_sweep(call, reference, sources, projections, depths, options);
  call.require_output({"out", out}, plane_sweep_shape(reference.shape(), depths.shape(), options),
                      {{"reference", reference},
                       {"sources", sources},
                       {"projections", projections},
                       {"depths", depths}});
  sweep.out = ops::DataRows(out);
  call.run_job(sweep);
}

void plane_sweep_backward(const Context& context, const ConstView& reference,
                          const ConstView& sources, const ConstView& projections,
                          const ConstView& depths, const ConstView& grad_out,
                          const View& grad_reference, const View& grad_sources,
                          const PlaneSweepOptions& options) {
  const ops::Call call("plane_sweep", context, {"reference", reference});
  ops::Sweep sweep = checked_sweep(call, reference, sources, projections, depths, options);
  call.require_input({"grad_out", grad_out},
                     plane_sweep_shape(reference.shape(), depths.shape(), options));
  call.require_gradients({"grad_reference", grad_reference}, {"grad_sources", grad_sources},
                         {{"reference", reference},
                          {"sources", sources},
                          {"projections", projections},
                          {"depths", depths},
                          {"grad_out", grad_out}});
  sweep.out = ops::DataRows(grad_out);
  sweep.grad_reference = ops::DataRows(grad_reference);
  sweep.grad_sources = ops::DataRows(grad_sources);
  if (sweep.is_backward()) call.run_job(sweep);
}

}  // namespace costvol
