// Picks a tile's shape for the problem and the GPU at hand, by a rough model of its time.
#pragma once

#include <optional>

#include "kernels/common/cuda/tile_layout.cuh"

namespace costvol {

/// What bringing a byte from the L2 cache adds to a multiprocessor's time. Part of it is hidden.
inline constexpr double kClocksPerByte = 0.03;

/// For one sheet of a tile. A row that starts or ends within a memory sector brings all of it.
inline double bytes_moved(const TileLayout& tile, const Slice& input) {
  return tile.size.height * (tile.size.width * input.element_bytes + 32.0);
}

/// Keeps the quickest of the plans that it is shown.
template <class Plan>
class TileChoice {
 public:
  /// A multiprocessor has registers for `resident_threads`.
  TileChoice(const gpu::Capacity& capacity, int resident_threads)
      : multiprocessors_(capacity.multiprocessors),
        shared_bytes_(capacity.shared_bytes),
        resident_threads_(resident_threads) {}

  /// False if the plan does not fit. The clocks are for one block on a busy multiprocessor.
  bool consider(const Plan& plan, const LaunchShape& shape, double work_clocks,
                double memory_clocks) {
    // Two blocks should share a multiprocessor, so that one works while the other waits.
    constexpr int kMostSharedBytes = 112 << 10;
    constexpr int kSchedulers = 4;
    constexpr int kBusyWarps = 10;
    if (shape.shared_bytes > smaller(shared_bytes_, kMostSharedBytes)) return false;
    const int resident =
        smaller(resident_threads_ / shape.threads, shared_bytes_ / shape.shared_bytes);
    const int warps = shape.threads / kWarp;
    const auto wave = [&](int blocks) {
      if (blocks == 0) return 0.0;
      return work_clocks / warps * larger(round_up(blocks * warps, kSchedulers), kBusyWarps) +
             blocks * memory_clocks;
    };
    const auto blocks = divide_up<std::int64_t>(shape.blocks, multiprocessors_);
    const double clocks =
        blocks / resident * wave(resident) + wave(static_cast<int>(blocks % resident));
    if (!best_ || clocks < least_clocks_) {
      best_ = plan;
      least_clocks_ = clocks;
    }
    return true;
  }

  const std::optional<Plan>& best() const { return best_; }

 private:
  int multiprocessors_;
  int shared_bytes_;
  int resident_threads_;
  std::optional<Plan> best_;
  double least_clocks_ = 0;
};

/// Tensor cores take a band in blocks of 16 columns, which need not start where the band does.
/// Gives the columns to start early by, so that `source` can move in the widest granules that cost
/// no block more. `span` is how many columns the band covers.
inline int aligning_shift(const Slice& source, int span) {
  if (source.column_stride != 1) return 0;
  const auto shift_for = [&](int granule) {
    return static_cast<int>(element_address(source) & (granule - 1));
  };
  const int least_blocks = divide_up(span + shift_for(2), 16);
  for (const int granule : {8, 4}) {
    if (divide_up(span + shift_for(granule), 16) == least_blocks) return shift_for(granule);
  }
  return shift_for(2);
}

}  // namespace costvol
