#include "tests/network/fixture.h"

#include <cmath>

namespace costvol::test {

NetworkTest::LayerPair NetworkTest::random_layer(const network::LayerShape& shape,
                                                 std::optional<int> every_weight) {
  const std::int64_t count = shape.outputs;
  const std::int64_t fan_in = std::int64_t{shape.side} * shape.side * shape.inputs;
  const Array host(DType::uint8, {(8 + fan_in) * count});
  const Array device(DType::uint8, host.shape(), context.device());
  numbers_.insert(numbers_.end(), {host, device});

  auto* const biases = static_cast<std::int32_t*>(host.data());
  auto* const scales = reinterpret_cast<float*>(biases + count);
  const float spread =
      every_weight ? 64 * static_cast<float>(fan_in) : 50 * std::sqrt(static_cast<float>(fan_in));
  for (int i = 0; i < count; ++i) {
    scales[i] = static_cast<float>(random(1, 1000)) / (2500 * spread);
    biases[i] = static_cast<int>(static_cast<float>(random(-10, 70)) / larger(scales[i], 1e-5F));
  }
  std::generate_n(reinterpret_cast<std::int8_t*>(scales + count), fan_in * count, [&] {
    return static_cast<std::int8_t>(every_weight.value_or(random(-128, 127)));
  });
  copy(context, host, device);

  const auto layer_in = [&](const Array& memory) {
    const auto* const words = static_cast<const std::int32_t*>(memory.data());
    return network::Layer{shape, words, reinterpret_cast<const float*>(words + count),
                          words + 2 * count};
  };
  return {layer_in(host), layer_in(device)};
}

reference::Channels NetworkTest::random_channels(Size size, int count, int lowest) {
  return reference::make_grid<std::vector<int>>(size.width, size.height, [&](int, int) {
    return random_grid<int>({count, 1}, lowest, network::kMostActive).values;
  });
}

network::Sheets NetworkTest::sheets(Size size, int count) {
  Arena measure;
  network::take_sheets(measure, size, count);
  Arena arena(device_bytes(measure.used()));
  return network::take_sheets(arena, size, count);
}

void NetworkTest::fill(const Raster<std::int32_t>& sheet, const Grid<std::int32_t>& values) {
  const Dims shape{values.height, std::int64_t{4} * values.width};
  copy(context, ConstView(reinterpret_cast<const std::uint8_t*>(values.values.data()), shape),
       View(sheet.data, DType::uint8, shape, {4 * sheet.stride, 1}, context.device()));
}

network::Sheets NetworkTest::upload_channels(const reference::Channels& channels) {
  const auto result =
      sheets({channels.width, channels.height}, static_cast<int>(channels(0, 0).size() / 4));
  for (int sheet = 0; sheet < result.count; ++sheet) {
    fill({result[sheet].data - 1, result.stride},
         reference::make_grid<std::int32_t>(channels.width + 2, channels.height, [&](int x, int y) {
           int quad = 0;
           for (int i = 0; channels.contains(x - 1, y) && i < 4; ++i)
             quad |= channels(x - 1, y)[4 * sheet + i] << 8 * i;
           return quad;
         }));
  }
  return result;
}

reference::Channels NetworkTest::download_channels(const network::Sheets& from) {
  reference::Channels channels(from.size.width, from.size.height);
  for (int sheet = 0; sheet < from.count; ++sheet) {
    const Grid<std::int32_t> quads = download(from[sheet], from.size);
    for (std::size_t cell = 0; cell < quads.values.size(); ++cell) {
      for (int i = 0; i < 4; ++i)
        channels.values[cell].push_back(quads.values[cell] >> 8 * i & 255);
    }
  }
  return channels;
}

}  // namespace costvol::test
