// Walking through strided memory.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

namespace costvol {

/// One addition. The compiler would rather work out each address of a series anew, in five
/// instructions. It also forgets that the memory is global, so use the two below.
template <class T>
__device__ T* stepped(T* pointer, std::int64_t elements) {
  pointer += elements;
  // An empty instruction that might change the pointer hides how it was made.
  asm("" : "+l"(pointer));
  return pointer;
}

/// One instruction, where the compiler would take several.
template <class T>
__device__ T* indexed(T* base, unsigned index, unsigned pitch_bytes = sizeof(T)) {
  T* element;
  asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(element) : "r"(index), "r"(pitch_bytes), "l"(base));
  return element;
}

/// From global memory that the kernel does not write.
template <class T>
__device__ T load_global(const T* from) {
  return __ldg(from);
}

template <class T>
__device__ void store_global(T* to, T value) {
  __stwb(to, value);
}

// Before CUDA 12.2, those intrinsics take a bfloat16 only from sm_80 on.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
__device__ inline __nv_bfloat16 load_global(const __nv_bfloat16* from) {
  return __nv_bfloat16_raw{__ldg(reinterpret_cast<const unsigned short*>(from))};
}

__device__ inline void store_global(__nv_bfloat16* to, __nv_bfloat16 value) {
  __stwb(reinterpret_cast<unsigned short*>(to), __nv_bfloat16_raw(value).x);
}
#endif

}  // namespace costvol
