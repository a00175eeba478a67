#include "network/design.h"

namespace costvol::network {

std::vector<LayerShape> layer_shapes(Task task) {
  std::vector<LayerShape> shapes;
  const auto add_block = [&](int inputs, int channels) {
    shapes.push_back({inputs, channels, 1});
    shapes.push_back({channels, channels, 3});
  };
  int inherited = 0;
  for (const int shift : kStageShifts) {
    const int candidates = candidate_count(shift);
    const int hidden = hidden_channels(shift);
    const int inputs = kCellChannels + candidates * kCandidateChannels + inherited;
    if (shift < kQuarterShift) {
      add_block(inputs, hidden);
    } else {
      shapes.push_back({inputs, hidden, 1});
      for (int level = 0; level < kContextLevels; ++level) add_block(4 * hidden, hidden);
      for (int level = 0; level < kContextLevels; ++level) add_block(2 * hidden, hidden);
    }
    shapes.push_back({hidden, round_up(candidates + components_of(task) + 1, kGroup), 1});
    inherited = hidden;
  }
  return shapes;
}

}  // namespace costvol::network
