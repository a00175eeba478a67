// The forward band. Vectors run along x.
//
// A shifted vector of `b` mostly straddles two cache lines, so loading one costs as much as two
// multiply-adds. Each is therefore used for three rows of `a`: a task walks down the rows of `b`,
// and keeps the rows of `a` that meet the current one in a ring.
#include "kernels/ops/correlation/band.h"

#include "kernels/ops/correlation/band_tasks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/correlation/band.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr int kRows = 3;
// Horizontal displacements per register tile. Between them, they divide the usual patches.
constexpr int kMoreShifts = kHas32Registers ? 9 : 4;
constexpr int kFewerShifts = kHas32Registers ? 7 : 3;
// A larger patch is taken in several passes.
constexpr Size kLargestPatch{126, 32};

// A cache line per channel, to be fetched from memory while the arithmetic runs.
struct Ahead {
  const char* first = nullptr;
  std::ptrdiff_t step = 0;
};

Ahead ahead_in(const Slice& features, int y, int x) {
  if (features.column_stride != 1 || !features.rows.contains(y) || !features.columns.contains(x)) {
    return {};
  }
  return {static_cast<const char*>(features.data) +
              features.offset(0, 0, y, x) * features.element_bytes,
          features.sheet_stride * features.element_bytes};
}

template <class Real>
struct Block {
  const Real* a[kRows];  ///< A vector per channel.
  const Real* b;
  std::ptrdiff_t b_pitch;
  int channels;
  Real scale;
  Real* sums[kRows];  ///< A vector per displacement.
  std::ptrdiff_t sums_pitch;
  bool bypasses_cache;
  Ahead ahead;
};

