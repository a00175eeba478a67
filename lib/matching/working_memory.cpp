#include "matching/working_memory.h"

#include <algorithm>

namespace costvol::matching {

void WorkingMemory::grow(const Context& context, std::int64_t bytes, std::int64_t used_bytes) {
  if (bytes <= bytes_) return;
  block_.reset();  // First, so that the old and the new block never count together.
  bytes_ = 0;
  block_ = allocate(context.device(), bytes);
  bytes_ = bytes;
  if (context.device().is_cuda()) return;

  constexpr std::int64_t kPage = 4096;
  constexpr std::int64_t kRun = 4 << 20;
  const Cpu cpu(context.executor());
  cpu.for_ranges(static_cast<int>(divide_up(used_bytes, kRun)), 1, [&](int run, int /*end*/) {
    for (std::int64_t i = run * kRun; i < std::min((run + 1) * kRun, used_bytes); i += kPage) {
      static_cast<volatile std::uint8_t*>(data())[i] = 0;
    }
  });
}

}  // namespace costvol::matching
