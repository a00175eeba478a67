// A block's square tile of a matrix product, with or without tensor cores. Both kinds have the same
// interface, so row all-pairs and the lookup are each written once.
#pragma once

#include "kernels/cuda/box.cuh"
#include "kernels/cuda/tensor_core.cuh"
#include "kernels/cuda/terms.cuh"

namespace costvol::kernels {

/// An operand is read in lines, which run along the depth or across it. They may lie anywhere.
struct Lines {
  Depth depth;
  int element_bytes;
  int granule;
  std::int64_t element_stride;
};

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
  static constexpr int kPitch = skewed_pitch<Real>(kSide);
  static constexpr int kOperandSlots = kDepth * kPitch;

  /// Lines along the depth are transposed as they arrive, so they must come in single words.
  COSTVOL_HOST_DEVICE static int widest_granule(Depth depth, int element_bytes) {
    return depth == Depth::along_lines ? larger(4 / element_bytes, 1) : kVector;
  }
  __device__ static constexpr int slot(Depth /*depth*/, int index, int k) {
    return k * kPitch + index;
  }

  __device__ void add(const Real* left, Depth /*left_depth*/, const Real* right,
                      Depth /*right_depth*/, Size /*needed*/) {
    left += first_row();
    right += first_column();
#pragma unroll 4
    for (int k = 0; k < kDepth; ++k, left += kPitch, right += kPitch) {
      const Widest<Real> rows[2] = {load_widest(left), load_widest(left + kSide / 2)};
      const Widest<Real> columns[2] = {load_widest(right), load_widest(right + kSide / 2)};
#pragma unroll
      for (int i = 0; i < 2 * kVector; ++i) {
        const Real row = rows[i / kVector][i % kVector];
        if constexpr (kTerm == Term::signed_left) total_left_[i] += row;
#pragma unroll
        for (int j = 0; j < 2 * kVector; ++j) {
          const int half = j / kVector;
          add_term<kTerm>(sums_[i][half][j % kVector], row, columns[half][j % kVector],
                          own_[i][half][j % kVector]);
        }
      }
    }
  }

  /// From a row-major tile in shared memory.
  __device__ void read_own(const Real* tile, int pitch) {
    for_each_place([&](int i, int half, int row, int column) {
      own_[i][half] = load_widest(tile + row * pitch + column);
    });
  }

  /// Calls `visit(row, column, sums)` for runs of this thread's sums along a row.
  template <class Visit>
  __device__ void for_each_run(const Visit& visit) const {
    for_each_place([&](int i, int half, int row, int column) {
      Widest<Real> run = sums_[i][half];
      if constexpr (kTerm == Term::signed_left) {
#pragma unroll
        for (int k = 0; k < kVector; ++k) run[k] = signed_sum(run[k], total_left_[i]);
      }
      visit(row, column, run);
    });
  }

 private:
  // Four neighbouring threads form a square, so that each read from shared memory serves two.
  __device__ static int first_row() {
    return (thread_index() / 2 % 2 + thread_index() / (2 * kAcross) * 2) * kVector;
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
  static constexpr int kDepth = 32;
  static constexpr int kStages = 4;
  static constexpr int kThreads = 2 * kSide;
  static constexpr int kOperandSlots = kSide * skewed_pitch<Half>(kDepth);

  COSTVOL_HOST_DEVICE static int widest_granule(Depth /*depth*/, int /*element_bytes*/) {
    return kWidest<Half>;
  }
  __device__ static constexpr int slot(Depth depth, int index, int k) {
    return depth == Depth::along_lines ? index * pitch(depth) + k : k * pitch(depth) + index;
  }

  /// Sums outside `needed` may be left out.
  __device__ void add(const Half* left, Depth left_depth, const Half* right, Depth right_depth,
                      Size needed) {
    if (!needed.contains(first_column(), first_row())) return;
    if (left_depth == Depth::along_lines) return add<Depth::along_lines>(left, right, right_depth);
    add<Depth::across_lines>(left, right, right_depth);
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

  __device__ static constexpr int pitch(Depth depth) {
    return skewed_pitch<Half>(depth == Depth::along_lines ? kDepth : kSide);
  }
  __device__ static int first_row() { return warp_index() % 2 * (kSide / 2); }
  __device__ static int first_column() { return warp_index() / 2 * 32; }

  template <Depth kLeft>
  __device__ void add(const Half* left, const Half* right, Depth right_depth) {
    if (right_depth == Depth::along_lines) return add<kLeft, Depth::along_lines>(left, right);
    add<kLeft, Depth::across_lines>(left, right);
  }

  template <Depth kLeft, Depth kRight>
  __device__ void add(const Half* left, const Half* right) {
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
        for (int j = 0; j < 4; ++j)
          multiply_blocks<Half>(sums_[i][j], rows, columns[j / 2].words + j % 2 * 2);
      }
    }
  }

