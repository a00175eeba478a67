// The warp-wide matrix instructions. They do nothing before sm_80; `Capacity` tells if they are
// there.
//
// In each 8x8 block of an operand or of the sums, a lane holds row `fragment_row()`, and the two
// columns from `fragment_column()`. Operands have their depth along the columns.
#pragma once

#include "kernels/common/cuda/staging.cuh"

namespace costvol {

/// Each instruction sums over this many products.
inline constexpr int kMmaDepth = 16;

__device__ inline int fragment_row() { return lane_index() / 4; }
__device__ inline int fragment_column() { return 2 * (lane_index() % 4); }

inline bool suits_tensor_cores(DType dtype, const gpu::Capacity& capacity) {
  return size_of(dtype) == 2 && capacity.has_tensor_cores;
}

struct Blocks {
  unsigned words[4];
};

/// Which way an operand's depth runs in shared memory.
enum class Depth { along_lines, across_lines };

/// The order of the four blocks of a 16x16 operand.
enum class Order {
  rows_first,   ///< As a left operand takes them.
  depth_first,  ///< As two right operands do.
};

/// The slot that this lane passes to `load_blocks`, from the corner of a 16x16 operand.
template <Depth kDepth, Order kOrder>
__device__ int lane_slot(int line_pitch) {
  const int lane = lane_index();
  if ((kDepth == Depth::along_lines) == (kOrder == Order::rows_first)) {
    return lane % 16 * line_pitch + lane / 16 * 8;
  }
  return (lane % 8 + lane / 16 * 8) * line_pitch + (lane & 8);
}

template <Depth kDepth>
__device__ Blocks load_blocks([[maybe_unused]] const void* lane_line) {
  Blocks blocks{};
#if __CUDA_ARCH__ >= 800
  unsigned(&words)[4] = blocks.words;
  if constexpr (kDepth == Depth::along_lines) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(shared_address(lane_line)));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(shared_address(lane_line)));
  }
#endif
  return blocks;
}

/// Adds the product of 16 rows of `left` and the 8 rows in the two words of `right`. The first two
/// sums are in the upper block.
template <class Half>
__device__ void multiply_blocks([[maybe_unused]] float (&sums)[4],
                                [[maybe_unused]] const Blocks& left,
                                [[maybe_unused]] const unsigned* right) {
#if __CUDA_ARCH__ >= 800
#define COSTVOL_MMA(type)                                                               \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                            \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"            \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                      \
      : "r"(left.words[0]), "r"(left.words[1]), "r"(left.words[2]), "r"(left.words[3]), \
        "r"(right[0]), "r"(right[1]))
  if constexpr (std::is_same_v<Half, __half>) {
    COSTVOL_MMA("f16");
  } else {
    COSTVOL_MMA("bf16");
  }
#undef COSTVOL_MMA
#endif
}

}  // namespace costvol
