#include <cuda_runtime_api.h>

#include "core/gpu.h"
#include "core/memory.h"
#include "core/message.h"
#include "core/outside_capture.h"

namespace costvol::gpu {
namespace {

// Such as 12040 for CUDA 12.4, or 0 if there is no driver.
int driver_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

// Also clears the error, so that it does not surface in the caller's next CUDA call.
std::string explain(cudaError_t status) {
  cudaGetLastError();
  if (status == cudaErrorInsufficientDriver) {
    if (driver_version() == 0) return "there is no NVIDIA driver";
    return concat("the NVIDIA driver is too old for CUDA ", CUDART_VERSION / 1000);
  }
  if (status == cudaErrorNoKernelImageForDevice) {
    return "this build has no code for the GPU; rebuild with it in CMAKE_CUDA_ARCHITECTURES";
  }
  return cudaGetErrorString(status);
}

std::string why_unusable(const GpuInfo& gpu) {
  if (gpu.compute_capability < 75) return "costvol needs compute capability 7.5 or later";
  try {
    const DeviceScope scope(gpu.index);
    const auto status = static_cast<cudaError_t>(probe_kernels());
    return status == cudaSuccess ? "" : explain(status);
  } catch (const DeviceError& error) {
    return error.what();
  }
}

bool was_allocated(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return false;
  }
  check(status, "allocate memory");
  return true;
}

class MemoryPool final : public Allocator {
 public:
  explicit MemoryPool(int device) {
    const OutsideCapture relaxed;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
    pool_.reset(pool, [](cudaMemPool_t unused) {
      const OutsideCapture relaxed_again;
      cudaMemPoolDestroy(unused);  // Work in flight keeps its memory.
    });
    std::uint64_t keep_all = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
          "set up a memory pool");
  }

  std::shared_ptr<void> allocate(Device device, std::int64_t bytes, CudaStream stream) override {
    void* memory = nullptr;
    if (!was_allocated(cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream)) ||
        memory == nullptr) {
      fail_out_of_memory(device, bytes);
    }
    return {memory, [stream](void* block) { cudaFreeAsync(block, stream); }};
  }

 private:
  std::shared_ptr<CUmemPoolHandle_st> pool_;
};

}  // namespace

void check(int status, const char* action) {
  if (status != cudaSuccess) {
    fail<DeviceError>("cuda: cannot ", action, ": ", explain(static_cast<cudaError_t>(status)));
  }
}

GpuSurvey survey(Search search) {
  GpuSurvey found;
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    found.why_none = explain(status);
    if (status != cudaErrorNoDevice && status != cudaErrorStubLibrary && driver_version() != 0) {
      found.problems.push_back("no GPU can be used: " + found.why_none);
    }
    return found;
  }
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    const cudaError_t status = cudaGetDeviceProperties(&properties, index);
    GpuInfo& gpu = found.gpus.emplace_back(
        GpuInfo{index, properties.name, 10 * properties.major + properties.minor,
                static_cast<std::int64_t>(properties.totalGlobalMem)});
    gpu.why_unusable = status == cudaSuccess ? why_unusable(gpu) : explain(status);
    if (!gpu.why_unusable.empty()) {
      found.problems.push_back(concat("cuda:", index, " (", gpu.name, ", sm_",
                                      gpu.compute_capability,
                                      ") cannot be used: ", gpu.why_unusable));
    } else if (search == Search::until_usable) {
      break;
    }
  }
  return found;
}

void require_usable(int device) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "use a GPU");
  if (device < 0 || device >= count) {
    fail<DeviceError>("cuda: there is no GPU ", device, "; this machine has ", count);
  }
  const DeviceScope scope(device);
  check(probe_kernels(), "use the GPU");
}

void* allocate(int device, std::int64_t bytes) {
  const DeviceScope scope(device);
  void* memory = nullptr;
  return was_allocated(cudaMalloc(&memory, bytes)) ? memory : nullptr;
}

void release(int device, void* memory) noexcept {
  try {
    const DeviceScope scope(device);
    check(cudaFree(memory), "free memory");
  } catch (const DeviceError&) {
    // The runtime is shutting down or the device is lost; either way the memory goes with it.
  }
}

void clear(int device, CudaStream stream, void* memory, std::int64_t bytes) {
  const DeviceScope scope(device);
  check(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
}

std::shared_ptr<Allocator> make_pool(int device) {
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device),
        "read a GPU's properties");
  return has_pools != 0 ? std::make_shared<MemoryPool>(device) : make_block_list();
}

std::shared_ptr<CUstream_st> make_stream(int device) {
  const DeviceScope scope(device);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {stream, cudaStreamDestroy};
}

void order(int device, CudaStream first, CudaStream then) {
  const DeviceScope scope(device);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  // CUDA keeps a destroyed event until the streams have passed it.
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, first), "order two streams");
  check(cudaStreamWaitEvent(then, event), "order two streams");
}

void synchronize(int device, CudaStream stream) {
  const DeviceScope scope(device);
  check(cudaStreamSynchronize(stream), "finish the stream's work");
}

void transfer(int device, CudaStream stream, const RowTransfer& rows) {
  const DeviceScope scope(device);
  check(rows.count == 1 ? cudaMemcpyAsync(rows.to, rows.from, rows.bytes, cudaMemcpyDefault, stream)
                        : cudaMemcpy2DAsync(rows.to, rows.to_pitch, rows.from, rows.from_pitch,
                                            rows.bytes, rows.count, cudaMemcpyDefault, stream),
        "copy between the host and the GPU");
  synchronize(device, stream);
}

DeviceScope::DeviceScope(int device) : device_(device) {
  check(cudaGetDevice(&previous_), "use a GPU");
  if (previous_ != device_) check(cudaSetDevice(device_), "select the GPU");
}

DeviceScope::~DeviceScope() {
  if (previous_ != device_) cudaSetDevice(previous_);
}

}  // namespace costvol::gpu
