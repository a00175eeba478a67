// Picks a tile's shape for the problem and the GPU at hand, by a rough model of its time.
#pragma once

#include <optional>

#include "kernels/cuda/staging.cuh"

namespace costvol::kernels {

/// What bringing a byte from the L2 cache adds to a multiprocessor's time. Part of it is hidden.
inline constexpr double kClocksPerByte = 0.03;

/// Keeps the quickest of the plans that it is shown.
template <class Plan>
class TileChoice {
 public:
  explicit TileChoice(const gpu::Capacity& capacity)
      : multiprocessors_(capacity.multiprocessors),
        // Two blocks should share a multiprocessor, so that one works while the other waits.
        shared_limit_(smaller(capacity.shared_bytes, 112 << 10)) {}

  /// False if the plan does not fit.
  bool consider(const Plan& plan, const LaunchShape& shape, double clocks_per_block) {
    if (shape.shared_bytes > shared_limit_) return false;
    const double clocks =
        clocks_per_block * divide_up<std::int64_t>(shape.blocks, multiprocessors_);
    if (!best_ || clocks < least_clocks_) {
      best_ = plan;
      least_clocks_ = clocks;
    }
    return true;
  }

  const std::optional<Plan>& best() const { return best_; }

 private:
  int multiprocessors_;
  int shared_limit_;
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

}  // namespace costvol::kernels
