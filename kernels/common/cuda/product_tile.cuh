// A block's square tile of a matrix product, with or without tensor cores. All kinds have the same
// interface, so row all-pairs and the lookup are each written once. A block may hold several tiles,
// each with `kThreads` of its threads.
#pragma once

#include "kernels/common/cuda/split_tile.cuh"
#include "kernels/common/cuda/terms.cuh"
#include "kernels/common/cuda/tile_layout.cuh"

namespace costvol {

/// A thread keeps two by two blocks of sums, each a vector wide and as many rows high.
template <class RealType, Term kTerm>
class ScalarTile {
 public:
  using Real = RealType;
  using Slot = Real;
  static constexpr int kSide = 64;
  static constexpr int kDepth = 16;
  static constexpr int kStages = 3;
  static constexpr int kVector = kWidest<Real>;
  static constexpr int kAcross = kSide / (2 * kVector);
  static constexpr int kThreads = kAcross * kAcross;
  static constexpr int kLeastBlocks = is_signed(kTerm) ? 1 : divide_up(384, kThreads);
  static constexpr int kPitch = skewed_pitch<Real>(kSide);
  static constexpr int kSumsPitch = kPitch;
  static constexpr int kOperandSlots = kSide * kDepth + kSide;

  /// Along the depth, a gap follows each thread's run of lines, to move the next to other banks.
  COSTVOL_HOST_DEVICE static constexpr int slot(Depth depth, int index, int k) {
    return depth == Depth::along_lines ? index * kDepth + index / kVector * kVector + k
                                       : k * kPitch + index;
  }

  template <Depth kLeft, Depth kRight>
  __device__ void add(const Real* left, const Real* right, Size /*needed*/) {
    left += slot(kLeft, first_row(), 0);
    right += slot(kRight, first_column(), 0);
#pragma unroll 1
    for (int step = 0; step < kDepth; step += kVector) {
      const Operand<kLeft> rows(left + slot(kLeft, 0, step));
      const Operand<kRight> columns(right + slot(kRight, 0, step));
#pragma unroll
      for (int k = 0; k < kVector; ++k) {
#pragma unroll
        for (int i = 0; i < 2 * kVector; ++i) {
          if constexpr (is_signed(kTerm)) total_left_[i] += rows(i, k);
#pragma unroll
          for (int j = 0; j < 2 * kVector; ++j) {
            add_term<kTerm>(sums_[i][j / kVector][j % kVector], rows(i, k), columns(j, k),
                            own_[i][j / kVector][j % kVector]);
          }
        }
      }
    }
  }

  /// From a row-major tile in shared memory.
  __device__ void read_own(const Real* tile, int pitch, DType dtype) {
    for_each_place([&](int i, int half, int row, int column) {
      own_[i][half] = as_own<kTerm>(load_widest(tile + row * pitch + column), dtype);
    });
  }

  /// Calls `visit(row, column, sums)` for runs of this thread's sums along a row.
  template <class Visit>
  __device__ void for_each_run(const Visit& visit) const {
    for_each_place([&](int i, int half, int row, int column) {
      Widest<Real> run = sums_[i][half];
      if constexpr (is_signed(kTerm)) {
#pragma unroll
        for (int k = 0; k < kVector; ++k) run[k] = signed_sum(run[k], total_left_[i]);
      }
      visit(row, column, run);
    });
  }

 private:
  // A thread's rows or columns, over a vector's worth of depth.
  template <Depth kDirection>
  struct Operand {
    __device__ explicit Operand(const Real* first) {
#pragma unroll
      for (int i = 0; i < 2 * kVector; ++i) {
        const int half = i / kVector * (kSide / 2);
        vectors[i] = load_widest(first + (kDirection == Depth::along_lines
                                              ? slot(kDirection, half + i % kVector, 0)
                                              : slot(kDirection, half, i % kVector)));
      }
    }
    __device__ Real operator()(int i, int k) const {
      return kDirection == Depth::along_lines ? vectors[i][k]
                                              : vectors[i / kVector * kVector + k][i % kVector];
    }

    Widest<Real> vectors[2 * kVector];
  };

  // Four neighbouring threads form a square, so that each read from shared memory serves two.
  __device__ static int first_row() {
    return (thread_index() / 2 % 2 + thread_index() % kThreads / (2 * kAcross) * 2) * kVector;
  }
  __device__ static int first_column() {
    return (thread_index() % 2 + thread_index() / 4 % (kAcross / 2) * 2) * kVector;
  }

