// The backward band. Vectors run along x.
//
// A register tile holds three target rows in several channels, so that each shifted vector of the
// source serves three rows and each vector of weights several channels. The source rows that a
// group of target rows meets are kept in a ring. Where a row does not meet one, its weights are
// zero.
#include "kernels/ops/correlation/band.h"
#include "kernels/ops/correlation/band_tasks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/correlation/band_backward.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr int kChannelMultiple = 8;

// One vector of pixels, in a few rows and channels.
template <class Real>
struct Block {
  const Real* const* source_rows;
  int source_row_count;
  std::ptrdiff_t source_offset;
  std::ptrdiff_t source_pitch;
  int shifts;
  const Real* weights;  ///< A vector per source row, displacement and row.
  const Real* own;      ///< A vector per channel and row.
  Real* sums;           ///< The same.
};

template <class Real, Term kTerm, int kRows, int kChannels>
HWY_NOINLINE void sum_block(const Block<Real>& given) {
  const Block<Real> block = given;  // A copy, which no store can change.
  constexpr auto kReals = kTag<Real>;
  constexpr int kCount = kLanes<Real>;
  Reals<Real> sums[kChannels * kRows];
  COSTVOL_UNROLL
  for (Reals<Real>& sum : sums) sum = hn::Zero(kReals);
  const Real* weights = block.weights;
  for (int j = 0; j < block.source_row_count; ++j) {
    const Real* source = block.source_rows[j] + block.source_offset;
    for (const Real* const end = source + block.shifts; source != end;
         ++source, weights += kRows * kCount) {
      Reals<Real> weight[kRows];
      COSTVOL_UNROLL
      for (int row = 0; row < kRows; ++row) weight[row] = load_once(weights + row * kCount);
      COSTVOL_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        const Reals<Real> other = load_once(source + c * block.source_pitch);
        COSTVOL_UNROLL
        for (int i = c * kRows; i < (c + 1) * kRows; ++i) {
          sums[i] = add_term<kTerm>(sums[i], weight[i % kRows], other, block.own + i * kCount);
        }
      }
    }
  }
  COSTVOL_UNROLL
  for (int i = 0; i < kChannels * kRows; ++i) hn::Store(sums[i], kReals, block.sums + i * kCount);
}

template <class Real>
class Worker {
 public:
  Worker(Arena& arena, const BandArgs& args, int columns)
      : args_(args),
        columns_(columns),
        rows_(args.patch().height >= kBandRowGroup ? kBandRowGroup : 1),
        ring_size_(args.patch().height + rows_ - 1),
        channels_(round_up(args.channels(), kChannelMultiple)),
        source_pitch_(skewed_pitch<Real>(columns + args.patch().width - 1 + kCount)),
        source_ring_(arena.take<Real>(source_row_size() * ring_size_)),
        source_rows_(arena.take<const Real*>(ring_size_)),
        weights_(arena.take<Real>(weights_strip_size() * (columns / kCount))),
        own_(arena.take<Real>(sums_strip_size() * (columns / kCount))),
        sums_(arena.take<Real>(sums_strip_size() * (columns / kCount))) {}

  void run(const BandGradient& gradient, const BandTasks::Task& task) {
    const Slice source = gradient.source[task.part].from(0, 0, 0, task.x);
    const Slice own = gradient.own[task.part].from(0, 0, 0, task.x);
    const Slice target = gradient.target[task.part].from(0, 0, 0, task.x);
    const int length = std::min(columns_, target.columns.end);
    const Runs rows_of_sums{channels_, length, rows_ * kCount, sums_strip_size()};
    const int lead = aligning_lead<Real>(source);
    int next_source_row = 0;
    for (int y = task.rows.begin; y < std::min(task.rows.end, target.rows.end); y += rows_) {
      const Span reached = gradient.source_rows(task.part, {y, y + rows_}, args_.comparison);
      for (int j = reached.begin; j < reached.end; ++j) {
        Real* const row = source_ring_ + j % ring_size_ * source_row_size();
        if (j >= next_source_row) {
          read_runs(
              source.from(0, 0, j, -lead),
              {channels_, lead + round_up(length, kCount) + shifts() - 1, source_pitch_, kCount},
              row);
          next_source_row = j + 1;
        }
        source_rows_[j - reached.begin] = row + lead;
        Slice facing = gradient.weights_facing(task.part, j);
        facing.rows = facing.rows.within(gradient.meeting(j));
        read_weights(facing.from(0, 0, y, task.x), gradient.skew, length, j - reached.begin);
      }
      for (int row = 0; row < rows_ && args_.comparison == Comparison::subtract; ++row) {
        read_runs(own.from(0, 0, y + row, 0), rows_of_sums, own_ + row * kCount);
      }
      sum_rows(length, reached.length());
      for (int row = 0; row < rows_; ++row) {
        write_runs(sums_ + row * kCount, rows_of_sums, args_.scale, target.from(0, 0, y + row, 0));
      }
    }
  }

 private:
  static constexpr int kCount = kLanes<Real>;

