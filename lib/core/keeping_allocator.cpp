#include "core/keeping_allocator.h"

#include <atomic>
#include <mutex>

#include "core/gpu.h"
#include "core/memory.h"

namespace costvol {
namespace {

struct HostBlock {
  std::shared_ptr<void> memory;
  std::int64_t bytes;
};

// A context has one GPU at most, so one pool serves it.
class KeepingAllocator final : public Allocator {
 public:
  ~KeepingAllocator() override { delete spare_.load(); }

  std::shared_ptr<void> allocate(Device device, std::int64_t bytes, CudaStream stream) override {
    if (!device.is_cuda()) return allocate_on_host(bytes);
    std::call_once(has_pool_, [&] { pool_ = gpu::make_pool(device.index); });
    return pool_->allocate(device, bytes, stream);
  }

 private:
  // No lock, as another thread might hold it at a fork.
  std::shared_ptr<void> allocate_on_host(std::int64_t bytes) {
    std::unique_ptr<HostBlock> block(spare_.exchange(nullptr));
    if (!block || block->bytes < bytes) {
      block.reset();
      block = std::make_unique<HostBlock>(HostBlock{costvol::allocate({}, bytes), bytes});
    }
    void* const memory = block->memory.get();
    return {memory, [this, lent = block.release()](void*) { delete spare_.exchange(lent); }};
  }

  std::atomic<HostBlock*> spare_ = nullptr;
  std::once_flag has_pool_;
  std::shared_ptr<Allocator> pool_;
};

}  // namespace

std::shared_ptr<Allocator> make_keeping_allocator() { return std::make_shared<KeepingAllocator>(); }

}  // namespace costvol
