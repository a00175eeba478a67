// Temporary memory for GPUs that have no memory pools, such as some virtual ones.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

#include "core/gpu.h"
#include "core/memory.h"
#include "core/outside_capture.h"

namespace costvol::gpu {
namespace {

constexpr const char* kLending = "reuse temporary memory";

// The graph that `stream` is being captured into, or null.
cudaGraph_t graph_being_captured(CudaStream stream) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), kLending);
  return status == cudaStreamCaptureStatusActive ? graph : nullptr;
}

class Block {
 public:
  Block(int device, std::int64_t bytes) : device_(device), bytes_(bytes) {
    memory_ = allocate(device, bytes);
    if (memory_ == nullptr) fail_out_of_memory(Device::cuda(device), bytes);
    const cudaError_t status = cudaEventCreateWithFlags(&last_use_, cudaEventDisableTiming);
    if (status != cudaSuccess) release(device, memory_);
    check(status, "create an event");
  }
  ~Block() {
    const OutsideCapture relaxed;
    cudaEventSynchronize(last_use_);
    cudaEventDestroy(last_use_);
    // A graph may outlive its context. The block then stays until the process ends.
    if (is_idle()) release(device_, memory_);
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  std::int64_t bytes() const { return bytes_; }
  /// Neither a call nor a graph has it, though work on it may still be enqueued.
  bool is_idle() const { return !*is_lent_; }
  bool has_work_enqueued() const { return cudaEventQuery(last_use_) != cudaSuccess; }

  std::shared_ptr<void> lend_to_stream(CudaStream stream) {
    check(cudaStreamWaitEvent(stream, last_use_), kLending);
    *is_lent_ = true;
    return {memory_, [this, stream](void*) {
              cudaEventRecord(last_use_, stream);
              *is_lent_ = false;
            }};
  }

  /// Until the graph and all that were made from it are gone, as it may replay at any time.
  std::shared_ptr<void> lend_to_graph(cudaGraph_t graph) {
    const auto give_back = [](void* flag) {
      const std::unique_ptr<Flag> is_lent(static_cast<Flag*>(flag));
      **is_lent = false;
    };
    auto flag = std::make_unique<Flag>(is_lent_);
    cudaUserObject_t loan = nullptr;
    check(cudaUserObjectCreate(&loan, flag.get(), give_back, 1, cudaUserObjectNoDestructorSync),
          kLending);
    **flag.release() = true;
    const cudaError_t status = cudaGraphRetainUserObject(graph, loan, 1, cudaGraphUserObjectMove);
    if (status != cudaSuccess) cudaUserObjectRelease(loan);
    check(status, kLending);
    return {memory_, [](void*) {}};
  }

 private:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  int device_;
  std::int64_t bytes_;
  void* memory_ = nullptr;
  cudaEvent_t last_use_ = nullptr;
  Flag is_lent_ = std::make_shared<std::atomic<bool>>(false);
};

class BlockList final : public Allocator {
 public:
  std::shared_ptr<void> allocate(Device device, std::int64_t bytes, CudaStream stream) override {
    const DeviceScope scope(device.index);
    const OutsideCapture relaxed;
    cudaGraph_t graph = graph_being_captured(stream);
    const std::scoped_lock lock(mutex_);
    // A graph cannot wait for work from before its capture.
    auto block = std::ranges::find_if(blocks_, [&](const Block& each) {
      return each.is_idle() && each.bytes() >= bytes && !(graph && each.has_work_enqueued());
    });
    if (block == blocks_.end()) {
      // Freeing waits for the GPU, but only a call that is larger than all before gets here.
      if (graph == nullptr) blocks_.remove_if([](const Block& each) { return each.is_idle(); });
      block = blocks_.emplace(blocks_.end(), device.index, std::max<std::int64_t>(bytes, 1));
    }
    return graph != nullptr ? block->lend_to_graph(graph) : block->lend_to_stream(stream);
  }

 private:
  std::mutex mutex_;
  std::list<Block> blocks_;
};

}  // namespace

std::shared_ptr<Allocator> make_block_list() { return std::make_shared<BlockList>(); }

}  // namespace costvol::gpu
