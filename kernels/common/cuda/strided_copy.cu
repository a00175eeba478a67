#include "kernels/common/strided_copy.h"

#include "core/element_type.h"
#include "kernels/common/cuda/launch.cuh"

namespace costvol {
namespace {

struct Axis {
  std::int64_t size, from_stride, to_stride;
};

struct Layout {
  Axis axes[Dims::kMaxRank];
  int rank;
  std::int64_t count;
};

template <class T>
__global__ void copy_kernel(Layout layout, const T* from, T* to) {
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < layout.count; i += threads) {
    std::int64_t rest = i;
    std::int64_t from_offset = 0;
    std::int64_t to_offset = 0;
    for (int axis = layout.rank - 1; axis >= 0; --axis) {
      const Axis& along = layout.axes[axis];
      from_offset += rest % along.size * along.from_stride;
      to_offset += rest % along.size * along.to_stride;
      rest /= along.size;
    }
    to[to_offset] = from != nullptr ? from[from_offset] : T{};
  }
}

// Null `from` gives zeros.
void launch_copy(const Cuda& cuda, const void* from, const Dims& from_strides, const View& to) {
  Layout layout{{}, to.rank(), element_count(to.shape())};
  for (int axis = 0; axis < layout.rank; ++axis) {
    layout.axes[axis] = {to.shape()[axis], from_strides[axis], to.strides()[axis]};
  }
  const auto blocks =
      smaller<std::int64_t>(divide_up<std::int64_t>(layout.count, kBlockThreads), 65536);
  with_word_type(to.dtype(), [&](auto zero) {
    using T = decltype(zero);
    launch(cuda, copy_kernel<T>, static_cast<unsigned>(blocks), kBlockThreads, layout,
           static_cast<const T*>(from), static_cast<T*>(to.data()));
  });
}

}  // namespace

void strided_copy(const Cuda& cuda, const StridedCopyArgs& args) {
  launch_copy(cuda, args.from.data(), args.from.strides(), args.to);
}

void fill_with_zeros(const Cuda& cuda, const View& to) {
  launch_copy(cuda, nullptr, to.strides(), to);
}

}  // namespace costvol
