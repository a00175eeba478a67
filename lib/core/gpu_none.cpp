// Stands in for CUDA. No CUDA context can be made, so no CUDA kernel is ever referred to.
#include "core/gpu.h"
#include "core/gpu_async.h"
#include "core/message.h"

namespace costvol::gpu {
namespace {

constexpr const char* kReason = "costvol was built without CUDA";

[[noreturn]] void refuse() { fail<DeviceError>("cuda: cannot use a GPU: ", kReason); }

}  // namespace

GpuSurvey survey(Search /*search*/) { return {{}, kReason}; }
void require_usable(int /*device*/) { refuse(); }
void* allocate(int /*device*/, std::int64_t /*bytes*/) { refuse(); }
void release(int /*device*/, void* /*memory*/) noexcept {}
void clear(int /*device*/, CudaStream /*stream*/, void* /*memory*/, std::int64_t /*bytes*/) {
  refuse();
}
std::shared_ptr<Allocator> make_pool(int /*device*/) { refuse(); }
std::shared_ptr<CUstream_st> make_stream(int /*device*/) { refuse(); }
void order(int /*device*/, CudaStream /*first*/, CudaStream /*then*/) { refuse(); }
void synchronize(int /*device*/, CudaStream /*stream*/) { refuse(); }
void transfer(int /*device*/, CudaStream /*stream*/, const RowTransfer& /*rows*/) { refuse(); }

std::shared_ptr<void> allocate_pinned(int /*device*/, std::int64_t /*bytes*/) { refuse(); }
void* mapped_address(int /*device*/, const void* /*host*/) { refuse(); }
bool shares_host_memory(int /*device*/) { refuse(); }
void start_copy(int /*device*/, CudaStream /*stream*/, const void* /*from*/, void* /*to*/,
                std::int64_t /*bytes*/) {
  refuse();
}
bool is_capturing(CudaStream /*stream*/) { refuse(); }
Graph capture(int /*device*/, CudaStream /*stream*/, const std::function<void()>& /*work*/) {
  refuse();
}
void replay(int /*device*/, CudaStream /*stream*/, const Graph& /*graph*/) { refuse(); }

}  // namespace costvol::gpu