template <class Real, Term kTerm, int kRowCount, int kShifts>
HWY_NOINLINE void sum_block(const Block<Real>& given) {
  const Block<Real> block = given;  // A copy, which no store can change.
  constexpr auto kReals = kTag<Real>;
  Reals<Real> sums[kRowCount * kShifts];
  COSTVOL_UNROLL
  for (Reals<Real>& sum : sums) sum = hn::Zero(kReals);
  const Real* b = block.b;
  const char* ahead = block.ahead.first;
  for (std::ptrdiff_t i = 0; i < std::ptrdiff_t{block.channels} * kLanes<Real>;
       i += kLanes<Real>, b += block.b_pitch) {
    prefetch_far(ahead);
    ahead += block.ahead.step;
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
  const auto store_all = [&](const auto& store) HWY_ATTR {
    COSTVOL_UNROLL
    for (int i = 0; i < kRowCount * kShifts; ++i) {
      store(sums[i] * hn::Set(kReals, block.scale),
            block.sums[i / kShifts] + i % kShifts * block.sums_pitch);
    }
  };
  if (block.bypasses_cache) {
    return store_all([&](Reals<Real> values, Real* to)
                         HWY_ATTR { hn::Stream(values, kReals, to); });
  }
  store_all([&](Reals<Real> values, Real* to) HWY_ATTR { hn::Store(values, kReals, to); });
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
        b_pitch_(skewed_pitch<Real>(columns + padded_width_ - 1 + kCount)),
        a_ring_(arena.take<Real>(a_row_size() * patch.height)),
        b_row_(arena.take<Real>(std::int64_t{args.channels()} * b_pitch_)),
        sums_(arena.take<Real>(sums_strip_size() * (columns / kCount))) {}

  // The slices start at the task's first pixel and displacement.
  void run(const Slice& a, const Slice& b, const Slice& volume, int rows) {
    const int length = std::min(columns_, volume.columns.end);
    const int layers = std::min(patch_.height, volume.layers);
    const int lead = aligning_lead<Real>(b);
    const Runs b_runs{args_.channels(), lead + round_up(length, kCount) + padded_width_ - 1,
                      b_pitch_, kCount};
    const bool bypasses_cache = length > 0 && can_bypass_cache(volume);
    for (int j = 0; j < rows + layers - 1; ++j) {
      if (j < rows) {
        read_runs(a.from(0, 0, j, 0), {args_.channels(), length, kCount, a_strip_size()}, a_row(j));
      }
      const Span meeting = Span{0, layers}.within({j - rows + 1, j + 1});
      int written = 0;
      if (args_.comparison == Comparison::subtract || b.rows.contains(j)) {
        written = bypasses_cache ? length / kCount * kCount : 0;
        read_runs(b.from(0, 0, j, -lead), b_runs, b_row_);
        for (int x = 0; x < length; x += kCount) {
          sum_strip({j,
                     meeting,
                     x,
                     b_row_ + lead + x,
                     x < written ? &volume : nullptr,
                     {j + 1 < rows ? ahead_in(a, j + 1, x) : Ahead{},
                      ahead_in(b, j + 1, x + kCount - 1)}});
        }
      } else if (j == 0 || b.rows.contains(j - 1)) {
        std::fill_n(sums_, sums_strip_size() * (columns_ / kCount), Real{0});
      }
      for (int p = meeting.begin; p < meeting.end && written < length; ++p) {
        write_runs(buffered_sums(p, written),
                   {patch_.width, length - written, kCount, sums_strip_size()}, 1,
                   volume.from(p, 0, j - p, written));
      }
    }
    if (bypasses_cache) hwy::FlushStream();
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

  // A volume too large for the cache goes straight to memory, while the next block is computed.
  bool can_bypass_cache(const Slice& volume) const {
    // Bypassing the cache for part of a line is slower than an ordinary store.
    if (kCount * sizeof(Real) < kCacheLine) return false;
    constexpr double kCacheBytes = 8 << 20;
    const double bytes = static_cast<double>(args_.parts.count() * args_.patch().area()) *
                         static_cast<double>(args_.size().area()) * sizeof(Real);
    const std::int64_t offsets =
        reinterpret_cast<std::intptr_t>(volume.at<Real>(0, 0, 0, 0)) / std::int64_t{sizeof(Real)} |
        volume.layer_stride | volume.sheet_stride | volume.row_stride;
    return bytes > kCacheBytes && volume.dtype == dtype_of<Real>() && volume.column_stride == 1 &&
           offsets % kCount == 0 && padded_width_ == patch_.width && patch_.width <= volume.sheets;
  }

  // One vector of pixels, in the rows of `a` that meet row `j` of `b`.
  struct Strip {
    int j;
    Span layers;
    int x;
    const Real* b;
    const Slice* volume;  ///< Null if the sums go to the buffer.
    Ahead ahead[2];
  };

  void sum_strip(const Strip& strip) {
    const auto& [j, layers, x, b, volume, ahead] = strip;
    const Real* const a = a_ring_ + x / kCount * a_strip_size();
    int ring_row = (j - layers.begin) % patch_.height;
    int calls = 0;
    for (int first = layers.begin; first < layers.end; first += kRows) {
      Block<Real> block{{},
                        b,
                        b_pitch_,
                        args_.channels(),
                        static_cast<Real>(args_.scale),
                        {},
                        volume != nullptr ? volume->sheet_stride : kCount,
                        volume != nullptr,
                        {}};
      // A group of two rows does its last one twice.
      for (int row = 0, p = first; row < kRows; ++row) {
        block.a[row] = a + ring_row * a_row_size();
        block.sums[row] =
            volume != nullptr ? volume->template at<Real>(p, 0, j - p, x) : buffered_sums(p, x);
        if (p + 1 == layers.end) continue;
        ++p;
        ring_row = (ring_row == 0 ? patch_.height : ring_row) - 1;
      }
      const Kernel sum = first + 1 == layers.end ? kernel<1>() : kernel<kRows>();
      for (int q = 0; q < patch_.width; q += shifts_, ++calls) {
        block.ahead = calls < 2 && ahead[calls].first != nullptr
                          ? ahead[calls]
                          : Ahead{reinterpret_cast<const char*>(b), 0};
        sum(block);
        block.b += shifts_;
        for (Real*& sums : block.sums) sums += shifts_ * block.sums_pitch;
      }
    }
  }

  Real* buffered_sums(int p, int x) const {
    return sums_ + x / kCount * sums_strip_size() + p * sums_layer_size();
  }
  // `| 1` makes the count of vectors odd, so that strips fall into different cache sets.
  std::ptrdiff_t a_strip_size() const { return std::ptrdiff_t{args_.channels() | 1} * kCount; }
  std::ptrdiff_t a_row_size() const { return a_strip_size() * (columns_ / kCount); }
  Real* a_row(int y) const { return a_ring_ + y % patch_.height * a_row_size(); }
  std::ptrdiff_t sums_layer_size() const { return padded_width_ * kCount; }
  std::ptrdiff_t sums_strip_size() const { return sums_layer_size() * patch_.height; }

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
    tasks_.run(cpu, scratch, worker_bytes(), [&](const BandTasks::Task& task, Arena arena) {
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
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(band_worker_bytes);
HWY_EXPORT(run_band);

std::int64_t band_scratch_bytes(const Cpu& cpu, const BandArgs& args) {
  return cpu.threads() * HWY_DYNAMIC_DISPATCH(band_worker_bytes)(cpu, args);
}

void band(const Cpu& cpu, const BandArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_band)(cpu, args, scratch);
}

}  // namespace costvol::ops
#endif