  template <class Visit>
  __device__ static void for_each_place(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < 2 * kVector; ++i) {
      const int row = first_row() + i / kVector * (kSide / 2) + i % kVector;
      visit(i, 0, row, first_column());
      visit(i, 1, row, first_column() + kSide / 2);
    }
  }

  Widest<Real> sums_[2 * kVector][2] = {};
  Widest<Real> own_[2 * kVector][2] = {};
  Real total_left_[2 * kVector] = {};
};

/// A warp keeps half of the rows, in 32 columns.
template <class Half, int kSideValue>
class TensorTile {
 public:
  using Real = float;
  using Slot = Half;
  static constexpr int kSide = kSideValue;
  /// A large tile is limited by the L2 cache, which is quickest with whole lines of 128 bytes.
  static constexpr int kDepth = kSide / 2;
  static constexpr int kStages = kSide == 128 ? 3 : 4;
  static constexpr int kLeastBlocks = 2;
  static constexpr int kSumsPitch = kSide + 8;
  static constexpr int kThreads = 2 * kSide;
  static constexpr int kOperandSlots = kSide * skewed_pitch<Half>(kDepth);

  COSTVOL_HOST_DEVICE static constexpr int slot(Depth depth, int index, int k) {
    return depth == Depth::along_lines ? index * pitch(depth) + k : k * pitch(depth) + index;
  }

  /// Sums outside `needed` may be left out.
  template <Depth kLeft, Depth kRight>
  __device__ void add(const Half* left, const Half* right, Size needed) {
    if (!needed.contains(first_column(), first_row())) return;
    left += slot(kLeft, first_row(), 0) + lane_slot<kLeft, Order::rows_first>(pitch(kLeft));
    right += slot(kRight, first_column(), 0) + lane_slot<kRight, Order::depth_first>(pitch(kRight));
#pragma unroll
    for (int k = 0; k < kDepth; k += kMmaDepth) {
      const Blocks columns[2] = {load_blocks<kRight>(right + slot(kRight, 0, k)),
                                 load_blocks<kRight>(right + slot(kRight, 16, k))};
#pragma unroll
      for (int i = 0; i < kDown; ++i) {
        const Blocks rows = load_blocks<kLeft>(left + slot(kLeft, 16 * i, k));
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          multiply_blocks<Half>(sums_[i][j], rows, columns[j / 2].words + j % 2 * 2);
        }
      }
    }
  }

  template <class Visit>
  __device__ void for_each_run(const Visit& visit) const {
#pragma unroll
    for (int i = 0; i < 2 * kDown; ++i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const float* const pair = sums_[i / 2][j] + i % 2 * 2;
        visit(first_row() + 8 * i + fragment_row(), first_column() + 8 * j + fragment_column(),
              Vector<float, 2>{{pair[0], pair[1]}});
      }
    }
  }

 private:
  static constexpr int kDown = kSide / 2 / 16;

  COSTVOL_HOST_DEVICE static constexpr int pitch(Depth depth) {
    return skewed_pitch<Half>(depth == Depth::along_lines ? kDepth : kSide);
  }
  __device__ static int first_row() { return warp_index() % 2 * (kSide / 2); }
  __device__ static int first_column() { return warp_index() % (kThreads / kWarp) / 2 * 32; }

  float sums_[kDown][4][4] = {};
};

/// Calls `visit(row, column, sum)` for each of this thread's sums.
template <class Tile, class Visit>
__device__ void for_each_sum(const Tile& tile, const Visit& visit) {
  tile.for_each_run([&](int row, int column, auto run) {
#pragma unroll
    for (int k = 0; k < static_cast<int>(sizeof run / sizeof run[0]); ++k) {
      visit(row, column + k, run[k]);
    }
  });
}

/// A step's buffer holds the left operand and then the right one.
template <class Tile>
inline constexpr int kBufferSlots = 2 * Tile::kOperandSlots;

/// Names a type for a generic lambda.
template <class T>
struct Kind {
  using Type = T;
};

/// Calls `work` with the Kind of tile that multiplies `dtype` best on the current device.
template <int kTensorSide, class Work>
void with_product_tile(DType dtype, const Work& work) {
  if (dtype == DType::float32 && has_warpgroups()) return work(Kind<SplitTile>());
  if (suits_tensor_cores(dtype, gpu::capacity())) {
    if (dtype == DType::float16) return work(Kind<TensorTile<__half, kTensorSide>>());
    return work(Kind<TensorTile<__nv_bfloat16, kTensorSide>>());
  }
  with_real_type(dtype,
                 [&](auto zero) { work(Kind<ScalarTile<decltype(zero), Term::product>>()); });
}

}  // namespace costvol
