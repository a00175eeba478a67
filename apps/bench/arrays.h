// Arrays for the operators' benchmarks, and the plain copy that they are held against.
#pragma once

#include <algorithm>
#include <cstring>
#include <random>

#include "core/element_type.h"
#include "costvol/array.h"

#if COSTVOL_WITH_CUDA
#include <cuda_runtime_api.h>

#include "core/gpu.h"
#endif

namespace costvol::bench {

/// From `least` to 1, on the context's device.
inline Array random_array(const Context& context, DType dtype, const Dims& shape, unsigned seed,
                          float least = -1) {
  const Array host(dtype, shape);
  std::minstd_rand engine(seed);
  with_float_type(dtype, [&]<class T>(T /*zero*/) {
    std::generate_n(static_cast<T*>(host.data()), element_count(shape), [&] {
      return T(least + (1 - least) * static_cast<float>(engine()) * 0x1p-31F);
    });
  });
  return copy_to(context, host, context.device());
}

/// The device's own copy, or `memcpy` on each thread.
inline void plain_copy(const Context& context, const void* from, void* to, std::int64_t bytes) {
#if COSTVOL_WITH_CUDA
  if (context.device().is_cuda()) {
    return gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, context.stream()),
                      "copy");
  }
#endif
  const int threads = context.executor().concurrency();
  context.executor().run(threads, [&](int i) {
    const std::int64_t begin = bytes * i / threads;
    std::memcpy(static_cast<std::byte*>(to) + begin, static_cast<const std::byte*>(from) + begin,
                bytes * (i + 1) / threads - begin);
  });
}

}  // namespace costvol::bench
