// Where everything lies in a refiner's memory.
#pragma once

#include "network/design.h"

namespace costvol::network {

/// What the stages of one size use.
struct LevelMemory {
  Field first;
  Field second;
  Field chosen;
  Sheets mixed;  ///< A block's 1x1 layer writes here, and its 3x3 layer reads.
  Sheets hidden;
};

struct ContextMemory {
  Sheets mixed;
  Sheets hidden;
};

struct Workspace {
  Workspace(Arena& arena, Size size, Task task);
  static Workspace at(void* block, Size size, Task task) {
    Arena arena(block);
    return {arena, size, task};
  }

  /// Dense, at full size.
  Raster<std::int32_t> result(int component) const {
    return levels[0].chosen.sheets[Field::kFirstComponent + component];
  }
  Raster<const float> chances() const {
    const Raster<std::int32_t> tags = levels[0].chosen.sheets[Field::kTag];
    return {reinterpret_cast<const float*>(tags.data), tags.stride};
  }

  Clues clues;                                            ///< It comes first.
  std::array<LevelMemory, kQuarterShift + 1> levels;      ///< By shift.
  std::array<ContextMemory, kContextLevels + 1> context;  ///< From a quarter of the size down.
  Field draft;                                            ///< What the first stage chooses.
  Sheets slopes;
  std::array<Field, kReachFields> reached;
};

}  // namespace costvol::network
