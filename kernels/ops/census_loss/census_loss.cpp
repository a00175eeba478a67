#include <algorithm>

#include "kernels/ops/census_loss/census_steps.h"

namespace costvol::ops {
namespace {

class CensusBands {
 public:
  CensusBands(Arena& arena, const Cpu& cpu, const CensusJob& job)
      : cpu_(cpu),
        job_(job),
        height_(std::min(kRowsOfThread * cpu.threads(), size_of_maps(job.images[0]).height)) {
    for (int side = 0; side < 2; ++side) {
      step_.images[side] = DataRows(job.images[side]);
      step_.gradients[side] = DataRows(job.gradients[side]);
    }
    step_.weights = DataRows(job.mask);
    if (job.result == SsimResult::map)
      (job.is_backward() ? step_.weights : step_.map) = DataRows(job.out);
    step_.channels = static_cast<int>(job.images[0].shape()[1]);
    step_.size = size_of_maps(job.images[0]);
    step_.radius = job.radius;
    step_.sheets =
        take_rows(arena, job.out.dtype(),
                  {kWeightSheet + 1, std::min(height_ + 2 * job.radius, step_.size.height),
                   step_.size.width});
    step_.row_sums = arena.take<WeightedSum>(height_);
  }

  /// Gives the sums that `Steps` add to, in the order of the rows.
  template <class... Steps>
  WeightedSum run_on(Span items, double gradient_per_weight = 1) const {
    Census band = step_;
    band.gradient_per_weight = gradient_per_weight;
    WeightedSum total;
    for (band.item = items.begin; band.item < items.end; ++band.item) {
      for (int first = 0; first < band.size.height; first += height_) {
        band.rows = {first, std::min(first + height_, band.size.height)};
        std::fill_n(band.row_sums, height_, WeightedSum());
        (run(cpu_, job_.out.dtype(), Steps{band}), ...);
        for (int row = 0; row < band.rows.length(); ++row) total.add(band.row_sums[row]);
      }
    }
    return total;
  }

 private:
  static constexpr int kRowsOfThread = 32;

  const Cpu& cpu_;
  const CensusJob& job_;
  int height_;
  Census step_{};
};

}  // namespace

std::int64_t scratch_bytes(const Cpu& cpu, const CensusJob& job) {
  return bytes_for<CensusBands>(cpu, job);
}

void run(const Cpu& cpu, const CensusJob& job, Scratch scratch) {
  Arena arena(scratch.data);
  const CensusBands bands(arena, cpu, job);
  const Span all{0, static_cast<int>(job.images[0].shape()[0])};
  if (job.result == SsimResult::map) {
    job.is_backward() ? bands.run_on<CensusSheets, CensusGradients>(all)
                      : bands.run_on<CensusSheets, CensusLosses>(all);
    return;
  }
  with_float_type(job.out.dtype(), [&]<class T>(T /*zero*/) {
    for (int index = 0; index < job.out.shape()[0]; ++index) {
      const Span items = job.result == SsimResult::mean ? all : Span{index, index + 1};
      T& mean = *as_slice(job.out).at<T>(0, 0, 0, index);
      if (job.is_backward()) {
        const WeightedSum grad{static_cast<RealFor<T>>(mean),
                               bands.run_on<CensusWeights>(items).weight};
        bands.run_on<CensusSheets, CensusGradients>(items, grad.mean());
      } else {
        mean = static_cast<T>(
            static_cast<RealFor<T>>(bands.run_on<CensusSheets, CensusLosses>(items).mean()));
      }
    }
  });
}

}  // namespace costvol::ops
