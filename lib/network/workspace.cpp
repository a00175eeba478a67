#include "network/workspace.h"

namespace costvol::network {

Workspace::Workspace(Arena& arena, Size size, Task task) : clues(arena, size, components_of(task)) {
  const auto sheets = [&](int shift, int count) {
    return take_sheets(arena, cells_of(size, shift), count);
  };
  const auto field = [&](int shift) {
    return Field{sheets(shift, 1 + components_of(task)), shift};
  };
  for (int shift = 0; shift <= kQuarterShift; ++shift) {
    const int quads = hidden_channels(shift) / kQuad;
    levels[shift] = {shift == 0 ? clues.first : field(shift),
                     shift == 0 ? clues.second : field(shift), field(shift), sheets(shift, quads),
                     sheets(shift, quads)};
  }
  context[0] = {levels[kQuarterShift].mixed,
                sheets(kQuarterShift, hidden_channels(kQuarterShift) / kQuad)};
  for (int level = 1; level <= kContextLevels; ++level) {
    const int shift = kQuarterShift + level;
    context[level] = {sheets(shift, hidden_channels(kQuarterShift) / kQuad),
                      sheets(shift, hidden_channels(kQuarterShift) / kQuad)};
  }
  draft = field(kQuarterShift);
  slopes = sheets(kQuarterShift, 2 * components_of(task));
  for (Field& each : reached) each = field(kQuarterShift);
}

}  // namespace costvol::network
