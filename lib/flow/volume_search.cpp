#include "flow/volume_search.h"

#include "flow/settings.h"
#include "kernels/flow/steps.h"
#include "ops/correlation_plan.h"

namespace costvol::flow {
namespace {

using flow::kCellSide;

// Where the first seed has its first tap. The operator crops as much from the far side.
constexpr int kCrop = kCellCentre + kFirstTap;

// The features that give exactly one output for each cell.
Size operand_size(Size cells) {
  constexpr int kRim = 2 * kCrop + (kTaps - 1) * kTapSpacing + 1 - kCellSide;
  return {cells.width * kCellSide + kRim, cells.height * kCellSide + kRim};
}

// A few rows of the window are built at a time. Before its box sum the operator holds each of their
// displacements for every `step`th pixel.
constexpr int kEntriesPerPixel = 100;

int rows_at_a_time(const SearchWindow& window) {
  return std::max(1, kEntriesPerPixel * window.step * window.step / window.side());
}

}  // namespace

std::int64_t volume_search_bytes(Size image, MatchingCost cost) {
  if (cost == MatchingCost::census) return 0;
  constexpr std::int64_t kThreadBytes = 4 << 20;
  // The entries, at most a quarter as many sums, the operands, and the operator's copy of those.
  constexpr std::int64_t kFloatsPerPixel = kEntriesPerPixel + kEntriesPerPixel / 4 + 2 * 8;
  const Size size = operand_size(cells_of(size_of_level(image, kQuarterLevel)));
  const Size padded{size.width + 32, size.height + 2};
  return padded.area() * kFloatsPerPixel * std::int64_t{sizeof(float)} + kThreadBytes;
}

template <class Backend>
void search_volume(const Backend& backend, const DescribedPair& pair, const SearchWindow& window,
                   Raster<std::int32_t> finds, Scratch scratch) {
  const Size cells = cells_of(pair.image);
  const Size size = operand_size(cells);
  const int channels = ExpandFeatures::channels(pair.cost);
  const std::int64_t pitch = round_up(size.width, 16);
  Arena arena(scratch.data);
  auto* const own = arena.take<float>(channels * pitch * size.height);
  auto* const other = arena.take<float>(channels * pitch * size.height);
  auto* const volume = arena.take<float>(cells.area() * window.side() * rows_at_a_time(window));
  run(backend, ExpandFeatures{size, pair, {own, pitch}, {other, pitch}});

  const Dims shape{1, channels, size.height, size.width};
  const Dims strides{0, pitch * size.height, pitch, 1};
  CorrelationOptions options;
  options.comparison =
      pair.cost == MatchingCost::multiply ? Comparison::multiply : Comparison::subtract;
  options.step = window.step;
  options.kernel = kTaps;
  options.dilation = kTapSpacing;
  options.stride = kCellSide;
  options.padding = -kCrop;
  for (int first = 0; first < window.side(); first += rows_at_a_time(window)) {
    const int rows = std::min(rows_at_a_time(window), window.side() - first);
    options.patch = {window.side(), rows};
    options.first = {window.displacement(0), window.displacement(first)};
    ops::CorrelationPlan(shape, options)
        .forward(backend, ConstView(own, shape, strides), ConstView(other, shape, strides),
                 View(volume, {1, rows, window.side(), cells.height, cells.width}),
                 scratch.after(arena));
    run(backend, ScanVolume{cells, pair, window, first, rows, volume, finds});
  }
}

template void search_volume(const Cpu&, const DescribedPair&, const SearchWindow&,
                            Raster<std::int32_t>, Scratch);
#if COSTVOL_WITH_CUDA
template void search_volume(const Cuda&, const DescribedPair&, const SearchWindow&,
                            Raster<std::int32_t>, Scratch);
#endif

}  // namespace costvol::flow
