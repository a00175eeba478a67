#include "heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

namespace costvol::cli {

// By default each array is mapped anew, and its page faults take a sixth of one pair's time.
void prepare_heap() {
#ifdef __GLIBC__
  constexpr int kHugePage = 2 << 20;
  constexpr int kLargestKept = 32 << 20;  // The most that glibc takes.
  mallopt(M_MMAP_THRESHOLD, kLargestKept);
  mallopt(M_TRIM_THRESHOLD, 8 * kLargestKept);
  mallopt(M_ARENA_MAX, 1);  // One thread makes an array, and another frees it.

  // The advice outlasts the block, and takes no memory until that is used.
  constexpr int kFirstBytes = kLargestKept - 2 * kHugePage;
  if (void* const first = std::aligned_alloc(kHugePage, kFirstBytes); first != nullptr) {
    madvise(first, kFirstBytes, MADV_HUGEPAGE);
    std::free(first);
  }
#endif
}

}  // namespace costvol::cli
