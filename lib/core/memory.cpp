#include "core/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "core/gpu.h"
#include "core/message.h"

namespace costvol {
namespace {

void* allocate_host(std::int64_t bytes) {
  // A cost volume is walked in columns, where small pages would miss the TLB on every row.
  constexpr std::int64_t kHugePage = 2 << 20;
  const bool is_large = bytes >= 4 * kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_large ? kHugePage : kAlignment, bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace

void fail_out_of_memory(Device device, std::int64_t bytes) {
  fail<OutOfMemory>("out of memory on ", to_string(device), ": ", mebibytes(bytes), " were needed");
}

std::shared_ptr<void> allocate(Device device, std::int64_t bytes) {
  bytes = std::max<std::int64_t>(bytes, 1);
  void* memory = device.is_cuda() ? gpu::allocate(device.index, bytes) : allocate_host(bytes);
  if (memory == nullptr) fail_out_of_memory(device, bytes);
  return {memory, [device](void* block) {
            device.is_cuda() ? gpu::release(device.index, block) : std::free(block);
          }};
}

}  // namespace costvol
