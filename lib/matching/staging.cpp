#include "matching/staging.h"

namespace costvol::matching {

ConstView Staging::upload(const ConstView& input) {
  if (input.device() == context_.device()) return input;
  const View staged = take(input.dtype(), input.shape());
  if (has_block_) copy(context_, input, staged);
  return staged;
}

View Staging::stand_in(const View& output) {
  return !output || output.device() == context_.device() ? output
                                                         : take(output.dtype(), output.shape());
}

void Staging::deliver(const View& written, const View& output) const {
  if (output && written.device() != output.device()) copy(context_, written, output);
}

View Staging::take(DType dtype, const Dims& shape) {
  void* const data = arena_.take(dtype, element_count(shape));
  // A view must point somewhere, even if it is only measured.
  return {has_block_ ? data : this, dtype, shape, dense_strides(shape), context_.device()};
}

}  // namespace costvol::matching
