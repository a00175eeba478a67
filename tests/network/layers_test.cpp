// Each kind of layer, against plain loops.
#include "kernels/network/steps.h"
#include "tests/network/fixture.h"

namespace costvol::test {
namespace {

class Layers : public NetworkTest {
 protected:
  void expect_convolution(LayerPair layer, const reference::Channels& input) {
    const reference::Channels expected = reference::apply_layer(layer.host, input);
    const network::Sheets from = upload_channels(input);
    for (const bool uses_dot_products : {true, false}) {
      layer.device.uses_dot_products = uses_dot_products;
      const network::Sheets to = sheets(from.size, from.count);
      run([&](const auto& backend) { network::convolve(backend, layer.device, from, to); });
      EXPECT_TRUE(same_bits(download_channels(to), expected));
    }
  }

  void expect_encoding(const network::Supplier& supplier, const reference::Channels& supplied,
                       int outputs) {
    const LayerPair layer = random_layer({static_cast<int>(supplied(0, 0).size()), outputs, 1});
    const network::Sheets to = sheets({supplied.width, supplied.height}, outputs / 4);
    run([&](const auto& backend) { network::encode(backend, supplier, layer.device, to); });
    EXPECT_TRUE(same_bits(download_channels(to), reference::apply_layer(layer.host, supplied)));
  }
};

TEST_P(Layers, Convolve) {
  for (const Size size : kStageSizes) {
    const int channels = size.area() < 1000 ? 48 : 16;
    expect_convolution(random_layer({channels, channels, 3}), random_channels(size, channels));
  }
}

TEST_P(Layers, DoNotSaturateAtTheExtremes) {
  for (const int weight : {-128, 127})
    expect_convolution(random_layer({48, 48, 3}, weight), random_channels({35, 3}, 48, 127));
}

TEST_P(Layers, HalveAndMerge) {
  for (const Size size : kStageSizes) {
    const reference::Channels fine = random_channels(size, 16);
    const reference::Channels coarse = random_channels(network::cells_of(size, 1), 32);
    expect_encoding(network::Halve{upload_channels(fine)}, reference::halve_channels(fine), 48);
    expect_encoding(network::Merge{upload_channels(fine), upload_channels(coarse)},
                    reference::merge_channels(fine, coarse, 1), 16);
  }
}

COSTVOL_RUN_ON(Layers, all_backends());

TEST(LayerShapes, SuitTheKernels) {
  for (const network::Task task : {network::Task::stereo, network::Task::flow}) {
    for (const network::LayerShape& shape : network::layer_shapes(task)) {
      EXPECT_EQ(shape.inputs % network::kGroup + shape.outputs % network::kGroup, 0);
      EXPECT_LE(std::max(shape.inputs, shape.outputs), network::kMostChannels);
      EXPECT_TRUE(shape.side == 1 || shape.inputs == shape.outputs);
    }
  }
}

}  // namespace
}  // namespace costvol::test
