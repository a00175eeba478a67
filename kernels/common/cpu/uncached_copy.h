// A copy whose destination bypasses the cache.
#pragma once

#include <cstddef>

namespace costvol {

/// As `memcpy`.
void* uncached_copy(void* to, const void* from, std::size_t bytes) noexcept;
/// Call this before another thread reads what this one has copied.
void finish_uncached_copies();

}  // namespace costvol
