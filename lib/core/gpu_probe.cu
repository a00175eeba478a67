#include "core/gpu.h"

namespace costvol::gpu {
namespace {

__global__ void empty_kernel() {}

}  // namespace

int probe_kernels() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, empty_kernel);
}

}  // namespace costvol::gpu
