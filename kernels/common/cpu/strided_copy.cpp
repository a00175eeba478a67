#include "kernels/common/strided_copy.h"

#include "core/element_type.h"

namespace costvol {
namespace {

template <class T>
void copy_axis(const StridedCopyArgs& args, int axis, const T* from, T* to) {
  const std::int64_t count = args.from.shape()[axis];
  const std::int64_t from_stride = args.from.strides()[axis];
  const std::int64_t to_stride = args.to.strides()[axis];
  if (axis + 1 == args.from.rank()) {
    for (std::int64_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
  } else {
    for (std::int64_t i = 0; i < count; ++i) {
      copy_axis(args, axis + 1, from + i * from_stride, to + i * to_stride);
    }
  }
}

}  // namespace

void strided_copy(const Cpu& /*cpu*/, const StridedCopyArgs& args) {
  with_element_type(args.from.dtype(), [&](auto zero) {
    using T = decltype(zero);
    copy_axis(args, 0, static_cast<const T*>(args.from.data()), static_cast<T*>(args.to.data()));
  });
}

void fill_with_zeros(const Cpu& cpu, const View& to) {
  Dims repeat = to.strides();
  for (int axis = 0; axis < to.rank(); ++axis) repeat[axis] = 0;
  with_element_type(to.dtype(), [&](auto zero) {
    strided_copy(cpu, {ConstView(&zero, to.shape(), repeat), to});
  });
}

}  // namespace costvol
