// Memory sets the pace of these products. So a block stays on its multiprocessor, and one of its
// warps keeps the copy engine busy, also while the three warpgroups write the tile before.
#include "kernels/common/cuda/bulk_copy.cuh"
#include "kernels/common/cuda/tile_layout.cuh"
#include "kernels/ops/row_pairs/product_streamed.cuh"

namespace costvol::ops {
namespace {

constexpr int kWarpgroups = 3;
constexpr int kStreamedSide = kWarpgroups * WarpgroupSums::kSide;
constexpr int kStreamedDepth = kBoxLineBytes / 2;
constexpr int kStreamedStages = 4;
constexpr int kWorkingWarps = kWarpgroups * kWarpgroup / kWarp;
constexpr int kStreamedThreads = (kWorkingWarps + 1) * kWarp;
constexpr int kSwizzleBytes = 8 * kBoxLineBytes;

template <class Half>
struct StreamedShared {
  Half operands[kStreamedStages][2][kStreamedSide][kStreamedDepth];
  /// Each warp turns its sums into whole lines here.
  Half results[kWorkingWarps][16][skewed_pitch<Half>(WarpgroupSums::kSide)];
  CopyBarrier filled[kStreamedStages];
  CopyBarrier used[kStreamedStages];
};

struct StreamedLaunch {
  CUtensorMap left;
  CUtensorMap right;
  Slice out;
  float scale;
  int steps;
  int tiles;
  /// Tiles are numbered by these, the fastest first.
  Divisor columns, rows, sheets;
};

struct TileCorner {
  __device__ TileCorner(const StreamedLaunch& plan, int tile)
      : column(kStreamedSide * plan.columns.split(tile)),
        row(kStreamedSide * plan.rows.split(tile)),
        sheet(plan.sheets.split(tile)),
        layer(tile) {}

  int column, row, sheet, layer;
};

template <class Half>
__device__ void fetch_operands(const StreamedLaunch& plan, StreamedShared<Half>& shared) {
  int turn = 0;
  for (int tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
    const TileCorner at(plan, tile);
    for (int step = 0; step < plan.steps; ++step, ++turn) {
      const int stage = turn % kStreamedStages;
      shared.used[stage].wait(turn / kStreamedStages - 1);
      CopyBarrier& filled = shared.filled[stage];
      filled.arrive(sizeof shared.operands[stage]);
      filled.copy(shared.operands[stage][0], plan.left,
                  {step * kStreamedDepth, at.row, at.sheet, at.layer});
      filled.copy(shared.operands[stage][1], plan.right,
                  {step * kStreamedDepth, at.column, at.sheet, at.layer});
    }
  }
}

// `out` starts at the warp's first sum.
template <class Half>
__device__ void write_sums(const WarpgroupSums& sums, float scale, StreamedShared<Half>& shared,
                           const Slice& out) {
  auto& lines = shared.results[warp_index()];
  __syncwarp();
  sums.for_each_run([&](int row, int column, const Vector<float, 2>& pair) {
    *reinterpret_cast<Vector<Half, 2>*>(&lines[row % 16][column]) = {
        {static_cast<Half>(scale * pair[0]), static_cast<Half>(scale * pair[1])}};
  });
  __syncwarp();
  const int column = lane_index() % 8 * kWidest<Half>;
#pragma unroll
  for (int first = 0; first < 16; first += 4) {
    const int row = first + lane_index() / 8;
    if (row < out.rows.end && column < out.columns.end)
      *reinterpret_cast<uint4*>(out.at<Half>(0, 0, row, column)) =
          *reinterpret_cast<const uint4*>(&lines[row][column]);
  }
}

template <class Half>
__global__ void __launch_bounds__(kStreamedThreads, 1)
    streamed_product_kernel(const __grid_constant__ StreamedLaunch plan) {
  char* const memory = shared_memory<char>();
  auto& shared = *reinterpret_cast<StreamedShared<Half>*>(memory + (0U - shared_address(memory)) %
                                                                       kSwizzleBytes);
  if (thread_index() < kStreamedStages) {
    shared.filled[thread_index()].start(1);
    shared.used[thread_index()].start(kWorkingWarps);
  }
  publish_operands();
  if (warp_index() == kWorkingWarps) {
    if (lane_index() == 0) fetch_operands(plan, shared);
    return;
  }

  constexpr int kSide = WarpgroupSums::kSide;
  int turn = 0;
  for (int tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
    WarpgroupSums sums[kWarpgroups] = {};
    for (int step = 0; step < plan.steps; ++step, ++turn) {
      const int stage = turn % kStreamedStages;
      const std::uint64_t left =
          describe_swizzled(shared.operands[stage][0][threadIdx.x / kWarpgroup * kSide]);
      const std::uint64_t right = describe_swizzled(shared.operands[stage][1]);
      shared.filled[stage].wait(turn / kStreamedStages);
      for (WarpgroupSums& third : sums) third.begin();
#pragma unroll
      for (int i = 0; i < kWarpgroups * kStreamedDepth / kMmaDepth; ++i) {
        // A description counts its address in 16 bytes.
        const int k = i / kWarpgroups * kMmaDepth / kWidest<Half>;
        sums[i % kWarpgroups].template add<Half>(
            left + k, right + k + i % kWarpgroups * kSide * kBoxLineBytes / 16);
      }
      for (WarpgroupSums& third : sums) third.wait();
      if (lane_index() == 0) shared.used[stage].arrive();
    }
    const TileCorner at(plan, tile);
#pragma unroll
    for (int third = 0; third < kWarpgroups; ++third)
      write_sums(
          sums[third], plan.scale, shared,
          plan.out.from(at.layer, at.sheet, at.row + 16 * warp_index(), at.column + third * kSide));
  }
}

}  // namespace

bool suits_streaming(const ProductArgs& args) {
  const bool fills_tiles = smaller(args.out.rows.end, args.out.columns.end) > kStreamedSide / 2;
  return args.term == Term::product && args.out.element_bytes == 2 && fills_tiles &&
         widest_granule(args.out, 8) == 8 && suits_bulk_copies(args.left) &&
         suits_bulk_copies(args.right) && has_warpgroups();
}

void stream_product(const Cuda& cuda, const ProductArgs& args) {
  const Size tiles =
      tiles_for({args.out.columns.end, args.out.rows.end}, {kStreamedSide, kStreamedSide});
  const StreamedLaunch plan{map_for_boxes(args.left, kStreamedSide),
                            map_for_boxes(args.right, kStreamedSide),
                            args.out,
                            static_cast<float>(args.scale),
                            divide_up(args.depth, kStreamedDepth),
                            task_count(args.matrices() * tiles.area()),
                            Divisor(tiles.width),
                            Divisor(tiles.height),
                            Divisor(args.out.sheets)};
  launch(cuda,
         args.out.dtype == DType::float16 ? streamed_product_kernel<__half>
                                          : streamed_product_kernel<__nv_bfloat16>,
         LaunchShape{smaller(plan.tiles, gpu::capacity().multiprocessors), kStreamedThreads,
                     sizeof(StreamedShared<__half>) + kSwizzleBytes},
         plan);
}

}  // namespace costvol::ops
