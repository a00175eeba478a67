// What one CPU thread keeps while it aggregates a strip of columns, or a row.
#pragma once

#include <cstdint>

#include "kernels/stereo/cost_source.h"

namespace costvol::stereo {

struct StripMemory {
  StripMemory(Arena& arena, Size size, std::int64_t pitch)
      : columns(smaller(size.width, kStripColumns)),
        costs(arena.take<std::uint8_t>(pitch * columns * size.height)),
        messages(arena.take<std::uint8_t>(pitch * columns * size.height)),
        edges(arena.take<std::uint8_t>(std::int64_t{kStripColumns} * (size.height + 1))),
        totals(arena.take<std::uint8_t>(pitch * columns)),
        cost_state(arena.take<std::uint8_t>(pitch * kStripStatePitches)) {}

  int columns;
  std::uint8_t* costs;
  std::uint8_t* messages;
  std::uint8_t* edges;  ///< Row y has those between image rows y - 1 and y.
  std::uint8_t* totals;
  std::uint8_t* cost_state;
};

struct RowMemory {
  RowMemory(Arena& arena, Size size, std::int64_t pitch)
      : sums(arena.take<std::uint8_t>(pitch * size.width)),
        edges(arena.take<std::uint8_t>(size.width + 1, kMaxLanes)),
        totals(arena.take<std::uint8_t>(2 * pitch)),
        near_winner(arena.take<std::uint8_t>(2 * pitch + 2)) {}

  std::uint8_t* sums;
  std::uint8_t* edges;  ///< Entry x is between columns x - 1 and x.
  std::uint8_t* totals;
  std::uint8_t* near_winner;  ///< A mask of three bytes in the middle of zeros.
};

}  // namespace costvol::stereo