  float sums_[kDown][4][4] = {};
};

/// Calls `visit(row, column, sum)` for each of this thread's sums.
template <class Tile, class Visit>
__device__ void for_each_sum(const Tile& tile, const Visit& visit) {
  tile.for_each_run([&](int row, int column, auto run) {
#pragma unroll
    for (int k = 0; k < static_cast<int>(sizeof run / sizeof run[0]); ++k)
      visit(row, column + k, run[k]);
  });
}

/// The shared memory for `multiply_tiles`.
template <class Tile>
inline constexpr int kPipelineBytes = Tile::kStages * 2 * Tile::kOperandSlots *
                                      sizeof(typename Tile::Slot);

/// Applies `action` to one step of an operand. `line_at(i)` gives the start of a line's part in
/// this step, and whether it exists. `length` elements of each do.
template <class Tile, class Action, class LineAt>
__device__ void load_lines(const Action& action, typename Tile::Slot* operand, const Lines& lines,
                           int length, const LineAt& line_at) {
  const bool along = lines.depth == Depth::along_lines;
  const int granule_bits = __ffs(lines.granule) - 1;
  const int line_bits = __ffs(along ? Tile::kDepth : Tile::kSide) - 1 - granule_bits;
  const int element = (thread_index() & ((1 << line_bits) - 1)) << granule_bits;
  const int line_step = Tile::kThreads >> line_bits;
  const int line_pitch = Tile::slot(lines.depth, along, !along);
  const int element_pitch = Tile::slot(lines.depth, !along, along);
  const std::int64_t offset = element * lines.element_stride * lines.element_bytes;
  operand += element * element_pitch;
  with_granule_bytes<Action, typename Tile::Slot>(
      lines.granule * lines.element_bytes, [&](auto bytes) {
#pragma unroll 2
        for (int line = thread_index() >> line_bits; line < (along ? Tile::kSide : Tile::kDepth);
             line += line_step) {
          const auto [start, exists] = line_at(line);
          action.template granule<decltype(bytes)::value>(operand + line * line_pitch,
                                                          element_pitch, start + offset,
                                                          exists && element < length);
        }
      });
}

struct Line {
  const char* start;
  bool exists;
};

/// Adds `depth` terms to each sum. `load_left(action, operand, k)` and `load_right` bring the step
/// that starts at k. `buffers` has kPipelineBytes.
template <class Tile, class LoadLeft, class LoadRight>
__device__ void multiply_tiles(Tile& tile, typename Tile::Slot* buffers, DType dtype, int depth,
                               Size needed, Depth left_depth, const LoadLeft& load_left,
                               Depth right_depth, const LoadRight& load_right) {
  const auto left = [&](int buffer) { return buffers + 2 * buffer * Tile::kOperandSlots; };
  run_pipeline<Tile::kStages, typename Tile::Slot>(
      divide_up(depth, Tile::kDepth), dtype,
      [&](const auto& action, int step, int buffer) {
        load_right(action, left(buffer) + Tile::kOperandSlots, step * Tile::kDepth);
        load_left(action, left(buffer), step * Tile::kDepth);
      },
      [&](int /*step*/, int buffer) {
        tile.add(left(buffer), left_depth, left(buffer) + Tile::kOperandSlots, right_depth, needed);
      });
}

/// Names a type for a generic lambda.
template <class T>
struct Kind {
  using Type = T;
};

/// Calls `work` with the Kind of tile that multiplies `dtype` best on the current device.
template <int kTensorSide, class Work>
void with_product_tile(DType dtype, const Work& work) {
  if (suits_tensor_cores(dtype, gpu::capacity())) {
    if (dtype == DType::float16) return work(Kind<TensorTile<__half, kTensorSide>>());
    return work(Kind<TensorTile<__nv_bfloat16, kTensorSide>>());
  }
  with_real_type(dtype,
                 [&](auto zero) { work(Kind<ScalarTile<decltype(zero), Term::product>>()); });
}

}  // namespace costvol::kernels
