// Each step of a path waits for the one before, so a row's two paths run in one loop and hide each
// other's latency. Until they meet they store messages; after that they turn them into sums, which
// stay in the first cache level until a batch of them has its winners. Pixels that share a vector
// come from neighbouring rows.
#include "kernels/stereo/aggregate.h"

#include <algorithm>
#include <cstring>

#include "kernels/stereo/cpu/aggregate_memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/aggregate_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/stereo/cpu/winners-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

template <class Packing>
void aggregate_together(Packing packing, const AggregateRowsArgs& args,
                        const PenaltyTable& penalties, int top, const RowMemory memory) {
  constexpr int kRows = Packing::kPixels;
  using Batch = SumBatch<Packing>;
  const auto [width, height] = args.costs.size;
  const std::ptrdiff_t pitch = packing.pitch();
  const std::ptrdiff_t column_bytes = packing.vectors * kByteLanes;

  int rows[kRows];
  const std::uint8_t* costs[kRows];
  for (int i = 0; i < kRows; ++i) {
    rows[i] = std::min(top + i, height - 1);
    costs[i] = args.costs.at(0, rows[i]);
    std::uint8_t* const edges = memory.edges.row(i);
    measure_edges(&args.guide(1, rows[i]), &args.guide(0, rows[i]), width - 1, edges + 1);
    edges[0] = edges[width] = 0;
  }
  // Main memory delivers rows about as fast as they are worked through, so the next ones are
  // requested evenly. They go to the second cache level, leaving the first to these.
  const std::uint8_t* const next_rows = args.costs.at(0, top + kRows < height ? top + kRows : top);
  const auto request = [&](int step) {
    for (std::ptrdiff_t k = 0; k < column_bytes; k += kCacheLine)
      prefetch_far(next_rows + step * column_bytes + k);
  };

  std::memset(memory.totals, 0, 2 * column_bytes);
  Bytes floors[2] = {hn::Zero(kU8), hn::Zero(kU8)};
  const auto step = [&](auto is_leftward, std::ptrdiff_t x, const auto& use) COSTVOL_INLINE_LAMBDA {
    const StepPenalties rightward =
        Packing::penalties(penalties, [&](int i) { return memory.edges.row(i)[x + is_leftward]; });
    floors[is_leftward] = advance_paths(
        packing, memory.totals + is_leftward * column_bytes, floors[is_leftward],
        is_leftward ? rightward.reversed() : rightward, [&](int i) { return costs[i] + x * pitch; },
        use);
  };
  const auto leave_messages = [&](auto is_leftward, int x) COSTVOL_INLINE_LAMBDA {
    step(is_leftward, x, [&](std::ptrdiff_t vector, Bytes /*cost*/, Bytes message) {
      hn::Store(message, kU8, memory.messages + x * column_bytes + vector * kByteLanes);
    });
  };
  const auto make_sums = [&](auto is_leftward, int x, std::uint8_t* sums) COSTVOL_INLINE_LAMBDA {
    step(is_leftward, x, [&](std::ptrdiff_t vector, Bytes cost, Bytes message) {
      const Bytes opposite =
          hn::Load(kU8, memory.messages + x * column_bytes + vector * kByteLanes);
      hn::Store(add_messages<kRowShift>(cost, message, opposite), kU8, sums + vector * kByteLanes);
    });
  };
  constexpr std::integral_constant<int, 0> kRightward;
  constexpr std::integral_constant<int, 1> kLeftward;

  // An odd row's middle column is the leftward path's first.
  const int middle = width / 2;
  for (int i = 0; i < width - middle; ++i) {
    request(i);
    if (i < middle) leave_messages(kRightward, i);
    leave_messages(kLeftward, width - 1 - i);
  }
  const Batch right(packing, memory.right_batch);
  const Batch left(packing, memory.left_batch);
  for (int done = 0; done < width - middle; done += Batch::kColumns) {
    const int right_count = std::min(Batch::kColumns, width - middle - done);
    const int left_count = std::min(Batch::kColumns, middle - done);
    for (int i = 0; i < right_count; ++i) {
      request(middle + done + i);
      make_sums(kRightward, middle + done + i, right.column(i));
      if (i < left_count)
        make_sums(kLeftward, middle - 1 - done - i, left.column(left_count - 1 - i));
    }
    right.pick(args.matches, middle + done, rows, right_count);
    left.pick(args.matches, middle - done - left_count, rows, left_count);
  }
}

void aggregate_rows_from(const AggregateRowsArgs& args, const PenaltyTable& penalties, int top,
                         const RowMemory& memory) {
  with_packing<kShortPitch / kByteLanes + 1>(
      args.costs.pitch, rows_per_vector(args.costs.pitch, kByteLanes),
      [&](auto packing) { aggregate_together(packing, args, penalties, top, memory); });
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(aggregate_rows_from);

void aggregate_rows(const Cpu& cpu, const AggregateRowsArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(aggregate_rows_from);
  const PenaltyTable penalties(args.penalties);
  const int width = args.costs.size.width;
  const int pitch = args.costs.pitch;
  const int rows = rows_per_vector(pitch, vector_bytes(cpu));
  cpu.for_ranges(args.costs.size.height, rows, args.scratch,
                 bytes_for<RowMemory>(width, pitch, rows),
                 [&](int top, int /*bottom*/, Arena arena) {
                   kernel(args, penalties, top, RowMemory(arena, width, pitch, rows));
                 });
}

}  // namespace costvol::stereo
#endif
