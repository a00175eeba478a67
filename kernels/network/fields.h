// The steps that make fields for a stage to choose from. Each `size` counts the result's cells.
#pragma once

#include "kernels/network/sheets.h"

namespace costvol::network {

/// Takes both of the matcher's fields at the sites of coarser cells.
struct Subsample {
  Size size;
  Field from[2];
  Field to[2];
};

/// Slopes are per pixel, with two more fractional bits than displacements.
inline constexpr int kSlopeBits = 2;
inline constexpr int kSteepestSlope = 2 << (kFractionBits + kSlopeBits);

/// Of a field at a quarter of the size: for each component a sheet along x, then one along y. Each
/// is the median over three lines of the median of three steps, which an edge cannot spoil.
struct FindSlopes {
  Size size;
  Field field;
  Sheets slopes;
};

inline constexpr int kLeastTrust = 72;
inline constexpr int kReachSteps = 11;
inline constexpr int kReachFields = 6;

/// 2, 3, 4, 6, 8 and so on, to 64 cells.
COSTVOL_HOST_DEVICE constexpr int reach_distance(int step) { return (2 + step % 2) << step / 2; }

/// Bridges blank and hidden areas. Four fields have the nearest trusted cell to the left, to the
/// right, above and below, carried along its slope; two more have the straight lines between those
/// pairs. Trust falls with distance. Where nothing is found, the cell's own value has no trust.
struct Reach {
  Size size;
  Field field;
  Sheets slopes;
  Field found[kReachFields];
};

}  // namespace costvol::network
