// For each output row, sums its input rows, and then sums along that.
#include "kernels/ops/correlation/box_sum.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/correlation/box_sum.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

template <class Real>
class Worker {
 public:
  Worker(Arena& arena, const BoxSumArgs& args)
      : args_(args),
        inputs_(args.from.first.columns.end),
        outputs_(args.to.first.columns.end),
        is_dense_(args.x.stride == 1 && args.x.divisor == 1),
        // Dense taps read whole vectors without a check, so the row then has its zeros around it.
        first_(is_dense_ ? args.x.first : 0),
        length_(is_dense_ ? round_up(outputs_, kCount) + (args.x.count - 1) * args.x.dilation
                          : inputs_),
        row_(arena.take<Real>(length_ + kCount)),
        column_sums_(arena.take<Real>(length_ + kCount)),
        sums_(arena.take<Real>(outputs_ + kCount)) {}

  void run(const Slice& from, const Slice& to) {
    for (int y = 0; y < to.rows.end; ++y) {
      sum_rows(from, y);
      is_dense_ ? sum_dense_columns() : sum_columns();
      write_runs(sums_, {1, outputs_, 0, kCount}, args_.scale, to.from(0, 0, y, 0));
    }
  }

 private:
  static constexpr int kCount = kLanes<Real>;
  static constexpr auto kReals = kTag<Real>;

  void sum_rows(const Slice& from, int y) {
    const BoxTaps& taps = args_.y;
    for (int k = 0; k < taps.count; ++k) {
      const int input =
          taps.input_at(taps.first + y * taps.stride + k * taps.dilation, from.rows.end);
      read_runs(from.from(0, 0, input, first_), {1, length_, 0, kCount},
                k == 0 ? column_sums_ : row_);
      for (int x = 0; x < length_ && k > 0; x += kCount) {
        hn::Store(hn::Load(kReals, column_sums_ + x) + hn::Load(kReals, row_ + x), kReals,
                  column_sums_ + x);
      }
    }
  }

  void sum_dense_columns() {
    const BoxTaps taps = args_.x;
    for (int x = 0; x < outputs_; x += kCount) {
      Reals<Real> sum = hn::Load(kReals, column_sums_ + x);
      for (int k = 1; k < taps.count; ++k) {
        sum = sum + hn::LoadU(kReals, column_sums_ + x + k * taps.dilation);
      }
      hn::Store(sum, kReals, sums_ + x);
    }
  }

  void sum_columns() {
    const BoxTaps taps = args_.x;
    for (int x = 0; x < outputs_; ++x) {
      Real sum = 0;
      for (int k = 0; k < taps.count; ++k) {
        const int input = taps.input_at(taps.first + x * taps.stride + k * taps.dilation, inputs_);
        if (input >= 0) sum += column_sums_[input];
      }
      sums_[x] = sum;
    }
  }

  const BoxSumArgs& args_;
  int inputs_;
  int outputs_;
  bool is_dense_;
  int first_;
  int length_;
  Real* row_;
  Real* column_sums_;
  Real* sums_;
};

// Enough for either type.
std::int64_t box_worker_bytes(const BoxSumArgs& args) {
  return std::max(bytes_for<Worker<float>>(args), bytes_for<Worker<double>>(args));
}

void sum_sheet(const BoxSumArgs& args, int number, Arena arena) {
  TaskIndex index(number);
  const int sheet = index.next(args.to.first.sheets);
  const int layer = index.next(args.to.first.layers);
  const Part part = args.parts[index.rest()];
  const Slice from = args.from[part].from(layer, sheet, 0, 0);
  const Slice to = args.to[part].from(layer, sheet, 0, 0);
  if (from.dtype == DType::float64) return Worker<double>(arena, args).run(from, to);
  Worker<float>(arena, args).run(from, to);
}

}  // namespace
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(box_worker_bytes);
HWY_EXPORT(sum_sheet);

std::int64_t box_sum_scratch_bytes(const Cpu& cpu, const BoxSumArgs& args) {
  return cpu.threads() * HWY_DYNAMIC_DISPATCH(box_worker_bytes)(args);
}

void box_sum(const Cpu& cpu, const BoxSumArgs& args, Scratch scratch) {
  const auto sum = HWY_DYNAMIC_DISPATCH(sum_sheet);
  cpu.for_ranges(task_count(args.parts.count() * args.to.first.layers * args.to.first.sheets), 1,
                 scratch, HWY_DYNAMIC_DISPATCH(box_worker_bytes)(args),
                 [&](int number, int /*end*/, Arena arena) { sum(args, number, arena); });
}

}  // namespace costvol::ops
#endif
