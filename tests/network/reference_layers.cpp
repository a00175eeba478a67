#include <cmath>

#include "tests/network/reference.h"

namespace costvol::reference {

Channels apply_layer(const network::Layer& layer, const Channels& input) {
  const int fan_in = layer.side * layer.side * layer.inputs;
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(layer.weights);
  const auto weights = make_grid<int>(fan_in, layer.outputs, [&](int i, int output) {
    const int byte = bytes[output / 16 * 16 * fan_in + i / 4 * 64 + output % 16 * 4 + i % 4];
    return byte < 128 ? byte : byte - 256;
  });
  return grid_like<std::vector<int>>(input, [&](int x, int y) {
    std::vector<int> window;
    for (int j = y - layer.side / 2; j <= y + layer.side / 2; ++j) {
      for (int i = x - layer.side / 2; i <= x + layer.side / 2; ++i) {
        if (input.contains(i, j)) {
          window.insert(window.end(), input(i, j).begin(), input(i, j).end());
        } else {
          window.resize(window.size() + layer.inputs);
        }
      }
    }
    std::vector<int> result(layer.outputs);
    for (int output = 0; output < layer.outputs; ++output) {
      const int* const row = &weights(0, output);
      int sum = layer.biases[output];
      for (int i = 0; i < fan_in; ++i) sum += row[i] * window[i];
      const auto value =
          static_cast<int>(std::rint(static_cast<float>(sum) * layer.scales[output]));
      result[output] = std::clamp(value + (layer.side == 3 ? input(x, y)[output] : 0), 0, 127);
    }
    return result;
  });
}

Channels halve_channels(const Channels& fine) {
  return make_grid<std::vector<int>>(
      (fine.width + 1) / 2, (fine.height + 1) / 2, [&](int x, int y) {
        std::vector<int> all;
        for (const int j : {2 * y, 2 * y + 1}) {
          for (const int i : {2 * x, 2 * x + 1})
            all.insert(all.end(), fine.clamped(i, j).begin(), fine.clamped(i, j).end());
        }
        return all;
      });
}

Channels merge_channels(const Channels& fine, const Channels& coarse, int shift) {
  return grid_like<std::vector<int>>(fine, [&](int x, int y) {
    std::vector<int> all = fine(x, y);
    const std::vector<int>& more = coarse(x >> shift, y >> shift);
    all.insert(all.end(), more.begin(), more.end());
    return all;
  });
}

}  // namespace costvol::reference
