// A vector for data that grows with an image. When memory runs out, its error says how much.
#pragma once

#include <vector>

#include "core/memory.h"

namespace costvol {

template <class T>
struct HostAllocator {
  using value_type = T;

  HostAllocator() = default;
  template <class Other>
  explicit HostAllocator(const HostAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    try {
      return std::allocator<T>().allocate(count);
    } catch (const std::bad_alloc&) {
      fail_out_of_memory(Device::cpu(), static_cast<std::int64_t>(count * sizeof(T)));
    }
  }
  void deallocate(T* memory, std::size_t count) { std::allocator<T>().deallocate(memory, count); }

  bool operator==(const HostAllocator&) const = default;
};

template <class T>
using HostVector = std::vector<T, HostAllocator<T>>;

}  // namespace costvol
