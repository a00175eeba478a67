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
COSTVOL_HOST_DEVICE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
COSTVOL_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The size of the fewest equal parts of `total` that have at most `most` each.
template <class T>
COSTVOL_HOST_DEVICE constexpr T even_part(T total, T most) {
  return divide_up(total, divide_up(total, most));
}

/// Aligned and uninitialised. Throws OutOfMemory.
std::shared_ptr<void> allocate(Device device, std::int64_t bytes);

[[noreturn]] void fail_out_of_memory(Device device, std::int64_t bytes);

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

  void* take(DType dtype, std::int64_t count) { return take<std::byte>(count * size_of(dtype)); }

  std::int64_t used() const { return used_; }

 private:
  std::byte* block_ = nullptr;
  std::int64_t used_ = 0;
};

/// What a Layout takes from the arena that is its constructor's first argument.
template <class Layout, class... Arguments>
std::int64_t bytes_for(const Arguments&... arguments) {
  Arena measure;
  [[maybe_unused]] const Layout layout(measure, arguments...);
  return measure.used();
}

/// Memory that a kernel may use as it likes until it ends.
struct Scratch {
  std::uint8_t* data = nullptr;
  std::int64_t bytes = 0;

  /// What an arena that began at `data` has left.
  Scratch after(const Arena& arena) const { return {data + arena.used(), bytes - arena.used()}; }
};

}  // namespace costvol
