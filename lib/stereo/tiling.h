// Splits a frame that would not fit the memory limit into overlapping tiles: bands of rows where
// those fit, and columns too where they do not. The split depends on size and options alone.
#pragma once

#include <cstdint>

#include "stereo/settings.h"

namespace costvol::stereo {

struct Interval {
  int begin;
  int end;

  int length() const { return end - begin; }
};

/// One axis, in `count` parts. A part answers for its core, and sees `margin` more on both sides.
struct Split {
  int length;
  int count;
  int margin;

  Interval core(int part) const;
  Interval extent(int part) const;
  int longest_extent() const;
};

struct Tiling {
  Split rows;
  Split columns;

  bool is_whole() const { return rows.count == 1 && columns.count == 1; }
  Size largest_tile() const { return {columns.longest_extent(), rows.longest_extent()}; }
};

/// The tiling that repeats the least work. Throws if even the smallest tile does not fit.
Tiling plan_tiles(Size frame, const Settings& settings, std::int64_t memory_limit);

}  // namespace costvol::stereo
