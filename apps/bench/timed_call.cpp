#include "timed_call.h"

#include <algorithm>

#include "arrays.h"
#include "core/element_type.h"
#include "inputs.h"

namespace costvol::bench {
namespace {

using test::OperatorInput;
using test::Pass;

std::int64_t bytes_in(const ConstView& view) {
  return view ? element_count(view.shape()) * size_of(view.dtype()) : 0;
}

Array values_for(const Context& context, const OperatorInput& input, DType dtype, unsigned seed) {
  if (input.make_values) {
    const Array values = input.make_values();
    const Array host(dtype, input.shape);
    with_float_type(dtype, [&]<class T>(T /*zero*/) {
      std::ranges::transform(test::values_of(values), static_cast<T*>(host.data()),
                             test::from_double<T>);
    });
    return copy_to(context, host, context.device());
  }
  if (input.content == OperatorInput::Content::coordinates) {
    return copy_to(context, lookup_coords(input.shape), context.device());
  }
  return random_array(context, dtype, input.shape, seed,
                      input.content == OperatorInput::Content::image ? 0 : -1);
}

}  // namespace

TimedCall::TimedCall(const Context& context, const test::TimedCase& what, DType dtype)
    : context_(context), what_(what), dtype_(dtype), gradients_(what.op.inputs.size()) {
  unsigned seed = 0;
  for (const OperatorInput& input : what.op.inputs) {
    inputs_.push_back(
        keep(values_for(context, input, input.type_for(dtype), ++seed), what.input_strides));
  }
  input_views_.assign(inputs_.begin(), inputs_.end());
  for (const std::size_t i : what.op.differentiable()) {
    if (what.pass == Pass::forward || what.only_gradient.value_or(i) != i) continue;
    gradients_[i] = keep(random_array(context, inputs_[i].dtype(), inputs_[i].shape(), ++seed),
                         what.input_strides);
  }
  make_out();
}

TimedCall TimedCall::for_rival(const test::Operator& rival) const {
  TimedCall call = *this;
  call.what_.op = rival;
  call.inputs_.resize(rival.inputs.size());
  call.input_views_.resize(rival.inputs.size());
  call.gradients_.resize(rival.inputs.size());
  call.make_out();
  return call;
}

void TimedCall::run() const {
  const test::Operator& op = what_.op;
  if (what_.pass == Pass::with_gradients)
    return op.with_gradients(context_, input_views_, out_, gradients_, 1);
  if (what_.pass != Pass::backward) op.forward(context_, input_views_, out_);
  if (what_.pass != Pass::forward) op.backward(context_, input_views_, out_, gradients_);
}

void TimedCall::run_plain_copy() const {
  const std::int64_t count = bytes_in(inputs_[0]);
  if (what_.pass == Pass::forward)
    return plain_copy(context_, inputs_[0].data(), out_.data(), count);
  plain_copy(context_, out_.data(), gradients_[0].data(), count);
}

double TimedCall::bytes() const {
  std::int64_t total = bytes_in(out_);
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    total += bytes_in(inputs_[i]) + bytes_in(gradients_[i]);
  return static_cast<double>(total);
}

View TimedCall::keep(const Array& array, test::StridesFor strides) {
  storage_.push_back(array);
  return {array.data(), array.dtype(), array.shape(), strides(array.shape()), array.device()};
}

void TimedCall::make_out() {
  const auto seed = static_cast<unsigned>(storage_.size() + 1);
  out_ = keep(random_array(context_, dtype_, what_.op.out_shape, seed), what_.out_strides);
}

}  // namespace costvol::bench
