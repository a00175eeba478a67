// The operands of a timed case on a device, and its call.
#pragma once

#include <vector>

#include "tests/ops/cases/timed_case.h"

namespace costvol::bench {

class TimedCall {
 public:
  TimedCall(const Context& context, const test::TimedCase& what, DType dtype);

  /// Another operator's call on the same inputs and gradients, so that both find the same caches.
  TimedCall for_rival(const test::Operator& rival) const;

  void run() const;
  /// Moves as many bytes as the first input has, the way that the pass does.
  void run_plain_copy() const;

  const View& input(std::size_t i) const { return inputs_[i]; }
  /// Of all operands.
  double bytes() const;

 private:
  View keep(const Array& array, test::StridesFor strides);
  void make_out();

  Context context_;
  test::TimedCase what_;
  DType dtype_;
  std::vector<Array> storage_;
  std::vector<View> inputs_;
  test::InputViews input_views_;
  test::GradientViews gradients_;
  View out_;  ///< It also serves as the incoming gradient.
};

}  // namespace costvol::bench
