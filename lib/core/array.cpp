#include "costvol/array.h"

#include <utility>

#include "core/gpu_async.h"
#include "core/memory.h"

namespace costvol {

Array::Array(std::shared_ptr<void> memory, DType dtype, const Dims& shape, Device device)
    : View(memory.get(), dtype, shape, dense_strides(shape), device), memory_(std::move(memory)) {}

Array::Array(DType dtype, const Dims& shape, Device device)
    : Array(allocate(device, element_count(shape) * size_of(dtype)), dtype, shape, device) {}

Array Array::pinned(const Context& context, DType dtype, const Dims& shape) {
  if (!context.device().is_cuda()) return {dtype, shape};
  return {gpu::allocate_pinned(context.device().index, element_count(shape) * size_of(dtype)),
          dtype, shape, Device::cpu()};
}

}  // namespace costvol
