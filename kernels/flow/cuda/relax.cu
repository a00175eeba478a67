// All sweeps in one kernel. A block keeps a tile's change in shared memory, and a thread the
// equations of 2x2 pixels in registers. Each half sweep spoils one more ring at the tile's edge, so
// tiles overlap by that much, and what they keep is the result of whole sweeps.
#include "kernels/common/cuda/chain.cuh"
#include "kernels/flow/cuda/lane_steps.cuh"

namespace costvol::flow {
namespace on_gpu {
namespace {

constexpr int kRelaxSide = 2 * kWarp;
static_assert(4 * Relax::kMostSweeps < kRelaxSide);

COSTVOL_HOST_DEVICE int kept_side(const Relax& step) { return kRelaxSide - 2 * step.half_sweeps(); }

__global__ void __launch_bounds__(kWarp* kWarp) relax_kernel(const __grid_constant__ Relax step) {
  take_turn();
  // The columns are split by their parity, so a warp reads consecutive words.
  __shared__ float2 changes[kRelaxSide][2][kWarp];
  const auto change_at = [&](int x, int y) -> float2& { return changes[y][x % 2][x / 2]; };
  const int rim = step.half_sweeps();
  const Offset corner{tile_column() * kept_side(step) - rim, tile_row() * kept_side(step) - rim};
  const Offset first{max(-corner.x, 0), max(-corner.y, 0)};
  const Offset last{min(step.size.width - corner.x, kRelaxSide) - 1,
                    min(step.size.height - corner.y, kRelaxSide) - 1};
  // Calls `work(x, y)` if the thread's pixel i is in the image and `depth` inside the tile.
  const auto at_pixel = [&](int i, int depth, const auto& work) {
    const int x = 2 * lane() + i % 2;
    const int y = 2 * warp_in_block() + i / 2;
    if (x >= max(first.x, depth) && x <= min(last.x, kRelaxSide - 1 - depth) &&
        y >= max(first.y, depth) && y <= min(last.y, kRelaxSide - 1 - depth)) {
      work(x, y);
    }
  };

  // Loads under no condition, so that they need not wait for each other.
  const auto nearest_pixel = [&](int i) {
    return Pixels{corner.x + clamped(2 * lane() + i % 2, first.x, last.x),
                  corner.y + clamped(2 * warp_in_block() + i / 2, first.y, last.y)};
  };

  Links links[4];
  PixelEquations equations[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    links[i] = Links(step.equations.links, nearest_pixel(i));
    equations[i] = PixelEquations::at(step.equations, nearest_pixel(i));
    at_pixel(i, 0, [&](int x, int y) { change_at(x, y) = {0, 0}; });
  }

  const auto relax_pixel = [&](int i, int depth) {
    at_pixel(i, depth, [&](int x, int y) {
      const auto near = [&](int dx, int dy) {
        return change_at(dx == 0 ? x : clamped(x + dx, first.x, last.x),
                         dy == 0 ? y : clamped(y + dy, first.y, last.y));
      };
      const FloatVector pull{links[i].sum([&](int dx, int dy) { return near(dx, dy).x; }),
                             links[i].sum([&](int dx, int dy) { return near(dx, dy).y; })};
      const FloatVector moved = equations[i].relaxed({near(0, 0).x, near(0, 0).y}, pull);
      change_at(x, y) = {moved.u, moved.v};
    });
  };
  // The corner's coordinates are even, so pixels 0 and 3 have one colour.
  for (int sweep = 0; sweep < step.sweeps; ++sweep) {
#pragma unroll
    for (int colour = 0; colour < 2; ++colour) {
      __syncthreads();
      relax_pixel(colour, 2 * sweep + colour + 1);
      relax_pixel(3 - colour, 2 * sweep + colour + 1);
    }
  }

  FloatVector flows[4];
#pragma unroll
  for (int i = 0; i < 4; ++i)
    flows[i] = {nearest_pixel(i).read(step.flow.u), nearest_pixel(i).read(step.flow.v)};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    at_pixel(i, rim, [&](int x, int y) {
      step.flow.u(corner.x + x, corner.y + y) = flows[i].u + change_at(x, y).x;
      step.flow.v(corner.x + x, corner.y + y) = flows[i].v + change_at(x, y).y;
    });
  }
}

}  // namespace
}  // namespace on_gpu

void relax(const Cuda& cuda, const Relax& step) {
  const int side = on_gpu::kept_side(step);
  launch_chained(cuda, on_gpu::relax_kernel, tile_grid(step.size, {side, side}), dim3(kWarp, kWarp),
                 step);
}

}  // namespace costvol::flow
