// A matcher's one block of memory, and the way through it for host data on a GPU.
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

/// Lends scratch, while it is idle, to views that are not on the context's device.
class Staging {
 public:
  Staging(const Context& context, Scratch scratch) : context_(context), next_(scratch.data) {}

  ConstView upload(const ConstView& input);

  /// Where kernels should write `output`. Pass both to `deliver` afterwards.
  View stand_in(const View& output);
  void deliver(const View& written, const View& output) const;

 private:
  View take_like(const ConstView& view);

  const Context& context_;
  std::uint8_t* next_;
};

}  // namespace costvol::matching
