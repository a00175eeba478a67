// Products of floats on tensor cores. A float is the sum of two TF32 numbers, and three of their
// four products give 20 good bits. An infinity gives NaN.
#pragma once

#include "kernels/common/cuda/tensor_core.cuh"

namespace costvol {

/// Only the data-centre chips do TF32 at more than three times their rate for floats.
inline bool suits_split_floats(DType dtype, const gpu::Capacity& capacity) {
  return dtype == DType::float32 && capacity.has_tensor_cores &&
         (capacity.architecture == 80 || capacity.architecture / 10 == 9 ||
          capacity.architecture / 10 == 10);
}

/// A warp's 32 rows or columns, over a depth of 16. A lane holds four of each, from `first_index()`
/// and `first_depth()`, which are four wide reads whichever way the operand lies.
class SplitOperand {
 public:
  static constexpr int kIndices = 32;
  static constexpr int kDepth = 16;

  __device__ static int first_index() { return 4 * fragment_row(); }
  __device__ static int first_depth() { return 2 * fragment_column(); }

  /// `value_at(index, depth)` counts from the lane's first.
  template <class ValueAt>
  __device__ explicit SplitOperand(const ValueAt& value_at) {
    constexpr unsigned kTf32Bits = 0xFFFFE000;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const float value = value_at(i / 4, i % 4);
      parts_[0][i / 4][i % 4] = __float_as_uint(value) & kTf32Bits;
      parts_[1][i / 4][i % 4] = __float_as_uint(value - __uint_as_float(parts_[0][i / 4][i % 4]));
    }
  }

  /// From the lane's first slot in shared memory.
  template <Depth kDirection>
  __device__ static SplitOperand load(const float* first, int line_pitch) {
    Widest<float> lines[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) lines[i] = load_widest(first + i * line_pitch);
    return SplitOperand([&](int index, int k) {
      return kDirection == Depth::along_lines ? lines[index][k] : lines[k][index];
    });
  }

  /// Adds the products of each lane's rows `upper` and `lower` with each lane's `column` of
  /// `right`. A lane gets those of its own two rows, with the columns of the lanes whose
  /// `first_index()` is twice its `first_depth()`, and four more.
  __device__ void multiply(int upper, int lower, const SplitOperand& right, int column,
                           float (&sums)[4]) const {
    // Tensor cores round their sums towards zero, which would add up over a long depth.
    float part[4] = {};
#pragma unroll
    for (int term = 0; term < 6; ++term) {
      [[maybe_unused]] const int k = term % 2 * 2;
      [[maybe_unused]] const auto& rows = parts_[term / 2 == 0 ? 1 : 0];
      [[maybe_unused]] const auto& columns = right.parts_[term / 2 == 1 ? 1 : 0];
#if __CUDA_ARCH__ >= 800
      asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
          "{%8, %9}, {%0, %1, %2, %3};"
          : "+f"(part[0]), "+f"(part[1]), "+f"(part[2]), "+f"(part[3])
          : "r"(rows[upper][k]), "r"(rows[lower][k]), "r"(rows[upper][k + 1]),
            "r"(rows[lower][k + 1]), "r"(columns[column][k]), "r"(columns[column][k + 1]));
#endif
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) sums[i] += part[i];
  }

 private:
  unsigned parts_[2][4][4];  ///< The high and the low ones, by index and depth.
};

}  // namespace costvol
