#include "kernels/common/strided_copy.h"

#include <algorithm>

#include "core/element_type.h"

namespace costvol {
namespace {

// The last axes, as far as they have no gaps on either side.
struct DenseRun {
  explicit DenseRun(const StridedCopyArgs& args) : first_axis(args.from.rank()) {
    for (; first_axis > 0; elements *= args.from.shape()[--first_axis]) {
      const int axis = first_axis - 1;
      const bool continues =
          args.from.strides()[axis] == elements && args.to.strides()[axis] == elements;
      if (args.from.shape()[axis] != 1 && !continues) break;
    }
  }

  int first_axis;
  std::int64_t elements = 1;
};

template <class T>
void copy_axis(const StridedCopyArgs& args, DenseRun run, int axis, const T* from, T* to) {
  if (axis == run.first_axis) {
    std::copy_n(from, run.elements, to);
    return;
  }
  const std::int64_t count = args.from.shape()[axis];
  const std::int64_t from_stride = args.from.strides()[axis];
  const std::int64_t to_stride = args.to.strides()[axis];
  if (axis + 1 == run.first_axis && run.elements == 1) {
    for (std::int64_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
  } else {
    for (std::int64_t i = 0; i < count; ++i) {
      copy_axis(args, run, axis + 1, from + i * from_stride, to + i * to_stride);
    }
  }
}

}  // namespace

void strided_copy(const Cpu& /*cpu*/, const StridedCopyArgs& args) {
  with_element_type(args.from.dtype(), [&](auto zero) {
    using T = decltype(zero);
    copy_axis(args, DenseRun(args), 0, static_cast<const T*>(args.from.data()),
              static_cast<T*>(args.to.data()));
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
