// Union-find over runs of connected pixels in a row. Bands of rows are labelled in parallel and
// then joined at their seams. Vectors find where runs start and where they touch, so that the
// scalar work is per run and not per pixel.
#include "kernels/stereo/speckle.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/speckle.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// A run's first pixel is its node. Each other pixel has that node as its parent.
class Forest {
 public:
  explicit Forest(const SpeckleArgs& args)
      : parents_(args.parents.data), weights_(args.weights.data), enough_(args.least_weight) {}

  int root(int node) const {
    while (parents_[node] != node) node = parents_[node];
    return node;
  }
  int patch_weight(int node) const { return weights_[root(node)]; }

  // Hanging the smaller tree under the larger keeps them shallow.
  void join(int a, int b) const {
    a = root(a);
    b = root(b);
    if (a == b) return;
    if (weights_[a] < weights_[b]) std::swap(a, b);
    parents_[b] = a;
    // The cap keeps a huge patch from overflowing.
    if (weights_[a] <= enough_) weights_[a] += weights_[b];
  }

 private:
  std::int32_t* parents_;
  std::int32_t* weights_;
  int enough_;
};

// Calls `visit(x)` for each column in [1, width) whose lane of `mask_at(x)` is set.
template <class MaskAt, class Visit>
HWY_INLINE void for_each_marked(int width, const MaskAt& mask_at, const Visit& visit) {
  for (int start = 1; start < width; start += 64) {
    const int count = std::min(64, width - start);
    std::uint64_t marks = 0;
    for (int i = 0; i < count; i += kIntLanes) marks |= mask_bits(kI32, mask_at(start + i)) << i;
    for (marks &= ~std::uint64_t{0} >> (64 - count); marks != 0; marks &= marks - 1) {
      visit(start + std::countr_zero(marks));
    }
  }
}

// Calls `visit(begin, end)` for each run, and for each stretch of holes.
template <class Visit>
HWY_INLINE void for_each_run(const SpeckleArgs& args, int y, const Visit& visit) {
  const Disparity* const row = args.disparity.row(y);
  const int width = args.size.width;
  const Ints largest_step = ints(args.largest_step);
  int begin = 0;
  for_each_marked(
      width,
      [&](int x) { return hn::Abs(load_ints(row + x) - load_ints(row + x - 1)) > largest_step; },
      [&](int x) { visit(std::exchange(begin, x), x); });
  visit(begin, width);
}

void join_with_row_above(const SpeckleArgs& args, int y) {
  const Forest forest(args);
  const Disparity* const row = args.disparity.row(y);
  const Disparity* const above = args.disparity.row(y - 1);
  const auto join = [&](int x) { forest.join(args.node_at(x, y), args.node_at(x, y - 1)); };
  const auto connected = [too_far = ints(args.largest_step + 1)](const Disparity* a,
                                                                 const Disparity* b) {
    const Ints values = load_ints(a);
    return hn::And(values > ints(kNoDisparity), hn::Abs(values - load_ints(b)) < too_far);
  };
  if (args.connects(row[0], above[0])) join(0);
  for_each_marked(
      args.size.width,
      [&](int x) {
        const IntMask joined_on_the_left =
            hn::And(connected(row + x - 1, above + x - 1),
                    hn::And(connected(row + x, row + x - 1), connected(above + x, above + x - 1)));
        return hn::AndNot(joined_on_the_left, connected(row + x, above + x));
      },
      join);
}

void label_band(const SpeckleArgs& args, int top, int bottom) {
  for (int y = top; y < bottom; ++y) {
    for_each_run(args, y, [&](int begin, int end) {
      std::fill(&args.parents(begin, y), &args.parents(end, y), args.node_at(begin, y));
      args.weights(begin, y) = std::reduce(&args.weights(begin, y), &args.weights(end, y));
    });
    if (y > top) join_with_row_above(args, y);
  }
}

void clear_small_patches(const SpeckleArgs& args, int y) {
  const Forest forest(args);
  Disparity* const row = args.disparity.row(y);
  // A run is cleared only after the scan has passed its end.
  for_each_run(args, y, [&](int begin, int end) {
    if (forest.patch_weight(args.node_at(begin, y)) < args.least_weight) {
      std::fill(row + begin, row + end, kNoDisparity);
    }
  });
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(label_band);
HWY_EXPORT(join_with_row_above);
HWY_EXPORT(clear_small_patches);

void remove_speckles(const Cpu& cpu, const SpeckleArgs& args) {
  constexpr int kMostBands = 256;
  const auto label = HWY_DYNAMIC_DISPATCH(label_band);
  const auto join_seam = HWY_DYNAMIC_DISPATCH(join_with_row_above);
  const auto clear = HWY_DYNAMIC_DISPATCH(clear_small_patches);
  const int bands = std::min({4 * cpu.threads(), args.size.height, kMostBands});
  const auto top_of = [&](std::int64_t band) {
    return static_cast<int>(args.size.height * band / bands);
  };
  // Bands merge in pairs, then in fours, and so on. Whoever finishes the second half joins the two,
  // so nobody waits, and no two threads ever share a tree.
  std::array<std::atomic<bool>, kMostBands> has_one_side{};
  cpu.for_rows(bands, [&](int band) {
    label(args, top_of(band), top_of(band + 1));
    for (int half = 1; half < bands; half *= 2) {
      const int seam = band / (2 * half) * (2 * half) + half;
      if (seam >= bands) continue;
      if (!has_one_side[seam].exchange(true)) return;
      join_seam(args, top_of(seam));
    }
  });
  cpu.for_rows(args.size.height, [&](int y) { clear(args, y); });
}

}  // namespace costvol::stereo
#endif
