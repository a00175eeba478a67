// Semi-global aggregation, first along columns and then along rows.
//
// A path tells each pixel, for each candidate k, what the pixels behind it would pay for k:
//
//   total(k)   = min(255, cost(k) + message(k))                       at the previous pixel
//   message(k) = min(total(k), total(k - 1) + rise, total(k + 1) + fall, floor + jump) - floor
//
// where floor is the lowest total. A pass adds a share of its two opposite paths to the cost, and
// the rows take the columns' result as their cost. So every pixel hears from the whole image, not
// just from a cross, and one byte per candidate is all that passes between the two.
#pragma once

#include <cstdint>

#include "kernels/common/image.h"
#include "kernels/stereo/cost_source.h"
#include "kernels/stereo/disparity.h"

namespace costvol::stereo {

/// A pass gives min(255, cost + (both messages, divided by 2^shift and rounded up)).
inline constexpr int kColumnShift = 2;
inline constexpr int kRowShift = 1;

/// The bounds keep a step plus a jump within a byte.
inline constexpr int kMaxStepPenalty = 63;
inline constexpr int kMaxJumpPenalty = 192;

/// For a path that runs down or right. The opposite path swaps rise and fall.
struct Penalties {
  int rise;  ///< The disparity grows by 1.
  int fall;  ///< It shrinks by 1.
  int jump;  ///< Any larger change.

  COSTVOL_HOST_DEVICE Penalties reversed() const { return {fall, rise, jump}; }

  /// Depth edges mostly lie on image edges, so the penalties shrink with the colour distance.
  COSTVOL_HOST_DEVICE Penalties across(int edge) const {
    constexpr int kHalvesSteps = 48;
    constexpr int kHalvesJumps = 12;
    constexpr int kLeastJump = 16;
    // penalty * halving_edge / (halving_edge + edge), rounded down. Floats are much quicker on a
    // GPU, and half a unit more in the dividend keeps their rounding from changing the result.
    const auto shrunk = [edge](int penalty, int halving_edge) {
      const auto dividend = static_cast<float>(2 * penalty * halving_edge + 1);
      const auto divisor = static_cast<float>(2 * (halving_edge + edge));
#ifdef __CUDA_ARCH__
      return static_cast<int>(__fdividef(dividend, divisor));
#else
      return static_cast<int>(dividend / divisor);
#endif
    };
    return {shrunk(rise, kHalvesSteps), shrunk(fall, kHalvesSteps),
            larger(shrunk(jump, kHalvesJumps), smaller(jump, kLeastJump))};
  }
};

struct AggregateColumnsArgs {
  const CostSource* cost;
  Raster<const Colour> guide;
  Penalties penalties;
  Volume sums;
  Scratch scratch;
};

void aggregate_columns(const Cpu& cpu, const AggregateColumnsArgs& args);
void aggregate_columns(const Cuda& cuda, const AggregateColumnsArgs& args);

/// A pixel's lowest sum in the top byte and its candidate below, so that the least value wins and
/// ties go to the first candidate.
using Winner = std::uint32_t;
inline constexpr int kWinnerSumShift = 24;
inline constexpr Winner kWinnerCandidateMask = (1U << kWinnerSumShift) - 1;

/// From the low byte up: the sums just below and just above the winner, and the lowest of all the
/// others. One that does not exist is kWorstCost.
using Rivals = std::uint32_t;

COSTVOL_HOST_DEVICE constexpr Winner make_winner(unsigned sum, unsigned candidate) {
  return sum << kWinnerSumShift | candidate;
}
COSTVOL_HOST_DEVICE constexpr Rivals make_rivals(unsigned below, unsigned above, unsigned other) {
  return below | above << 8 | other << 16;
}

struct Matches {
  Raster<Winner> winners;
  Raster<Rivals> rivals;
};

/// The row sums are never stored: each pixel's winner is picked as soon as they are complete.
struct AggregateRowsArgs {
  Volume costs;  ///< May be overwritten.
  Raster<const Colour> guide;
  Penalties penalties;
  Matches matches;
  Scratch scratch;
};

void aggregate_rows(const Cpu& cpu, const AggregateRowsArgs& args);
void aggregate_rows(const Cuda& cuda, const AggregateRowsArgs& args);

/// Both passes need a second volume as scratch on the GPU. On the CPU each thread needs this much.
std::int64_t aggregation_bytes_per_thread(Size size, int pitch);

}  // namespace costvol::stereo
