// The forward band. Vectors run along x.
//
// A shifted vector of `b` mostly straddles two cache lines, so loading one costs as much as two
// multiply-adds. Each is therefore used for three rows of `a`: a task walks down the rows of `b`,
// and keeps the rows of `a` that meet the current one in a ring.
#include "kernels/band.h"

#include "kernels/cpu/band_tasks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/band.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::kernels::HWY_NAMESPACE {
namespace {

constexpr int kRows = 3;
// Horizontal displacements per register tile. Between them, they divide the usual patches.
constexpr int kMoreShifts = kHas32Registers ? 9 : 4;
constexpr int kFewerShifts = kHas32Registers ? 7 : 3;
// A larger patch is taken in several passes.
constexpr Size kLargestPatch{126, 32};

template <class Real>
struct Block {
  const Real* a[kRows];  ///< A vector per channel.
  const Real* b;
  std::ptrdiff_t b_pitch;
  int channels;
  Real* sums;  ///< A vector per row and displacement.
  std::ptrdiff_t sums_row_pitch;
};

template <class Real, Term kTerm, int kRowCount, int kShifts>
HWY_NOINLINE void sum_block(const Block<Real>& given) {
  const Block<Real> block = given;  // A copy, which no store can change.
  constexpr auto kReals = kTag<Real>;
  Reals<Real> sums[kRowCount * kShifts];
  COSTVOL_UNROLL
  for (Reals<Real>& sum : sums) sum = hn::Zero(kReals);
  const Real* b = block.b;
  for (std::ptrdiff_t i = 0; i < std::ptrdiff_t{block.channels} * kLanes<Real>;
       i += kLanes<Real>, b += block.b_pitch) {
    Reals<Real> own[kRowCount];
    COSTVOL_UNROLL
    for (int row = 0; row < kRowCount; ++row) own[row] = load_once(block.a[row] + i);
    COSTVOL_UNROLL
    for (int q = 0; q < kShifts; ++q) {
      const Reals<Real> other = load_once(b + q);
      COSTVOL_UNROLL
      for (int row = 0; row < kRowCount; ++row) {
        sums[row * kShifts + q] = add_term<kTerm, Real>(sums[row * kShifts + q], own[row], other);
      }
    }
  }
  COSTVOL_UNROLL
  for (int i = 0; i < kRowCount * kShifts; ++i) {
    hn::Store(sums[i], kReals,
              block.sums + i / kShifts * block.sums_row_pitch + i % kShifts * kLanes<Real>);
  }
}

template <class Real>
class Worker {
 public:
  Worker(Arena& arena, const BandArgs& args, Size patch, int columns)
      : args_(args),
        patch_(patch),
        columns_(columns),
        shifts_(round_up(patch.width, kFewerShifts) < round_up(patch.width, kMoreShifts)
                    ? kFewerShifts
                    : kMoreShifts),
        padded_width_(round_up(patch.width, shifts_)),
        b_pitch_(skewed_pitch<Real>(columns + padded_width_ - 1)),
        a_ring_(arena.take<Real>(a_row_size() * patch.height)),
        b_row_(arena.take<Real>(std::int64_t{args.channels()} * b_pitch_)),
        sums_(arena.take<Real>(sums_strip_size() * (columns / kCount))) {}

  // The slices start at the task's first pixel and displacement.
  void run(const Slice& a, const Slice& b, const Slice& volume, int rows) {
    const int length = std::min(columns_, volume.columns.end);
    const int layers = std::min(patch_.height, volume.layers);
    for (int j = 0; j < rows + layers - 1; ++j) {
      if (j < rows)
        read_runs(a.from(0, 0, j, 0), {args_.channels(), length, kCount, a_strip_size()}, a_row(j));
      read_runs(b.from(0, 0, j, 0),
                {args_.channels(), round_up(length, kCount) + padded_width_ - 1, b_pitch_, kCount},
                b_row_);
      const Span meeting = Span{0, layers}.within({j - rows + 1, j + 1});
      for (int x = 0; x < length; x += kCount) sum_strip(j, meeting, x);
      for (int p = meeting.begin; p < meeting.end; ++p) {
        write_runs(sums_ + p * sums_layer_size(), {patch_.width, length, kCount, sums_strip_size()},
                   args_.scale, volume.from(p, 0, j - p, 0));
      }
    }
  }

 private:
  static constexpr int kCount = kLanes<Real>;
  using Kernel = void (*)(const Block<Real>&);

