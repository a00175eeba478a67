// Allocation, and carving one allocation into parts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "costvol/view.h"

namespace costvol {

/// Suits every vector width and GPU transaction.
inline constexpr std::int64_t kAlignment = 256;

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Aligned and uninitialised. Throws OutOfMemory.
std::shared_ptr<void> allocate(Device device, std::int64_t bytes);

/// Hands out consecutive aligned parts of a block. With no block it only adds up their sizes, so
/// the code that lays memory out is also the code that measures it.
class Arena {
 public:
  Arena() = default;
  explicit Arena(void* block) : block_(static_cast<std::byte*>(block)) {}

  /// `margin` more elements may be read on either side.
  template <class T>
  T* take(std::int64_t count, std::int64_t margin = 0) {
    constexpr auto kElementBytes = static_cast<std::int64_t>(sizeof(T));
    const std::int64_t start = used_ + round_up(margin * kElementBytes, kAlignment);
    used_ = start + round_up((count + margin) * kElementBytes, kAlignment);
    return block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + start);
  }

  std::int64_t used() const { return used_; }

 private:
  std::byte* block_ = nullptr;
  std::int64_t used_ = 0;
};

/// Memory that a kernel may use as it likes until it ends.
struct Scratch {
  std::uint8_t* data = nullptr;
  std::int64_t bytes = 0;
};

}  // namespace costvol
