// A thread takes a narrow strip. On the way down it makes the costs and keeps them with their
// messages; on the way up it finds both still cached. Only the sums go to main memory, once.
#include "kernels/stereo/aggregate.h"

#include <algorithm>
#include <cstring>

#include "kernels/stereo/cpu/aggregate_memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/aggregate_columns.cpp"
#include <hwy/foreach_target.h>

#include "kernels/stereo/cpu/path-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

template <class Pitch>
void aggregate_strip_with(Pitch pitch, const AggregateColumnsArgs& args, int first_column,
                          int columns, const StripMemory memory) {
  const int height = args.sums.size.height;
  const std::ptrdiff_t row_bytes = columns * pitch;
  const PenaltyTable penalties(args.penalties);
  Bytes floors[kStripColumns];
  const auto start_paths = [&] {
    std::memset(memory.totals, 0, row_bytes);
    for (Bytes& floor : floors) floor = hn::Zero(kU8);
  };
  const auto edges_above = [&](int y) { return memory.edges + std::ptrdiff_t{y} * kStripColumns; };
  const auto guide_row = [&](int y) {
    return &args.guide(first_column, std::clamp(y, 0, height - 1));
  };

  start_paths();
  for (int y = 0; y < height; ++y) {
    std::uint8_t* const costs = memory.costs + y * row_bytes;
    std::uint8_t* const messages = memory.messages + y * row_bytes;
    std::uint8_t* const edges = edges_above(y);
    hwy::Prefetch(guide_row(y + 2));
    measure_edges(guide_row(y), guide_row(y - 1), columns, edges);
    args.cost->fill({first_column, columns, y, static_cast<int>(pitch), costs, memory.cost_state});
    for (int x = 0; x < columns; ++x) {
      const std::ptrdiff_t pixel = x * pitch;
      floors[x] = advance_path(pitch, memory.totals + pixel, floors[x], penalties.forward(edges[x]),
                               costs + pixel, [&](std::ptrdiff_t k, Bytes /*cost*/, Bytes down) {
                                 hn::Store(down, kU8, messages + pixel + k);
                               });
    }
  }

  start_paths();
  std::memset(edges_above(height), 0, kStripColumns);
  for (int y = height - 1; y >= 0; --y) {
    const std::uint8_t* const costs = memory.costs + y * row_bytes;
    const std::uint8_t* const messages = memory.messages + y * row_bytes;
    const std::uint8_t* const edges = edges_above(y + 1);
    std::uint8_t* const sums = args.sums.at(first_column, y);
    const std::ptrdiff_t ahead = y > 0 ? -row_bytes : 0;
    for (int x = 0; x < columns; ++x) {
      const std::ptrdiff_t pixel = x * pitch;
      floors[x] = advance_path(
          pitch, memory.totals + pixel, floors[x], penalties.backward(edges[x]), costs + pixel,
          [&](std::ptrdiff_t k, Bytes cost, Bytes up) {
            prefetch_far(costs + ahead + pixel + k);
            prefetch_far(messages + ahead + pixel + k);
            const Bytes down = hn::Load(kU8, messages + pixel + k);
            hn::Stream(add_messages<kColumnShift>(cost, down, up), kU8, sums + pixel + k);
          });
    }
  }
  hwy::FlushStream();
}

void aggregate_strip(const AggregateColumnsArgs& args, int begin, int end, Arena arena) {
  const StripMemory memory(arena, args.sums.size, args.sums.pitch);
  with_pitch(args.sums.pitch,
             [&](auto pitch) { aggregate_strip_with(pitch, args, begin, end - begin, memory); });
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(aggregate_strip);

void aggregate_columns(const Cpu& cpu, const AggregateColumnsArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(aggregate_strip);
  cpu.for_ranges(args.sums.size.width, kStripColumns, args.scratch,
                 bytes_for<StripMemory>(args.sums.size, args.sums.pitch),
                 [&](int begin, int end, Arena arena) { kernel(args, begin, end, arena); });
}

std::int64_t aggregation_bytes_per_thread(Size size, int pitch) {
  return std::max(bytes_for<StripMemory>(size, pitch), bytes_for<RowMemory>(size, pitch));
}

}  // namespace costvol::stereo
#endif
