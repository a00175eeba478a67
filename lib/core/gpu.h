// The few CUDA runtime services that host code needs. gpu_cuda.cpp has them; a build without CUDA
// takes gpu_none.cpp instead. Failures throw DeviceError.
#pragma once

#include <cstdint>

#include "costvol/context.h"
#include "costvol/system.h"

namespace costvol::gpu {

enum class Search { all, until_usable };
GpuSurvey survey(Search search);

/// Throws unless this build's kernels can run on the device.
void require_usable(int device);

/// Null when the device is out of memory.
void* allocate(int device, std::int64_t bytes);
void release(int device, void* memory) noexcept;

/// Only enqueues.
void clear(int device, CudaStream stream, void* memory, std::int64_t bytes);

/// Hands out memory in stream order, and keeps what comes back. The device must be current for
/// that.
std::shared_ptr<Allocator> make_pool(int device);
/// What `make_pool` gives if the device has no memory pools. It serves one device.
std::shared_ptr<Allocator> make_block_list();

/// What kernels plan their tiles by.
struct Capacity {
  int multiprocessors;
  int shared_bytes;       ///< The most that a block can have.
  bool has_tensor_cores;  ///< The code that the device runs was built for sm_80 or later.
  bool overlaps_kernels;  ///< It was built for sm_90 or later, by a CUDA that can capture overlaps.
};

/// Of the current device.
Capacity capacity();

/// It does not wait for the default stream.
std::shared_ptr<CUstream_st> make_stream(int device);
/// Makes later work on `then` wait for what `first` has so far.
void order(int device, CudaStream first, CudaStream then);

void synchronize(int device, CudaStream stream);

/// Runs of `bytes` bytes, `count` of them, each side with its own distance between runs.
struct RowTransfer {
  const void* from;
  std::int64_t from_pitch;
  void* to;
  std::int64_t to_pitch;
  std::int64_t bytes;
  std::int64_t count;
};

/// Copies between the host and the device, and waits.
void transfer(int device, CudaStream stream, const RowTransfer& rows);

/// Makes a device current for a scope, and leaves the caller's choice as it was.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int device_;
  int previous_ = 0;
};

/// Throws if `status`, a cudaError_t, is a failure.
void check(int status, const char* action);

/// Whether the current device can load this build's kernels, as a cudaError_t.
int probe_kernels();

}  // namespace costvol::gpu
