// What the refiner's steps hand to each other: stacks of rasters with 32 bits for each cell.
#pragma once

#include "kernels/common/image.h"

namespace costvol::network {

/// The CPU writes rows in runs of up to this many cells.
inline constexpr int kLongestRun = 32;

struct Sheets {
  std::int32_t* data = nullptr;
  Size size;
  int count = 0;
  int stride = 0;

  COSTVOL_HOST_DEVICE std::int64_t sheet_stride() const {
    return std::int64_t{stride} * size.height;
  }
  COSTVOL_HOST_DEVICE Raster<std::int32_t> operator[](int sheet) const {
    return {data + sheet * sheet_stride(), stride};
  }
  Sheets part(int first, int sheets) const {
    return {data == nullptr ? nullptr : (*this)[first].data, size, sheets, stride};
  }
};

/// Rows end in a gap that no run reaches, so each has a cell of its own before its first.
inline Sheets take_sheets(Arena& arena, Size size, int count) {
  const int stride = round_up(size.width, kLongestRun) + kLongestRun / 2;
  return {arena.take<std::int32_t>(std::int64_t{stride} * size.height * count,
                                   std::int64_t{2} * kMaxLanes),
          size, count, stride};
}

/// A cell of shift s is 2^s pixels wide and tall. It stands for one of them, its site.
inline constexpr int kQuarterShift = 2;

inline Size cells_of(Size image, int shift) { return tiles_for(image, {1 << shift, 1 << shift}); }

/// A displacement has 1 component in stereo and 2 in flow, each with this many fractional bits.
inline constexpr int kFractionBits = 8;

/// A displacement for each cell. Its tag has the colour that it belongs to, and in the top byte how
/// far it is trusted, from 0 to 127.
struct Field {
  static constexpr int kTag = 0;
  static constexpr int kFirstComponent = 1;

  Sheets sheets;
  int shift = 0;
};

}  // namespace costvol::network
