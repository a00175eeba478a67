// What a test of one kernel needs: rasters and volumes on the back end's device, and random inputs.
#pragma once

#include <random>

#include "costvol/array.h"
#include "tests/stereo/reference.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {

using reference::Grid;

/// Smaller than every window, around the vector widths, and larger than the GPU's tiles.
inline constexpr Size kStageSizes[] = {{1, 1},  {5, 3},    {2, 19},  {17, 16},
                                       {64, 5}, {131, 37}, {290, 21}};

class StageTest : public BackendTest {
 protected:
  template <class Work>
  void run(const Work& work) {
    with_backend(context, context.device(), work);
  }

  int random(int low, int high) { return std::uniform_int_distribution(low, high)(generator_); }

  template <class T>
  Grid<T> random_grid(Size size, int low, int high) {
    return reference::make_grid<T>(size.width, size.height,
                                   [&](int, int) { return random(low, high); });
  }
  /// Mostly small colour steps, so that penalties and weights take all their values.
  Grid<Colour> random_guide(Size size);
  /// Noisy slanted patches with holes and outliers.
  reference::Disparities random_disparities(Size size, stereo::Candidates candidates);
  reference::Costs random_costs(Size size, int count, int highest);

  /// Filled with garbage, so that unwritten outputs and reads of padding show.
  std::uint8_t* device_bytes(std::int64_t count);

  template <class T>
  Raster<T> raster(Size size) {
    Arena measure;
    take_raster<T>(measure, size);
    Arena arena(device_bytes(measure.used()));
    return take_raster<T>(arena, size);
  }

  template <class T>
  Raster<T> upload(const Grid<T>& grid) {
    const Size size{grid.width, grid.height};
    const Raster<T> result = raster<T>(size);
    copy(context, bytes_of(const_cast<T*>(grid.values.data()), size, size.width, Device::cpu()),
         bytes_of(result.data, size, result.stride, context.device()));
    return result;
  }

  template <class T>
  Grid<T> download(Raster<T> from, Size size) {
    Grid<T> grid(size.width, size.height);
    copy(context, bytes_of(from.data, size, from.stride, context.device()),
         bytes_of(grid.values.data(), size, size.width, Device::cpu()));
    return grid;
  }

  stereo::Volume volume(Size size, int candidates);
  stereo::Volume upload(const reference::Costs& costs);
  /// Also checks the padding.
  reference::Costs download(const stereo::Volume& from, int candidates);
  /// Enough for the GPU, and for two of the CPU's three threads.
  Scratch scratch_for(const stereo::Volume& sums);

 private:
  template <class T>
  static View bytes_of(T* data, Size size, std::int64_t stride, Device device) {
    constexpr auto kBytes = static_cast<std::int64_t>(sizeof(T));
    return {data, DType::uint8, {size.height, size.width * kBytes}, {stride * kBytes, 1}, device};
  }

  std::mt19937 generator_{1};
  std::vector<Array> allocations_;
};

}  // namespace costvol::test
