// The tile of product_tile.cuh for floats on Hopper's tensor cores.
#pragma once

#include "kernels/common/cuda/tile_layout.cuh"
#include "kernels/common/cuda/warpgroup.cuh"

namespace costvol {

/// A float is the sum of two TF32 numbers, and three of their four products give 20 good
/// bits. An infinity gives NaN.
class SplitTile {
 public:
  using Real = float;
  using Slot = float;
  static constexpr int kSide = WarpgroupSums::kSide;
  static constexpr int kDepth = 32;
  static constexpr int kStages = 3;
  static constexpr int kLeastBlocks = 4;
  static constexpr int kSumsPitch = kSide + 8;
  static constexpr int kThreads = kWarpgroup;
  static constexpr int kOperandSlots = kSide * (kDepth + 4);

  /// Either pitch puts a warp's 8 rows at 4 depths into different banks.
  COSTVOL_HOST_DEVICE static constexpr int slot(Depth depth, int index, int k) {
    return depth == Depth::along_lines ? index * (kDepth + 4) + k : k * (kSide + 8) + index;
  }

  /// The whole block takes part. The parts of `right` overwrite it and the operand before it.
  template <Depth kLeft, Depth kRight>
  __device__ void add(const float* left, const float* right, Size /*needed*/) {
    constexpr int kSteps = kDepth / 8;
    float rows[kSteps][4];
    left += slot(kLeft, WarpgroupSums::first_row(), lane_index() % 4);
#pragma unroll
    for (int i = 0; i < 4 * kSteps; ++i)
      rows[i / 4][i % 4] = left[slot(kLeft, i % 2 * 8, i / 2 * 4)];
    auto* const high = const_cast<float*>(right);
    float* const low = high - kOperandSlots;
    split_into_cores<kRight>(right, high, low);

    unsigned highs[kSteps][4];
    unsigned lows[kSteps][4];
#pragma unroll
    for (int i = 0; i < 4 * kSteps; ++i) {
      const float value = rows[i / 4][i % 4];
      highs[i / 4][i % 4] = __float_as_uint(high_part(value));
      lows[i / 4][i % 4] = __float_as_uint(value - high_part(value));
    }
    const auto cores = [](const float* parts, int step) {
      return describe_cores(parts, kCoreBytes, kCoresDeep * kCoreBytes) +
             step * (2 * kCoreBytes >> 4);
    };
    // Tensor cores round their sums towards zero, which would add up over a long depth.
    WarpgroupSums part;
    part.begin();
    part.multiply_tf32<false>(lows[0], cores(high, 0));
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (step > 0) part.multiply_tf32<true>(lows[step], cores(high, step));
      part.multiply_tf32<true>(highs[step], cores(low, step));
      part.multiply_tf32<true>(highs[step], cores(high, step));
    }
    part.wait();
#pragma unroll
    for (int i = 0; i < 32; ++i) sums_.cells[i / 4][i % 4] += part.cells[i / 4][i % 4];
  }

  template <class Visit>
  __device__ void for_each_run(const Visit& visit) const {
    sums_.for_each_run(visit);
  }

 private:
  static constexpr int kCoresDeep = kDepth / 4;

  __device__ static float high_part(float value) {
    return __uint_as_float(__float_as_uint(value) & 0xFFFFE000);
  }

  // A thread takes half the depth of one column.
  template <Depth kDirection>
  __device__ static void split_into_cores(const float* operand, float* high, float* low) {
    constexpr int kCores = kCoresDeep / 2;
    const int index = threadIdx.x % kSide;
    const int first_core = threadIdx.x / kSide % 2 * kCores;
    operand += slot(kDirection, index, 4 * first_core);
    Widest<float> values[kCores];
#pragma unroll
    for (int core = 0; core < kCores; ++core) {
      const auto at = [&](int k) { return operand[slot(kDirection, 0, 4 * core + k)]; };
      values[core] = kDirection == Depth::along_lines ? load_widest(operand + 4 * core)
                                                      : Widest<float>{{at(0), at(1), at(2), at(3)}};
    }
    __syncthreads();
#pragma unroll
    for (int core = 0; core < kCores; ++core) {
      Widest<float> rest;
#pragma unroll
      for (int k = 0; k < 4; ++k) rest[k] = values[core][k] - high_part(values[core][k]);
      const int line = (index / 8 * kCoresDeep + first_core + core) * 8 + index % 8;
      reinterpret_cast<Widest<float>*>(high)[line] =
          values[core];  // The instruction drops the rest.
      reinterpret_cast<Widest<float>*>(low)[line] = rest;
    }
    publish_operands();
  }

  WarpgroupSums sums_{};
};

}  // namespace costvol
