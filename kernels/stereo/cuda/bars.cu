// A thread makes four consecutive costs of a segment, from the 11 bytes that their matches span.
#include "kernels/stereo/bars.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

// `x` is a multiple of 4. Bytes outside the row are 0.
__device__ unsigned word_at(const Gradient* row, int width, int x) {
  if (x >= 0 && x + 4 <= width) return *reinterpret_cast<const unsigned*>(row + x);
  unsigned word = 0;
  for (int i = 0; x >= 0 && x + i < width; ++i) word |= unsigned{row[x + i]} << 8 * i;
  return word;
}

__device__ unsigned four_costs(const SegmentCostArgs& args, int segment, int row, int candidate) {
  const int match = args.first_match(segment) + candidate;
  const int last_match = args.width - kSegment;
  // Words are loaded from a multiple of 4, and shifted down by the bytes that come too early.
  unsigned words[4];
#pragma unroll
  for (int i = 0; i < 4; ++i)
    words[i] = word_at(args.other.row(2 * row), args.width, (match & ~3) + 4 * i);
  unsigned span[3];
#pragma unroll
  for (int i = 0; i < 3; ++i) span[i] = __funnelshift_r(words[i], words[i + 1], 8 * (match & 3));
  const auto own = *reinterpret_cast<const uint2*>(&args.own(segment * kSegment, 2 * row));
  unsigned costs = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    unsigned cost = (__vsadu4(own.x, __funnelshift_r(span[0], span[1], 8 * i)) +
                     __vsadu4(own.y, __funnelshift_r(span[1], span[2], 8 * i))) >>
                    kSegmentCostShift;
    if (match + i < 0 || match + i > last_match) cost = kOutsideSegmentCost;
    if (candidate + i >= args.candidates.count) cost = kWorstCost;
    costs |= cost << 8 * i;
  }
  return costs;
}

// A warp for each segment.
__global__ void segment_cost_kernel(SegmentCostArgs args) {
  const int segment = tile_column() * kBlockRows + warp_in_block();
  const int row = tile_row();
  if (segment >= args.costs.size.width) return;
  if (row == 0 && lane() == 0) args.guide[segment] = 0;
  for (int k = 4 * lane(); k < args.costs.pitch; k += 4 * kWarp)
    *reinterpret_cast<unsigned*>(args.costs.at(segment, row) + k) =
        four_costs(args, segment, row, k);
}

__global__ void insert_bars_kernel(const __grid_constant__ InsertBarsArgs args) {
  take_turn();
  const auto [segment, row] = this_pixel();
  if (segments_for(args.size).contains(segment, row)) args.insert(segment * kSegment, 2 * row);
}

}  // namespace

void segment_costs(const Cuda& cuda, const SegmentCostArgs& args) {
  launch(cuda, segment_cost_kernel, tile_grid(args.costs.size, {kBlockRows, 1}),
         dim3(kWarp, kBlockRows), args);
}

void insert_bars(const Cuda& cuda, const InsertBarsArgs& args) {
  if (args.size.width >= kSegment)
    chain_per_pixel(cuda, insert_bars_kernel, segments_for(args.size), args);
}

}  // namespace costvol::stereo
