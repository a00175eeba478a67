// Walking through strided memory.
#pragma once

#include <cstdint>

namespace costvol {

/// One addition. The compiler would rather work out each address of a series anew, in five
/// instructions. It also forgets that the memory is global, so use `__ldg` and `__stwb`.
template <class T>
__device__ T* stepped(T* pointer, std::int64_t elements) {
  pointer += elements;
  // An empty instruction that might change the pointer hides how it was made.
  asm("" : "+l"(pointer));
  return pointer;
}

}  // namespace costvol
