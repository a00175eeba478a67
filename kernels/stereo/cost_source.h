// What aggregation asks of a matching cost. Implement this to match with another cost.
#pragma once

#include <cstdint>

#include "kernels/stereo/volume.h"

namespace costvol::stereo {

/// The CPU makes costs a strip of this many columns at a time, and uses them while they are cached.
inline constexpr int kStripColumns = 16;
/// A source may keep this many pitches of bytes between the rows of a strip.
inline constexpr int kStripStatePitches = 3 * kStripColumns + 2;

/// A strip's rows are requested in order, from y = 0.
struct StripRow {
  int first_column;
  int columns;
  int y;
  int pitch;
  std::uint8_t* costs;  ///< Receives `columns` pixels.
  std::uint8_t* state;
};

/// Costs are low for a good match, and padded to the pitch with kWorstCost.
class CostSource {
 public:
  virtual ~CostSource() = default;
  /// Called from several threads at once, for different strips.
  virtual void fill(const StripRow& row) const = 0;
  virtual void fill(const Cuda& cuda, const Volume& volume) const = 0;
};

}  // namespace costvol::stereo
