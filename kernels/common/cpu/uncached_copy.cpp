// Only whole cache lines bypass the cache, as a part of one would be slower than a plain store.
#include "kernels/common/cpu/uncached_copy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/cpu/uncached_copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void write_lines_uncached(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) {
  constexpr std::size_t kLine = 64;
  const hn::CappedTag<std::uint8_t, kLine> tag;
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLine);
  const std::size_t tail = bytes - (bytes - head) % kLine;
  if (head > 0) std::memcpy(to, from, head);
  for (std::size_t i = head; i < tail; i += hn::Lanes(tag)) {
    hn::Stream(hn::LoadU(tag, from + i), tag, to + i);
  }
  if (tail < bytes) std::memcpy(to + tail, from + tail, bytes - tail);
}

}  // namespace
}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol {

HWY_EXPORT(write_lines_uncached);

void* uncached_copy(void* to, const void* from, std::size_t bytes) noexcept {
  HWY_DYNAMIC_DISPATCH(write_lines_uncached)
  (static_cast<std::uint8_t*>(to), static_cast<const std::uint8_t*>(from), bytes);
  return to;
}

void finish_uncached_copies() { hwy::FlushStream(); }

}  // namespace costvol
#endif
