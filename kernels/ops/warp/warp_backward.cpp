// Warp, backward. The field's gradient gathers, a run of pixels at a time. The image's scatters, so
// a task has a band of its rows to itself, and goes through the rows of the field that reach it.
// Each sum so keeps its order, whatever the threads.
#include "kernels/ops/warp/warp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/warp/warp_backward.cpp"
#include <hwy/foreach_target.h>

#include "kernels/ops/warp/warp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

template <class Real>
void field_gradient(const WarpBackwardArgs& backward, const PixelRun& run) {
  constexpr auto kReals = kTag<Real>;
  const WarpArgs& args = backward.forward;
  const RunSamples<Real> samples(args, run);
  RunCorners<Real> corners(args.image, samples);
  HWY_ALIGN Real grad_out[kLongestRun];
  HWY_ALIGN Real sums[2][kLongestRun] = {};
  for (int channel = 0; channel < args.channels(); ++channel) {
    corners.read(run.batch, channel);
    run.read(args.out, channel, grad_out);
    for (int i = 0; i < samples.count; i += kLanes<Real>) {
      const auto add = [&](Real* to, const RunTaps<Real>& along, Reals<Real> slope) HWY_ATTR {
        const Reals<Real> term = slope * hn::Load(kReals, grad_out + i);
        hn::Store(hn::Load(kReals, to + i) + RunTaps<Real>::where(along.has_slope + i, term),
                  kReals, to + i);
      };
      const Reals<Real> upper[2] = {corners(0, 0, i), corners(0, 1, i)};
      if (!args.is_flow()) {
        add(sums[0], samples.across, upper[0] - upper[1]);
        continue;
      }
      const Reals<Real> lower[2] = {corners(1, 0, i), corners(1, 1, i)};
      add(sums[0], samples.across, samples.down.mix(i, upper[1] - upper[0], lower[1] - lower[0]));
      add(sums[1], samples.down, samples.across.mix(i, lower[0] - upper[0], lower[1] - upper[1]));
    }
  }
  for (int axis = 0; axis < args.field.sheets; ++axis)
    run.write(sums[axis], backward.grad_field, axis);
}

// The rows of the image that a run's samples touch.
template <class Real>
Span rows_reached(const WarpArgs& args, const PixelRun& run) {
  RunTaps<Real> down;
  down.find_down(args, run);
  Span rows{INT32_MAX, 0};
  for (int i = 0; i < run.length(); ++i) {
    rows.begin = std::min(rows.begin, static_cast<int>(down.pixels[0][i]));
    rows.end = std::max(rows.end, static_cast<int>(down.pixels[1][i]) + 1);
  }
  return rows;
}

// A band has room for this many channels of each pixel, side by side. They share the finding of
// samples, and one short vector adds to them all.
constexpr int kBandChannels = 4;

struct Workspace {
  Workspace(Arena& arena, const WarpArgs& args)
      : channels(even_part(args.channels(), kBandChannels)),
        width(args.image_size().width),
        height(even_part(args.image_size().height,
                         std::clamp(kBandElements / kBandChannels / width, 4, 64))),
        runs_per_row(divide_up(args.size().width, kLongestRun)),
        tasks(task_count(std::int64_t{divide_up(args.image_size().height, height)} *
                         divide_up(args.channels(), channels) * args.batches())),
        worker_bytes(round_up(
            std::int64_t{kBandChannels} * (height * width + kMaxLanes) * args.field.element_bytes,
            kAlignment)),
        reaches(
            arena.take<Span>(std::int64_t{runs_per_row} * args.size().height * args.batches())) {}

  Span& reach_of(const WarpArgs& args, const PixelRun& run) const {
    return reaches[(std::int64_t{run.batch} * args.size().height + run.rows.begin) * runs_per_row +
                   run.columns.begin / kLongestRun];
  }

  // A band about fills the cache.
  static constexpr int kBandElements = 1 << 19;

  int channels;
  int width;
  int height;
  int runs_per_row;
  int tasks;
  std::int64_t worker_bytes;  // With room to read a whole vector at the end.
  Span* reaches;
};

// Where one corner of a run's samples falls in a band.
template <class Real>
struct BandCorner {
  BandCorner(const RunSamples<Real>& samples, int row, int column, Span rows, int width) {
    const int count = samples.count;
    for (int i = 0; i < count; i += kLanes<Real>) {
      hn::Store(samples.across.weight(column, i) * samples.down.weight(row, i), kTag<Real>,
                weights + i);
    }
    for (int i = 0; i < count; ++i) {
      const auto y = static_cast<int>(samples.down.pixels[row][i]);
      const auto x = static_cast<int>(samples.across.pixels[column][i]);
      const int held = clamped(y, rows.begin, rows.end - 1);
      // Without a branch, so that the compiler vectorises it.
      pixels[i] =
          ((held - rows.begin) * width + x) | (weights[i] == 0 ? -1 : 0) | (held != y ? -1 : 0);
    }
  }

  HWY_ALIGN Real weights[kLongestRun];
  HWY_ALIGN int pixels[kLongestRun];  ///< Negative outside the band, or without weight.
};

// Some rows of some channels of the image's gradient.
template <class Real>
class Band {
 public:
  Band(Arena arena, const WarpBackwardArgs& backward, const Workspace& memory, int task)
      : backward_(backward),
        memory_(memory),
        sums_(arena.take<Real>(memory.worker_bytes / sizeof(Real))) {
    const WarpArgs& args = backward.forward;
    TaskIndex index(task);
    const int top = memory.height * index.next(divide_up(args.image_size().height, memory.height));
    const int first = memory.channels * index.next(divide_up(args.channels(), memory.channels));
    batch_ = index.rest();
    rows_ = args.image.rows.within({top, top + memory.height});
    channels_ = {first, std::min(args.channels(), first + memory.channels)};
  }

