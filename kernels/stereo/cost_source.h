// What aggregation asks of a matching cost. Implement this to match with another cost.
#pragma once

#include <cstdint>

#include "kernels/stereo/volume.h"

namespace costvol::stereo {

/// The CPU makes costs a strip of up to this many columns at a time, and uses them while they are
/// cached.
inline constexpr int kStripColumns = 16;
/// What a source may keep between the rows of a strip.
constexpr std::int64_t strip_state_bytes(std::int64_t pitch) {
  return (4 * kStripColumns + 2) * pitch + std::int64_t{5} * kMaxLanes;
}

/// A strip's rows are requested in order, from y = 0.
struct StripRow {
  int first_column;
  int columns;
  int y;
  int pitch;
  std::uint8_t* costs;  ///< Receives `columns` pixels. Their last vector may be written whole.
  std::uint8_t* state;
};

/// Costs are low for a good match, and padded to the pitch with kWorstCost.
class CostSource {
 public:
  virtual ~CostSource() = default;
  /// Called from several threads at once, for different strips.
  virtual void fill(const StripRow& row) const = 0;
  virtual void fill(const Cuda& cuda, const Volume& volume) const = 0;
  /// Whether half a strip takes about half the time.
  virtual bool suits_narrow_strips() const { return false; }
};

}  // namespace costvol::stereo
