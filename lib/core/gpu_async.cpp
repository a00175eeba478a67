#include "core/gpu_async.h"

#include <cuda_runtime_api.h>

#include <algorithm>

#include "core/gpu.h"
#include "core/memory.h"

namespace costvol::gpu {

std::shared_ptr<void> allocate_pinned(int device, std::int64_t bytes) {
  const DeviceScope scope(device);
  void* memory = nullptr;
  const cudaError_t status = cudaHostAlloc(&memory, std::max<std::int64_t>(bytes, 1),
                                           cudaHostAllocPortable | cudaHostAllocMapped);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    fail_out_of_memory(Device::cpu(), bytes);
  }
  check(status, "pin memory");
  return {memory, cudaFreeHost};
}

void* mapped_address(int device, const void* host) {
  const DeviceScope scope(device);
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, host), "look up an address");
  return attributes.type == cudaMemoryTypeHost ? attributes.devicePointer : nullptr;
}

bool shares_host_memory(int device) {
  int is_integrated = 0;
  check(cudaDeviceGetAttribute(&is_integrated, cudaDevAttrIntegrated, device),
        "read a GPU's properties");
  return is_integrated != 0;
}

void start_copy(int device, CudaStream stream, const void* from, void* to, std::int64_t bytes) {
  const DeviceScope scope(device);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "start a copy");
}

bool is_capturing(CudaStream stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "look at a stream");
  return status != cudaStreamCaptureStatusNone;
}

Graph capture(int device, CudaStream stream, const std::function<void()>& work) {
  const DeviceScope scope(device);
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "capture a graph");
  cudaGraph_t recorded = nullptr;
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(stream, &recorded), "capture a graph");
  cudaGraphExec_t graph = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&graph, recorded, 0);
  cudaGraphDestroy(recorded);
  check(status, "prepare a graph");
  return {graph, cudaGraphExecDestroy};
}

void replay(int device, CudaStream stream, const Graph& graph) {
  const DeviceScope scope(device);
  check(cudaGraphLaunch(graph.get(), stream), "launch a graph");
}

}  // namespace costvol::gpu
