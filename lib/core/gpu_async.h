// What lets the host run ahead of a GPU: pinned memory, copies that only enqueue, and graphs.
// A build without CUDA takes gpu_none.cpp for these too.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "costvol/context.h"

struct CUgraphExec_st;

namespace costvol::gpu {

/// Throws OutOfMemory.
std::shared_ptr<void> allocate_pinned(int device, std::int64_t bytes);
/// Where the device sees a byte of host memory, or null if that is not pinned.
void* mapped_address(int device, const void* host);
bool shares_host_memory(int device);

/// Each side is pinned or on the device.
void start_copy(int device, CudaStream stream, const void* from, void* to, std::int64_t bytes);

bool is_capturing(CudaStream stream);

using Graph = std::shared_ptr<CUgraphExec_st>;
/// Records what `work` enqueues on the stream, without running it.
Graph capture(int device, CudaStream stream, const std::function<void()>& work);
void replay(int device, CudaStream stream, const Graph& graph);

}  // namespace costvol::gpu
