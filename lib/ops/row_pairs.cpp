#include "costvol/row_pairs.h"

#include "kernels/ops/row_pairs/product.h"
#include "ops/call.h"

namespace costvol {
namespace {

void run(const ops::Call& call, const ops::ProductArgs& args) {
  if (args.matrices() == 0) return;
  call.on_backend([&](const auto& backend) {
    call.with_scratch(ops::product_scratch_bytes(backend, args),
                      [&](Scratch scratch) { ops::product(backend, args, scratch); });
  });
}

}  // namespace

void RowPairsOptions::validate() const {
  ops::require_comparison("row_pairs", comparison);
  ops::require_finite_scale("row_pairs", scale);
}

Dims row_pairs_shape(const Dims& a_shape, const Dims& b_shape) {
  ops::require_features("row_pairs", "a", a_shape, "(N, H, W1, C)", 2);
  ops::require_features("row_pairs", "b", b_shape, "(N, H, W2, C)", 2);
  if (a_shape[0] != b_shape[0] || a_shape[1] != b_shape[1] || a_shape[3] != b_shape[3]) {
    fail("row_pairs: a has shape ", to_string(a_shape), " and b has shape ", to_string(b_shape),
         "; only their widths may differ");
  }
  return {a_shape[0], a_shape[1], a_shape[2], b_shape[2]};
}

void row_pairs(const Context& context, const ConstView& a, const ConstView& b, const View& out,
               const RowPairsOptions& options) {
  options.validate();
  const ops::Call call("row_pairs", context, a);
  call.require_input({"b", b}, b.shape());
  call.require_output({"out", out}, row_pairs_shape(a.shape(), b.shape()), {{"a", a}, {"b", b}});
  const Term term = options.comparison == Comparison::multiply ? Term::product : Term::distance;
  run(call, {term,
             options.scale,
             as_slice(a),
             as_slice(b),
             {},
             as_slice(out),
             static_cast<int>(a.shape()[3])});
}

void row_pairs_backward(const Context& context, const ConstView& a, const ConstView& b,
                        const ConstView& grad_out, const View& grad_a, const View& grad_b,
                        const RowPairsOptions& options) {
  options.validate();
  const ops::Call call("row_pairs", context, a);
  call.require_input({"b", b}, b.shape());
  call.require_input({"grad_out", grad_out}, row_pairs_shape(a.shape(), b.shape()));
  call.require_gradients(grad_a, grad_b, {{"a", a}, {"b", b}, {"grad_out", grad_out}});

  const Term term = options.comparison == Comparison::multiply ? Term::product : Term::signed_left;
  const auto gradient = [&](const Slice& weights, const ConstView& own, const ConstView& other,
                            const View& target) {
    if (!target) return;
    run(call, {term, options.scale, weights, transposed(as_slice(other)), as_slice(own),
               as_slice(target), weights.columns.end});
  };
  gradient(as_slice(grad_out), a, b, grad_a);
  gradient(transposed(as_slice(grad_out)), b, a, grad_b);
}

}  // namespace costvol