  template <int kRowCount>
  Kernel kernel() const {
    if (args_.comparison == Comparison::multiply) {
      return shifts_ == kMoreShifts ? sum_block<Real, Term::product, kRowCount, kMoreShifts>
                                    : sum_block<Real, Term::product, kRowCount, kFewerShifts>;
    }
    return shifts_ == kMoreShifts ? sum_block<Real, Term::distance, kRowCount, kMoreShifts>
                                  : sum_block<Real, Term::distance, kRowCount, kFewerShifts>;
  }

  // One vector of pixels, for row `j` of `b`.
  void sum_strip(int j, Span layers, int x) {
    const int strip = x / kCount;
    for (int p = layers.begin; p < layers.end; p += kRows) {
      Block<Real> block{{},
                        b_row_ + x,
                        b_pitch_,
                        args_.channels(),
                        sums_ + strip * sums_strip_size() + p * sums_layer_size(),
                        sums_layer_size()};
      for (int row = 0; row < kRows; ++row) {
        block.a[row] = a_row(j - std::min(p + row, layers.end - 1)) + strip * a_strip_size();
      }
      const Kernel sum = p + 1 == layers.end ? kernel<1>() : kernel<kRows>();
      for (int q = 0; q < patch_.width;
           q += shifts_, block.b += shifts_, block.sums += shifts_ * kCount)
        sum(block);
    }
  }

  std::ptrdiff_t a_strip_size() const { return std::ptrdiff_t{args_.channels() | 1} * kCount; }
  std::ptrdiff_t a_row_size() const { return a_strip_size() * (columns_ / kCount); }
  Real* a_row(int y) const { return a_ring_ + y % patch_.height * a_row_size(); }
  std::ptrdiff_t sums_layer_size() const { return padded_width_ * kCount; }
  std::ptrdiff_t sums_strip_size() const {
    return sums_layer_size() * (patch_.height + (patch_.height > 1 ? 1 : 0));
  }

  const BandArgs& args_;
  Size patch_;
  int columns_;
  int shifts_;
  int padded_width_;
  int b_pitch_;
  Real* a_ring_;
  Real* b_row_;
  Real* sums_;
};

template <class Real>
class Plan {
 public:
  Plan(const Cpu& cpu, const BandArgs& args)
      : args_(args),
        patch_{even_part(args.patch().width, kLargestPatch.width),
               even_part(args.patch().height, kLargestPatch.height)},
        patches_(tiles_for(args.patch(), patch_)),
        tasks_(cpu, args.parts, task_count(patches_.area()), args.size(),
               ((patch_.height + 1) * std::int64_t{args.channels()} + patch_.area()) *
                   std::int64_t{sizeof(Real)}) {}

  std::int64_t worker_bytes() const {
    return bytes_for<Worker<Real>>(args_, patch_, tasks_.columns());
  }

  void run(const Cpu& cpu, Scratch scratch) const {
    cpu.for_ranges(tasks_.count(), 1, scratch, worker_bytes(),
                   [&](int number, int /*end*/, Arena arena) {
                     const BandTasks::Task task = tasks_[number];
                     const int p = task.copy / patches_.width * patch_.height;
                     const int q = task.copy % patches_.width * patch_.width;
                     const int y = task.rows.begin;
                     Worker<Real>(arena, args_, patch_, tasks_.columns())
                         .run(args_.a[task.part].from(0, 0, y, task.x),
                              args_.b[task.part].from(0, 0, y + p, task.x + q),
                              args_.volume[task.part].from(p, q, y, task.x), task.rows.length());
                   });
  }

 private:
  const BandArgs& args_;
  Size patch_;
  Size patches_;
  BandTasks tasks_;
};

std::int64_t band_worker_bytes(const Cpu& cpu, const BandArgs& args) {
  return args.a.first.dtype == DType::float64 ? Plan<double>(cpu, args).worker_bytes()
                                              : Plan<float>(cpu, args).worker_bytes();
}

void run_band(const Cpu& cpu, const BandArgs& args, Scratch scratch) {
  if (args.a.first.dtype == DType::float64) return Plan<double>(cpu, args).run(cpu, scratch);
  Plan<float>(cpu, args).run(cpu, scratch);
}

}  // namespace
}  // namespace costvol::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::kernels {

HWY_EXPORT(band_worker_bytes);
HWY_EXPORT(run_band);

std::int64_t band_scratch_bytes(const Cpu& cpu, const BandArgs& args) {
  return cpu.threads() * HWY_DYNAMIC_DISPATCH(band_worker_bytes)(cpu, args);
}

void band(const Cpu& cpu, const BandArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_band)(cpu, args, scratch);
}

}  // namespace costvol::kernels
#endif
