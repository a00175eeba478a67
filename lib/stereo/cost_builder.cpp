#include "stereo/cost_builder.h"

#include "kernels/stereo/cost_features.h"
#include "ops/correlation_plan.h"

namespace costvol::stereo {
namespace {

// For the CPU threads' buffers. The band's take at most half a megabyte each.
constexpr std::int64_t kThreadBytes = 4 << 20;

// A band of matched rows, and the memory that it is built in.
struct Band {
  Band(Arena& arena, const Settings& settings, Size size)
      : window(settings.cost == MatchingCost::subtract ? 3 : 1),
        // A window needs the rows between the matched ones too.
        stride(window > 1 ? settings.stages.row_step : 1),
        channels(feature_channels(*settings.cost)),
        feature_rows((size.height - 1) * stride + window),
        pitch(round_up(size.width, 16)),
        features{arena.take<float>(channels * feature_rows * pitch),
                 arena.take<float>(channels * feature_rows * pitch)},
        volume(arena.take<float>(std::int64_t{settings.candidates.count} * size.height * pitch)) {
    // The operator's own volume also has the window's margin.
    const std::int64_t inner =
        window > 1 ? std::int64_t{settings.candidates.count} * feature_rows * (pitch + 16) : 0;
    const std::int64_t box_sum_rows = 3 * pitch * std::int64_t{sizeof(double)};
    scratch.bytes = inner * std::int64_t{sizeof(float)} + box_sum_rows + kThreadBytes;
    scratch.data = arena.take<std::uint8_t>(scratch.bytes);
  }

  int window;
  int stride;
  int channels;
  int feature_rows;
  std::int64_t pitch;
  std::array<float*, 2> features;
  float* volume;
  Scratch scratch;
};

}  // namespace

std::int64_t builder_bytes(const Settings& settings, Size band) {
  return settings.cost && !settings.is_census() ? bytes_for<Band>(settings, band) : 0;
}

template <class Backend>
void build_costs(const Backend& backend, const Settings& settings, const Workspace& memory) {
  const Size matched = memory.costs.size;
  const Candidates candidates = settings.candidates;
  CorrelationOptions options = disparity_correlation(
      candidates.first, candidates.last(),
      settings.cost == MatchingCost::multiply ? Comparison::multiply : Comparison::subtract);
  for (int y = 0; y < matched.height; y += memory.builder_rows) {
    const int rows = std::min(memory.builder_rows, matched.height - y);
    Arena arena(memory.builder_scratch.data);
    const Band band(arena, settings, {matched.width, rows});
    options.kernel = band.window;
    options.padding = {band.window / 2, 0};
    options.stride = {1, band.stride};

    const Dims shape{1, band.channels, band.feature_rows, matched.width};
    const auto describe = [&](const ViewRasters& view, float* features) {
      cost_features(backend, {*settings.cost,
                              memory.size,
                              view.grey,
                              view.colour,
                              y * settings.stages.row_step - band.window / 2,
                              settings.stages.row_step / band.stride,
                              band.feature_rows,
                              {features, band.pitch}});
      return ConstView(features, shape, {0, band.feature_rows * band.pitch, band.pitch, 1});
    };
    const View volume(band.volume, {1, candidates.count, rows, matched.width},
                      {0, rows * band.pitch, band.pitch, 1});
    ops::CorrelationPlan(shape, options)
        .forward(backend, describe(memory.left, band.features[0]),
                 describe(memory.right, band.features[1]), volume, band.scratch);
    quantise_costs(backend,
                   {as_slice(volume), candidates, settings.cost_scale, memory.costs.rows(y, rows)});
  }
}

template void build_costs(const Cpu&, const Settings&, const Workspace&);
#if COSTVOL_WITH_CUDA
template void build_costs(const Cuda&, const Settings&, const Workspace&);
#endif

}  // namespace costvol::stereo
