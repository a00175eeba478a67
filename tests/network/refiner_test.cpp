// The whole refiner with random weights and clues, against plain loops.
#include "network/refiner.h"

#include "costvol/matching.h"
#include "kernels/flow/output.h"
#include "kernels/stereo/publish.h"
#include "tests/network/fixture.h"
#include "tests/support/chance.h"

namespace costvol::test {
namespace {

using network::Task;
using reference::Displacement;
using reference::grid_like;
using reference::Guess;

class Refiner : public NetworkTest {
 protected:
  // A slope with noise, and outliers that leave the image.
  Grid<Displacement> random_displacements(Size size, Task task, int offset) {
    return reference::make_grid<Displacement>(size.width, size.height, [&](int x, int y) {
      if (random(0, 9) == 0) return Displacement{offset / 256 * 256, 0};
      const int noise = random(0, 9) == 0 ? 20000 : 300;
      return Displacement{offset + 9 * x - 30 * y + random(-noise, noise),
                          task == Task::flow ? 11 * y - 3 * x + random(-noise, noise) : 0};
    });
  }

  void fill_components(const network::Sheets& to, const Grid<Displacement>& values) {
    for (int c = 0; c < to.count; ++c)
      fill(to[c], grid_like<std::int32_t>(values, [&](int x, int y) { return values(x, y)[c]; }));
  }

  Grid<Guess> random_field(const network::Sheets& to, Task task, int offset) {
    const Grid<Displacement> values = random_displacements(to.size, task, offset);
    const Grid<Colour> colours = random_guide(to.size);
    const Grid<int> trusts = random_grid<int>(to.size, 0, 90);
    fill(to[0], grid_like<std::int32_t>(
                    values, [&](int x, int y) { return colours(x, y) | trusts(x, y) << 24; }));
    fill_components(to.part(1, to.count - 1), values);
    return grid_like<Guess>(values, [&](int x, int y) {
      return Guess{values(x, y), colours(x, y), trusts(x, y)};
    });
  }

  template <Task kTask>
  void expect_reference(Size size, int offset) {
    std::vector<network::Layer> host_layers;
    std::vector<network::Layer> layers;
    for (const network::LayerShape& shape : network::layer_shapes(kTask)) {
      const LayerPair layer = random_layer(shape);
      host_layers.push_back(layer.host);
      layers.push_back(layer.device);
    }
    const auto memory = network::Workspace::at(
        device_bytes(bytes_for<network::Workspace>(size, kTask)), size, kTask);
    run([&]<class Backend>(const Backend& backend) {
      const network::Refiner<kTask, Backend> refiner(backend, memory);
      const auto random_image = [&](const network::Sheets& to) {
        const Grid<Grey> grey = random_grid<Grey>(size, 0, 12000);
        const Grid<Colour> colour = random_guide(size);
        refiner.describe(upload(grey), upload(colour), to);
        return reference::look_at(grey, colour);
      };
      const reference::RefinerClues clues{random_image(memory.clues.own),
                                          random_image(memory.clues.other),
                                          random_displacements(size, kTask, -offset),
                                          random_field(memory.clues.first.sheets, kTask, offset),
                                          random_field(memory.clues.second.sheets, kTask, offset)};
      fill_components(memory.clues.way_back, clues.way_back);
      refiner.refine(layers);

      const Grid<Guess> expected = reference::refine(kTask, clues, host_layers);
      for (int c = 0; c < network::components_of(kTask); ++c) {
        EXPECT_TRUE(same_bits(download(memory.result(c), size),
                              grid_like<std::int32_t>(expected, [&](int x, int y) {
                                return expected(x, y).value[c];
                              })));
      }
      const Raster<float> chances{const_cast<float*>(memory.chances().data),
                                  memory.chances().stride};
      EXPECT_TRUE(same_bits(download(chances, size), grid_like<float>(expected, [&](int x, int y) {
                              return reference::chance_of_trust(expected(x, y).trust);
                            })));
    });
  }
};

constexpr Size kSizes[] = {{1, 1}, {5, 3}, {2, 70}, {64, 5}, {131, 21}, {290, 3}};

TEST_P(Refiner, OfStereoEqualsTheReference) {
  for (const Size size : kSizes) expect_reference<Task::stereo>(size, -700);
  expect_reference<Task::stereo>({20, 9}, 256 * kMaxImageSide);
}

TEST_P(Refiner, OfFlowEqualsTheReference) {
  for (const Size size : kSizes) expect_reference<Task::flow>(size, 400);
  expect_reference<Task::flow>({20, 9}, -256 * kMaxImageSide);
}

COSTVOL_RUN_ON(Refiner, all_backends());

TEST(Chances, AreWithinAPointOfTheOddsThatTrainingAssumes) {
  for (int trust = 0; trust <= network::kMostActive; ++trust)
    EXPECT_NEAR(reference::chance_of_trust(trust), 1 / (1 + std::exp2((64 - trust) / 8.0)), 0.01);
}

TEST(Chances, OfScoresFollowTheirTables) {
  for (const ChanceTable& table : {stereo::score_table(), flow::score_table()}) {
    for (int percent = 0; percent <= 100; ++percent)
      EXPECT_NEAR(table.chance_of(static_cast<float>(percent) / 100),
                  reference::chance_in(table, percent / 100.0), 1e-6);
  }
}

}  // namespace
}  // namespace costvol::test
