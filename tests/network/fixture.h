// What a test of the network needs: layers and sheets on the back end's device.
#pragma once

#include "tests/network/reference.h"
#include "tests/support/stage_fixture.h"

namespace costvol::test {

class NetworkTest : public StageTest {
 protected:
  struct LayerPair {
    network::Layer host;
    network::Layer device;
  };

  /// Its outputs take all their values, unless all weights are given.
  LayerPair random_layer(const network::LayerShape& shape, std::optional<int> every_weight = {});

  reference::Channels random_channels(Size size, int count, int lowest = 0);
  network::Sheets sheets(Size size, int count);
  /// A 3x3 layer expects what other layers leave beside each row.
  network::Sheets upload_channels(const reference::Channels& channels);
  reference::Channels download_channels(const network::Sheets& from);
  void fill(const Raster<std::int32_t>& sheet, const Grid<std::int32_t>& values);

 private:
  std::vector<Array> numbers_;
};

}  // namespace costvol::test
