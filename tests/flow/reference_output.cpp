// The confidence and the occlusion of a flow.
#include <algorithm>
#include <cmath>

#include "kernels/flow/output.h"
#include "tests/flow/reference.h"
#include "tests/support/chance.h"

namespace costvol::reference {

Grid<float> flow_confidence(const FeaturePair& pair, const Grid<std::int32_t>& lengths,
                            const Field& flow) {
  return grid_like<float>(flow, [&](int x, int y) {
    const int length = lengths.clamped(x / 4, y / 4);
    if (length == flow::kEndlessLength) return 0.1;
    const double nearness = 1 / (1 + std::pow(length / 400.0, 2));
    const int cost = pair.cost({x, y}, end_pixel({x, y}, flow(x, y)));
    return chance_in(flow::score_table(), nearness * (128 - std::min(cost, 128)) / 128);
  });
}

Grid<std::uint8_t> flow_occlusion(const Field& forward, const Field& backward, const Field& flow) {
  const auto length = [](Vector vector) { return std::abs(vector.u) + std::abs(vector.v); };
  return grid_like<std::uint8_t>(flow, [&](int x, int y) {
    const Vector own = flow(x, y);
    const auto is_like_own = [&](Vector match) {
      return length(match - own) <= 2 + length(own) / 20;
    };
    const Offset end = end_pixel({x, y}, own);
    if (!flow.contains(end.x, end.y)) return 255;
    if (is_like_own(forward.clamped(x / 4, y / 4))) return 0;
    const Vector back = backward.clamped(end.x / 4, end.y / 4);
    return back == kUnmatched || is_like_own(back * -1) ? 0 : 255;
  });
}

}  // namespace costvol::reference
