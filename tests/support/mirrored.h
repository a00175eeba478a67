// A host view on the device of a context.
#pragma once

#include "costvol/array.h"

namespace costvol::test {

/// Copies all memory from a view's lowest to its highest element, so that the strides carry over.
class Mirrored {
 public:
  Mirrored(const Context& context, const ConstView& host) {
    std::int64_t first = 0;
    std::int64_t last = 0;
    for (int axis = 0; axis < host.rank(); ++axis) {
      const std::int64_t reach = (host.shape()[axis] - 1) * host.strides()[axis];
      (reach < 0 ? first : last) += reach;
    }
    const std::int64_t first_byte = first * size_of(host.dtype());
    const ConstView span(static_cast<const char*>(host.data()) + first_byte, host.dtype(),
                         {last - first + 1}, {1});
    memory_ = copy_to(context, span, context.device());
    view_ = {static_cast<const char*>(memory_.data()) - first_byte, host.dtype(), host.shape(),
             host.strides(), context.device()};
  }

  const ConstView& view() const { return view_; }

 private:
  Array memory_;
  ConstView view_;
};

}  // namespace costvol::test
