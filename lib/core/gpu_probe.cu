#include "core/gpu.h"

namespace costvol::gpu {
namespace {

__global__ void empty_kernel() {}

constexpr const char* kAction = "read a GPU's properties";

Capacity ask_for_capacity(int device) {
  Capacity found{};
  cudaFuncAttributes code;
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

}  // namespace

// Each launch of an operator needs it, and it never changes.
Capacity capacity() {
  thread_local int known_device = -1;
  thread_local Capacity known{};
  int device = 0;
  check(cudaGetDevice(&device), kAction);
  if (device != known_device) {
    known = ask_for_capacity(device);
    known_device = device;
  }
  return known;
}

int probe_kernels() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, empty_kernel);
}

}  // namespace costvol::gpu
