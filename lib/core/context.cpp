#include "costvol/context.h"

#include <algorithm>
#include <utility>

#include "core/gpu.h"
#include "core/keeping_allocator.h"
#include "core/message.h"
#include "core/thread_pool.h"

namespace costvol {
namespace {

std::shared_ptr<Executor> make_pool(int threads) {
  require_between("context: threads", threads, 0, Context::kMaxThreads);
  return std::make_shared<ThreadPool>(
      threads > 0 ? threads : std::min(available_cores(), Context::kMaxThreads));
}

}  // namespace

Context::Context(Device device, CudaStream stream, std::shared_ptr<Executor> executor)
    : device_(device),
      stream_(stream),
      executor_(std::move(executor)),
      allocator_(make_keeping_allocator()) {}

Context Context::cpu(int threads) { return cpu(make_pool(threads)); }

Context Context::cpu(std::shared_ptr<Executor> executor) {
  if (!executor) fail("context: executor is null");
  if (executor->concurrency() < 1) {
    fail("context: the executor's concurrency is ", executor->concurrency(),
         "; it must be at least 1");
  }
  return {Device::cpu(), nullptr, std::move(executor)};
}

Context Context::cuda(int device_index, CudaStream stream, int threads) {
  gpu::require_usable(device_index);
  return {Device::cuda(device_index), stream, make_pool(threads)};
}

Context Context::cuda_with_own_stream(int device_index, int threads) {
  Context context = cuda(device_index, nullptr, threads);
  context.own_stream_ = gpu::make_stream(device_index);
  context.stream_ = context.own_stream_.get();
  return context;
}

Context Context::automatic(int threads) {
  Context context = cpu(threads);
  if (const std::optional<int> index = choose_gpu().index) context.device_ = Device::cuda(*index);
  return context;
}

Context Context::with_allocator(std::shared_ptr<Allocator> allocator) const {
  if (!allocator) fail("context: allocator is null");
  Context context = *this;
  context.allocator_ = std::move(allocator);
  return context;
}

void Context::synchronize() const {
  if (device_.is_cuda()) gpu::synchronize(device_.index, stream_);
}

void Context::follow(CudaStream other) const {
  if (device_.is_cuda()) gpu::order(device_.index, other, stream_);
}

void Context::lead(CudaStream other) const {
  if (device_.is_cuda()) gpu::order(device_.index, stream_, other);
}

}  // namespace costvol