  void read_weights(const Slice& facing, int skew, int length, int source_row) {
    for (int row = 0; row < rows_; ++row) {
      read_runs(facing.from(0, 0, row, 0),
                {shifts(), length, rows_ * kCount, weights_strip_size(), skew != 0},
                weights_ + (std::ptrdiff_t{source_row} * shifts() * rows_ + row) * kCount);
    }
  }

  void sum_rows(int length, int source_row_count) {
    constexpr int kChannels = kHas32Registers ? 8 : 4;
    if (args_.comparison == Comparison::multiply) {
      if (rows_ == 1) return sum_rows<Term::product, 1, 8>(length, source_row_count);
      return sum_rows<Term::product, kBandRowGroup, kChannels>(length, source_row_count);
    }
    if (rows_ == 1) return sum_rows<Term::signed_left, 1, 4>(length, source_row_count);
    sum_rows<Term::signed_left, kBandRowGroup, kChannels / 2>(length, source_row_count);
  }

  template <Term kTerm, int kRows, int kChannels>
  void sum_rows(int length, int source_row_count) {
    for (std::ptrdiff_t c = 0; c < args_.channels(); c += kChannels) {
      for (int x = 0; x < length; x += kCount) {
        const int strip = x / kCount;
        const std::ptrdiff_t place = strip * sums_strip_size() + c * kRows * kCount;
        sum_block<Real, kTerm, kRows, kChannels>(
            {source_rows_, source_row_count, c * source_pitch_ + x, source_pitch_, shifts(),
             weights_ + strip * weights_strip_size(), own_ + place, sums_ + place});
      }
    }
  }

  int shifts() const { return args_.patch().width; }
  std::ptrdiff_t source_row_size() const { return std::ptrdiff_t{channels_} * source_pitch_; }
  // `| 1` makes the counts of vectors odd, so that strips fall into different cache sets.
  std::ptrdiff_t weights_strip_size() const {
    return (std::ptrdiff_t{ring_size_} * shifts() * rows_ | 1) * kCount;
  }
  std::ptrdiff_t sums_strip_size() const {
    return (std::ptrdiff_t{channels_} * rows_ | 1) * kCount;
  }

  const BandArgs& args_;
  int columns_;
  int rows_;
  int ring_size_;
  int channels_;
  int source_pitch_;
  Real* source_ring_;
  const Real** source_rows_;
  Real* weights_;
  Real* own_;
  Real* sums_;
};

template <class Real>
class Plan {
 public:
  Plan(const Cpu& cpu, const BandArgs& args, const BandGradients& gradients)
      : args_(args),
        gradients_(gradients),
        tasks_(cpu, args.parts, gradients.count, gradients.size, bytes_per_column(args)) {}

  std::int64_t worker_bytes() const { return bytes_for<Worker<Real>>(args_, tasks_.columns()); }

  void run(const Cpu& cpu, Scratch scratch) const {
    tasks_.run(cpu, scratch, worker_bytes(), [&](const BandTasks::Task& task, Arena arena) {
      Worker<Real>(arena, args_, tasks_.columns()).run(gradients_.sides[task.copy], task);
    });
  }

 private:
  static std::int64_t bytes_per_column(const BandArgs& args) {
    const std::int64_t per_row = args.channels() + kBandRowGroup * args.patch().width;
    return per_row * (args.patch().height + kBandRowGroup) * std::int64_t{sizeof(Real)};
  }

  const BandArgs& args_;
  const BandGradients& gradients_;
  BandTasks tasks_;
};

std::int64_t gradient_worker_bytes(const Cpu& cpu, const BandArgs& args,
                                   const BandGradients& gradients) {
  if (args.a.first.dtype == DType::float64) {
    return Plan<double>(cpu, args, gradients).worker_bytes();
  }
  return Plan<float>(cpu, args, gradients).worker_bytes();
}

void run_gradients(const Cpu& cpu, const BandArgs& args, const BandGradients& gradients,
                   Scratch scratch) {
  if (args.a.first.dtype == DType::float64) {
    return Plan<double>(cpu, args, gradients).run(cpu, scratch);
  }
  Plan<float>(cpu, args, gradients).run(cpu, scratch);
}

}  // namespace
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(gradient_worker_bytes);
HWY_EXPORT(run_gradients);

std::int64_t band_backward_scratch_bytes(const Cpu& cpu, const BandBackwardArgs& args) {
  const BandGradients gradients = band_gradients(args);
  if (gradients.count == 0) return 0;
  return cpu.threads() * HWY_DYNAMIC_DISPATCH(gradient_worker_bytes)(cpu, args.forward, gradients);
}

void band_backward(const Cpu& cpu, const BandBackwardArgs& args, Scratch scratch) {
  const BandGradients gradients = band_gradients(args);
  if (gradients.count > 0) {
    HWY_DYNAMIC_DISPATCH(run_gradients)(cpu, args.forward, gradients, scratch);
  }
}

}  // namespace costvol::ops
#endif