  void compute() const {
    const WarpArgs& args = backward_.forward;
    std::fill(sums_, sums_at(rows_.end, kLanes<Real>), Real{0});
    for_each_run(batch_, args.field.rows, args.size().width, [&](const PixelRun& run) {
      if (memory_.reach_of(args, run).within(rows_).length() > 0) add(run);
    });
    for_each_run(batch_, rows_, memory_.width, [&](const PixelRun& run) { write(run); });
  }

 private:
  static constexpr auto kReals = kTag<Real>;

  Real* sums_at(int y, std::int64_t x) const {
    return sums_ + (std::int64_t{y - rows_.begin} * memory_.width + x) * kBandChannels;
  }

  void read_grad_out(const PixelRun& run, Real* side_by_side) const {
    HWY_ALIGN Real sheets[kBandChannels][kLongestRun];
    for (int c = 0; c < channels_.length(); ++c)
      run.read(backward_.forward.out, channels_.begin + c, sheets[c]);
    for (int i = 0; i < run.length(); i += kLanes<Real>) {
      const auto channel = [&](int c) HWY_ATTR {
        return c < channels_.length() ? hn::Load(kReals, sheets[c] + i) : hn::Zero(kReals);
      };
      hn::StoreInterleaved4(channel(0), channel(1), channel(2), channel(3), kReals,
                            side_by_side + i * kBandChannels);
    }
  }

  HWY_NOINLINE void add(const PixelRun& run) const {
    constexpr hn::CappedTag<Real, kBandChannels> kChannels;
    const RunSamples<Real> samples(backward_.forward, run);
    HWY_ALIGN Real grad_out[kLongestRun * kBandChannels];
    read_grad_out(run, grad_out);

    Real* const sums = sums_;  // The stores could change a member, as far as the compiler knows.
    const int count = run.length();
    // One corner at a time, so that neighbours do not wait for each other's sums.
    for (int corner = 0; corner < 2 * samples.rows; ++corner) {
      const BandCorner<Real> to(samples, corner / 2, corner % 2, rows_, memory_.width);
      for (int i = 0; i < count; ++i) {
        if (to.pixels[i] < 0) continue;
        const auto weight = hn::Set(kChannels, to.weights[i]);
        for (int c = 0; c < kBandChannels; c += std::min(kBandChannels, kLanes<Real>)) {
          Real* const sum = sums + std::int64_t{to.pixels[i]} * kBandChannels + c;
          const auto grad = hn::Load(kChannels, grad_out + i * kBandChannels + c);
          hn::Store(hn::MulAdd(weight, grad, hn::Load(kChannels, sum)), kChannels, sum);
        }
      }
    }
  }

  void write(const PixelRun& run) const {
    HWY_ALIGN Real sheets[kBandChannels][kLongestRun];
    for (int i = 0; i < run.length(); i += kLanes<Real>) {
      Reals<Real> values[kBandChannels];
      hn::LoadInterleaved4(kReals, sums_at(run.rows.begin, run.columns.begin + i), values[0],
                           values[1], values[2], values[3]);
      for (int c = 0; c < kBandChannels; ++c) hn::Store(values[c], kReals, sheets[c] + i);
    }
    for (int c = 0; c < channels_.length(); ++c)
      run.write(sheets[c], backward_.grad_image, channels_.begin + c);
  }

  const WarpBackwardArgs& backward_;
  const Workspace& memory_;
  Real* sums_;
  int batch_;
  Span rows_;
  Span channels_;
};

std::int64_t warp_backward_bytes(const Cpu& cpu, const WarpBackwardArgs& backward) {
  if (backward.grad_image.data == nullptr) return 0;
  Arena measure;
  const Workspace memory(measure, backward.forward);
  return measure.used() + std::min(cpu.threads(), memory.tasks) * memory.worker_bytes;
}

template <class Real>
void run_gradients(const Cpu& cpu, const WarpBackwardArgs& backward, Scratch scratch) {
  const WarpArgs& args = backward.forward;
  if (backward.grad_field.data != nullptr) {
    for_each_run(cpu, args.field,
                 [&](const PixelRun& run) { field_gradient<Real>(backward, run); });
  }
  if (backward.grad_image.data == nullptr) return;
  Arena shared(scratch.data);
  const Workspace memory(shared, args);
  for_each_run(cpu, args.field, [&](const PixelRun& run) {
    memory.reach_of(args, run) = rows_reached<Real>(args, run);
  });
  cpu.for_ranges(memory.tasks, 1, scratch.after(shared), memory.worker_bytes,
                 [&](int task, int /*end*/, Arena arena) {
                   Band<Real>(arena, backward, memory, task).compute();
                 });
}

void run_warp_backward(const Cpu& cpu, const WarpBackwardArgs& args, Scratch scratch) {
  (args.forward.image.dtype == DType::float64 ? run_gradients<double>
                                              : run_gradients<float>)(cpu, args, scratch);
}

}  // namespace
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(warp_backward_bytes);
HWY_EXPORT(run_warp_backward);

std::int64_t warp_backward_scratch_bytes(const Cpu& cpu, const WarpBackwardArgs& args) {
  return HWY_DYNAMIC_DISPATCH(warp_backward_bytes)(cpu, args);
}

void warp_backward(const Cpu& cpu, const WarpBackwardArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_warp_backward)(cpu, args, scratch);
}

}  // namespace costvol::ops
#endif
