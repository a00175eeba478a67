#include "costvol/lookup.h"

#include <cmath>

#include "kernels/ops/lookup/lookup.h"
#include "ops/call.h"

namespace costvol {
namespace {

constexpr int kMaxRadius = 1000;

// Checks all inputs. The caller checks `samples`, which is an output forward.
ops::LookupArgs checked_args(const ops::Call& call, const ConstView& a, const ConstView& b,
                             const ConstView& coords, const LookupOptions& options) {
  call.require_input({"b", b}, b.shape());
  ops::require_features("lookup", "b", b.shape(), "(N, C, H2, W2)");
  const Dims& shape = a.shape();
  if (b.shape()[0] != shape[0] || b.shape()[1] != shape[1] ||
      (options.along_rows && b.shape()[2] != shape[2])) {
    fail("lookup: a has shape ", to_string(shape), " and b has shape ", to_string(b.shape()),
         "; only their ", options.along_rows ? "widths" : "heights and widths", " may differ");
  }
  const bool has_only_x = options.along_rows && coords.rank() == 4 && coords.shape()[1] == 1;
  call.require_input({"coords", coords}, {shape[0], has_only_x ? 1 : 2, shape[2], shape[3]},
                     real_dtype_for(a.dtype()));

  const ops::LookupArgs args{
      .a = as_slice(a),
      .b = as_slice(b),
      .coords = as_slice(coords),
      .samples = {},
      .radius = {options.radius.x, options.along_rows ? 0 : options.radius.y},
      .levels = options.levels,
      .along_rows = options.along_rows,
      .scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(shape[1])))};
  for (int level = 0; level < options.levels; ++level) {
    if (args.keys(level).area() == 0) {
      fail("lookup: levels is ", options.levels, "; it must be at most ", level,
           ", as b has shape ", to_string(b.shape()));
    }
  }
  if (std::max(args.queries().area(), args.keys(0).area()) > ops::kMaxAxisSize) {
    fail("lookup: a has shape ", to_string(shape), " and b has shape ", to_string(b.shape()),
         "; an image must have at most ", ops::kMaxAxisSize, " pixels");
  }
  return args;
}

}  // namespace

void LookupOptions::validate() const {
  require_between("lookup: radius.x", radius.x, 0, kMaxRadius);
  require_between("lookup: radius.y", radius.y, 0, kMaxRadius);
  require_between("lookup: levels", levels, 1, ops::kMaxLookupLevels);
  ops::require_finite_scale("lookup", scale.value_or(1));
}

Dims lookup_shape(const Dims& a_shape, const LookupOptions& options) {
  options.validate();
  ops::require_features("lookup", "a", a_shape, "(N, C, H, W)");
  const int rows = options.along_rows ? 1 : 2 * options.radius.y + 1;
  return {a_shape[0], options.levels * (2 * options.radius.x + 1) * rows, a_shape[2], a_shape[3]};
}

void lookup(const Context& context, const ConstView& a, const ConstView& b, const ConstView& coords,
            const View& out, const LookupOptions& options) {
  const ops::Call call("lookup", context, a);
  const Dims shape = lookup_shape(a.shape(), options);
  ops::LookupArgs args = checked_args(call, a, b, coords, options);
  call.require_output({"out", out}, shape, {{"a", a}, {"b", b}, {"coords", coords}});
  if (args.batches() == 0) return;

  args.samples = as_slice(out);
  call.on_backend([&](const auto& backend) {
    call.with_scratch(ops::lookup_scratch_bytes(backend, args),
                      [&](Scratch scratch) { ops::lookup(backend, args, scratch); });
  });
}

void lookup_backward(const Context& context, const ConstView& a, const ConstView& b,
                     const ConstView& coords, const ConstView& grad_out, const View& grad_a,
                     const View& grad_b, const LookupOptions& options) {
  const ops::Call call("lookup", context, a);
  call.require_input({"grad_out", grad_out}, lookup_shape(a.shape(), options));
  ops::LookupBackwardArgs args{checked_args(call, a, b, coords, options), {}, {}};
  call.require_gradients(grad_a, grad_b,
                         {{"a", a}, {"b", b}, {"coords", coords}, {"grad_out", grad_out}});
  if (args.forward.batches() == 0 || (!grad_a && !grad_b)) return;

  args.forward.samples = as_slice(grad_out);
  if (grad_a) args.grad_a = as_slice(grad_a);
  if (grad_b) args.grad_b = as_slice(grad_b);
  call.on_backend([&](const auto& backend) {
    call.with_scratch(ops::lookup_backward_scratch_bytes(backend, args),
                      [&](Scratch scratch) { ops::lookup_backward(backend, args, scratch); });
  });
}

}  // namespace costvol
