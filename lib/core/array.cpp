#include "costvol/array.h"

#include "core/memory.h"

namespace costvol {

Array::Array(DType dtype, const Dims& shape, Device device)
    : memory_(allocate(device, element_count(shape) * size_of(dtype))) {
  static_cast<View&>(*this) = View(memory_.get(), dtype, shape, dense_strides(shape), device);
}

}  // namespace costvol
