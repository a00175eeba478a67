// What one CPU thread keeps while it aggregates a strip of columns, or some rows.
#pragma once

#include <cstdint>

#include "kernels/stereo/cost_source.h"

namespace costvol::stereo {

/// How many pixels share each vector of `lanes` bytes: one, or one for each 16 bytes.
constexpr int columns_per_vector(int pitch, int lanes) {
  return pitch % lanes != 0 ? lanes / 16 : 1;
}

/// Along a row, a pixel with no more candidates would mostly wait for the lowest of them.
inline constexpr int kShortPitch = 64;

constexpr int rows_per_vector(int pitch, int lanes) {
  return pitch <= kShortPitch ? larger(lanes / 16, 1) : columns_per_vector(pitch, lanes);
}

struct StripMemory {
  /// `pixels` share a vector.
  StripMemory(Arena& arena, Size strip, std::int64_t pitch, int pixels)
      : row_bytes(pitch * round_up(strip.width, pixels)),
        costs(arena.take<std::uint8_t>(row_bytes * strip.height)),
        messages(arena.take<std::uint8_t>(row_bytes * strip.height)),
        edges(arena.take<std::uint8_t>(std::int64_t{kStripColumns} * (strip.height + 1))),
        totals(arena.take<std::uint8_t>(2 *
                                        (row_bytes + std::int64_t{kStripColumns + 1} * kMaxLanes))),
        sums(arena.take<std::uint8_t>(row_bytes)),
        cost_state(arena.take<std::uint8_t>(strip_state_bytes(pitch))) {}

  std::int64_t row_bytes;
  std::uint8_t* costs;
  std::uint8_t* messages;
  std::uint8_t* edges;  ///< Row y has those between image rows y - 1 and y.
  std::uint8_t* totals;
  std::uint8_t* sums;  ///< One row, on its way out.
  std::uint8_t* cost_state;
};

struct RowMemory {
  RowMemory(Arena& arena, int width, std::int64_t pitch, int rows)
      : messages(arena.take<std::uint8_t>(rows * pitch * width)),
        edges(take_raster<std::uint8_t>(arena, {width + 1 + kMaxLanes, rows})),
        totals(arena.take<std::uint8_t>(2 * pitch * rows)),
        right_batch(take_batch(arena, rows * pitch)),
        left_batch(take_batch(arena, rows * pitch)) {}

  static std::uint8_t* take_batch(Arena& arena, std::int64_t column_bytes) {
    return arena.take<std::uint8_t>(16 * (column_bytes + kMaxLanes) + kMaxLanes);
  }

  std::uint8_t* messages;
  Raster<std::uint8_t> edges;  ///< Entry x is between columns x - 1 and x.
  std::uint8_t* totals;
  std::uint8_t* right_batch;  ///< A SumBatch for each direction.
  std::uint8_t* left_batch;
};

}  // namespace costvol::stereo
