// A task takes a tile of one matrix, a run of the depth at a time. Vectors run along the output's
// rows, and a register tile is six rows high.
#include "kernels/ops/row_pairs/product.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/row_pairs/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr int kRows = 6;
constexpr int kVectors = kHas32Registers ? 4 : 2;
// The tile's sums and a run of both operands fit the second-level cache, and the part of the right
// operand that a column of register tiles reads fits the first.
constexpr Size kLargestTile{320, 336};
constexpr int kLongestRun = 96;

Size output_size(const ProductArgs& args) { return {args.out.columns.end, args.out.rows.end}; }

template <class Real>
class Worker {
 public:
  static Size tile_for(const ProductArgs& args) {
    return {round_up(even_part(output_size(args).width, kLargestTile.width), kVectors * kCount),
            round_up(even_part(output_size(args).height, kLargestTile.height), kRows)};
  }

  Worker(Arena& arena, const ProductArgs& args)
      : args_(args),
        tile_(tile_for(args)),
        pitch_(skewed_pitch<Real>(tile_.width)),
        left_(arena.take<Real>(tile_.height * kLeftPitch)),
        right_(arena.take<Real>(tile_.width / kCount * kRightPitch)),
        own_(arena.take<Real>(tile_.height * pitch_)),
        sums_(arena.take<Real>(tile_.height * pitch_)) {}

  void run(int number) {
    const Size tiles = tiles_for(output_size(args_), tile_);
    TaskIndex index(number);
    const int column = tile_.width * index.next(tiles.width);
    const int row = tile_.height * index.next(tiles.height);
    const int sheet = index.next(args_.out.sheets);
    const int layer = index.rest();
    const auto part = [&](const Slice& slice, int y, int x) {
      return rows_as_sheets(slice.from(layer, sheet, y, x));
    };

    const Runs whole_tile{tile_.height, tile_.width, pitch_, kCount};
    if (args_.term == Term::signed_left) read_runs(part(args_.own, row, column), whole_tile, own_);
    std::fill_n(sums_, tile_.height * pitch_, Real{0});
    const int run = even_part(args_.depth, kLongestRun);
    for (int k = 0; k < args_.depth; k += run) {
      const int depth = std::min(run, args_.depth - k);
      read_runs(part(args_.left, row, k), {tile_.height, depth, kLeftPitch, kCount}, left_);
      read_runs(part(transposed(args_.right), k, column), {depth, tile_.width, kCount, kRightPitch},
                right_);
      add_run(depth);
    }
    write_runs(sums_, whole_tile, args_.scale, part(args_.out, row, column));
  }

 private:
  static constexpr int kCount = kLanes<Real>;
  static constexpr int kLeftPitch = skewed_pitch<Real>(kLongestRun);
  static constexpr int kRightPitch = (kLongestRun + 1) * kCount;

  void add_run(int depth) {
    for (int x = 0; x < tile_.width; x += kVectors * kCount) {
      for (int y = 0; y < tile_.height; y += kRows) {
        if (args_.term == Term::product) add_block<Term::product>(x, y, depth);
        if (args_.term == Term::distance) add_block<Term::distance>(x, y, depth);
        if (args_.term == Term::signed_left) add_block<Term::signed_left>(x, y, depth);
      }
    }
  }

  template <Term kTerm>
  HWY_NOINLINE void add_block(int x, int y, int depth) {
    constexpr auto kReals = kTag<Real>;
    const Real* const left = left_ + y * kLeftPitch;
    const Real* const right = right_ + x / kCount * kRightPitch;
    const Real* const own = own_ + y * pitch_ + x;
    Real* const stored = sums_ + y * pitch_ + x;
    const std::ptrdiff_t pitch = pitch_;

    Reals<Real> sums[kRows * kVectors];
    COSTVOL_UNROLL
    for (Reals<Real>& sum : sums) sum = hn::Zero(kReals);
    for (int k = 0; k < depth; ++k) {
      Reals<Real> columns[kVectors];
      COSTVOL_UNROLL
      for (int j = 0; j < kVectors; ++j) {
        columns[j] = load_once(right + j * kRightPitch + k * kCount);
      }
      COSTVOL_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const Reals<Real> row = hn::Set(kReals, left[i * kLeftPitch + k]);
        COSTVOL_UNROLL
        for (int j = 0; j < kVectors; ++j) {
          sums[i * kVectors + j] = add_term<kTerm>(sums[i * kVectors + j], row, columns[j],
                                                   own + i * pitch + j * kCount);
        }
      }
    }
    COSTVOL_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      Real* const to = stored + i / kVectors * pitch + i % kVectors * kCount;
      hn::Store(hn::Load(kReals, to) + sums[i], kReals, to);
    }
  }

  const ProductArgs& args_;
  Size tile_;
  int pitch_;
  Real* left_;
  Real* right_;
  Real* own_;
  Real* sums_;
};

std::int64_t product_worker_bytes(const ProductArgs& args) {
  return args.out.dtype == DType::float64 ? bytes_for<Worker<double>>(args)
                                          : bytes_for<Worker<float>>(args);
}

template <class Real>
void run_tasks(const Cpu& cpu, const ProductArgs& args, Scratch scratch) {
  const Size tiles = tiles_for(output_size(args), Worker<Real>::tile_for(args));
  cpu.for_ranges(
      task_count(args.matrices() * tiles.area()), 1, scratch, product_worker_bytes(args),
      [&](int number, int /*end*/, Arena arena) { Worker<Real>(arena, args).run(number); });
}

void run_product(const Cpu& cpu, const ProductArgs& args, Scratch scratch) {
  (args.out.dtype == DType::float64 ? run_tasks<double> : run_tasks<float>)(cpu, args, scratch);
}

}  // namespace
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(product_worker_bytes);
HWY_EXPORT(run_product);

std::int64_t product_scratch_bytes(const Cpu& cpu, const ProductArgs& args) {
  return cpu.threads() * HWY_DYNAMIC_DISPATCH(product_worker_bytes)(args);
}

void product(const Cpu& cpu, const ProductArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_product)(cpu, args, scratch);
}

}  // namespace costvol::ops
#endif
