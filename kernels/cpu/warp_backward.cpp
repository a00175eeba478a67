// Warp, backward. The field's gradient gathers, a run of pixels at a time. The image's scatters, so
// a task has a band of its rows to itself, and goes through the rows of the field that reach it.
// Each sum so keeps its order, whatever the threads.
#include "kernels/warp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/warp_backward.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/warp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::kernels::HWY_NAMESPACE {
namespace {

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
  for (int axis = 0; axis < args.field.planes; ++axis)
    run.write(sums[axis], backward.grad_field, axis);
}

// The rows of the image that a run's samples touch.
template <class Real>
Span rows_reached(const WarpArgs& args, const PixelRun& run) {
  const RunSamples<Real> samples(args, run);
  Span rows{INT32_MAX, 0};
  for (int i = 0; i < run.columns.length(); ++i) {
    rows.begin = std::min(rows.begin, static_cast<int>(samples.down.pixels[0][i]));
    rows.end = std::max(rows.end, static_cast<int>(samples.down.pixels[1][i]) + 1);
  }
  return rows;
}

struct Workspace {
  Workspace(Arena& arena, const WarpArgs& args)
      : channels(even_part(args.channels(), kMostChannels)),
        pitch(round_up(args.image_size().width, kMaxLanes)),
        height(even_part(args.image_size().height,
                         std::clamp(kBandElements / channels / pitch, 4, 64))),
        runs_per_row(divide_up(args.size().width, kLongestRun)),
        tasks(task_count(std::int64_t{divide_up(args.image_size().height, height)} *
                         divide_up(args.channels(), channels) * args.batches())),
        worker_bytes(round_up(std::int64_t{channels} * height * pitch * args.field.element_bytes,
                              kAlignment)),
        reaches(
            arena.take<Span>(std::int64_t{runs_per_row} * args.size().height * args.batches())) {}

  Span& reach_of(const WarpArgs& args, const PixelRun& run) const {
    return reaches[(std::int64_t{run.batch} * args.size().height + run.y) * runs_per_row +
                   run.columns.begin / kLongestRun];
  }

  // A band has this many channels, which share the finding of samples, and about fills the cache.
  static constexpr int kMostChannels = 4;
  static constexpr int kBandElements = 1 << 19;

  int channels;
  int pitch;
  int height;
  int runs_per_row;
  int tasks;
  std::int64_t worker_bytes;
  Span* reaches;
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
    std::fill(sums_, plane(channels_.end), Real{0});
    for_each_run(args, batch_, args.field.rows, [&](const PixelRun& run) {
      if (memory_.reach_of(args, run).within(rows_).length() > 0) add(run);
    });
    for (int channel = channels_.begin; channel < channels_.end; ++channel) {
      write_runs(plane(channel),
                 {rows_.length(), args.image_size().width, memory_.pitch, kLanes<Real>}, 1,
                 rows_as_planes(backward_.grad_image.from(batch_, channel, rows_.begin, 0)));
    }
  }

 private:
  Real* plane(int channel) const {
    return sums_ + std::int64_t{channel - channels_.begin} * memory_.height * memory_.pitch;
  }

  void add(const PixelRun& run) const {
    const RunSamples<Real> samples(backward_.forward, run);
    const RunTaps<Real>& across = samples.across;
    const RunTaps<Real>& down = samples.down;
    HWY_ALIGN Real grad_out[Workspace::kMostChannels][kLongestRun];
    const int channels = channels_.length();
    for (int c = 0; c < channels; ++c)
      run.read(backward_.forward.out, channels_.begin + c, grad_out[c]);
    const std::int64_t plane_pitch = plane(channels_.begin + 1) - sums_;

    // One corner at a time, so that neighbours do not wait for each other's sums.
    for (int corner = 0; corner < 2 * samples.rows; ++corner) {
      const int row = corner / 2;
      const int column = corner % 2;
      HWY_ALIGN Real weights[kLongestRun];
      for (int i = 0; i < samples.count; i += kLanes<Real>) {
        hn::Store(across.weight(column, i) * down.weight(row, i), kTag<Real>, weights + i);
      }
      for (int i = 0; i < run.columns.length(); ++i) {
        const auto y = static_cast<int>(down.pixels[row][i]);
        if (weights[i] == 0 || !rows_.contains(y)) continue;
        Real* const sum = sums_ + (y - rows_.begin) * memory_.pitch + across.pixels[column][i];
        for (int c = 0; c < channels; ++c) sum[c * plane_pitch] += weights[i] * grad_out[c][i];
      }
    }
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
    for_each_run(cpu, args, [&](const PixelRun& run) { field_gradient<Real>(backward, run); });
  }
  if (backward.grad_image.data == nullptr) return;
  Arena shared(scratch.data);
  const Workspace memory(shared, args);
  for_each_run(cpu, args, [&](const PixelRun& run) {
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
}  // namespace costvol::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::kernels {

HWY_EXPORT(warp_backward_bytes);
HWY_EXPORT(run_warp_backward);

std::int64_t warp_backward_scratch_bytes(const Cpu& cpu, const WarpBackwardArgs& args) {
  return HWY_DYNAMIC_DISPATCH(warp_backward_bytes)(cpu, args);
}

void warp_backward(const Cpu& cpu, const WarpBackwardArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_warp_backward)(cpu, args, scratch);
}

}  // namespace costvol::kernels
#endif
