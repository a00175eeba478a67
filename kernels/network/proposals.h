// Which candidates each stage has. A change here needs new weights.
#pragma once

#include "kernels/network/fields.h"

namespace costvol::network {

/// Where candidates come from: the stage before, the matcher's two fields, and those of `Reach`.
enum Source : std::uint8_t { kCurrent, kFirst, kSecond, kReached };
inline constexpr int kSources = kReached + kReachFields;

/// The current field is that of the stage before. The others have the stage's own cells.
COSTVOL_HOST_DEVICE constexpr int current_shift(int shift) {
  return smaller(shift + 1, kQuarterShift);
}

/// The value of a source's cell (dx, dy) away. A current one is carried here along its slopes, and
/// then nudged by whole pixels.
struct Proposal {
  int source;
  int dx = 0;
  int dy = 0;
  int nudge_u = 0;
  int nudge_v = 0;
};

COSTVOL_HOST_DEVICE constexpr int candidate_count(int shift) {
  return shift == 0 ? 8 : shift == 1 ? 12 : 26;
}

/// A finer stage has the first few of a coarser one's.
COSTVOL_HOST_DEVICE constexpr Proposal proposal_at(int index, int components) {
  constexpr int kFirstReached = 20;
  if (index < 3) return {index};
  if (index == 3) return {kSecond, 1};  // That field has gaps.
  if (index >= kFirstReached) return {kReached + index - kFirstReached};

  // The others come in fours.
  const int sign = index % 2 == 0 ? -1 : 1;
  const int across = index % 4 < 2 ? sign : 0;
  const int down = sign - across;
  if (index / 4 == 3)
    return components == 1 ? Proposal{kCurrent, 0, 0, across + 3 * down}
                           : Proposal{kCurrent, 0, 0, across, down};
  const int distance = index / 4 == 1 ? 1 : index / 4 == 2 ? 3 : 9;
  return {kCurrent, distance * across, distance * down};
}

}  // namespace costvol::network
