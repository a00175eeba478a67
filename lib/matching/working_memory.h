// A matcher's one block of memory.
#pragma once

#include <functional>

#include "core/backend.h"
#include "costvol/array.h"

namespace costvol::matching {

using StageObserver = std::function<void(const char*)>;

class WorkingMemory {
 public:
  /// Allocates unless the block has `bytes` already. The system maps a page of host memory when it
  /// is first written, which would fall on a frame's time, so the first `used_bytes` are written.
  void grow(const Context& context, std::int64_t bytes, std::int64_t used_bytes);

  void* data() const { return block_.get(); }
  std::int64_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> block_;
  std::int64_t bytes_ = 0;
};

}  // namespace costvol::matching
