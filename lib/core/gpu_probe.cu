#include "core/gpu.h"

namespace costvol::gpu {
namespace {

__global__ void empty_kernel() {}

}  // namespace

Capacity capacity() {
  constexpr const char* kAction = "read a GPU's properties";
  int device = 0;
  Capacity found{};
  cudaFuncAttributes code;
  check(cudaGetDevice(&device), kAction);
  check(cudaDeviceGetAttribute(&found.multiprocessors, cudaDevAttrMultiProcessorCount, device),
        kAction);
  check(
      cudaDeviceGetAttribute(&found.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
      kAction);
  check(cudaFuncGetAttributes(&code, empty_kernel), kAction);
  found.has_tensor_cores = code.ptxVersion >= 80;
  found.overlaps_kernels = code.ptxVersion >= 90 && CUDART_VERSION >= 12030;
  return found;
}

int probe_kernels() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, empty_kernel);
}

}  // namespace costvol::gpu
