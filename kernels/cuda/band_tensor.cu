// The forward band on tensor cores.
//
// One instruction multiplies 16 pixels of `b` with 8 of `a`, over 16 channels. The band of those 8
// pixels is covered by a few such cells for each vertical displacement; the corners are wasted. A
// warp takes 16 pixels of a row, and nine cells for each half.
#include "kernels/cuda/band_forward.cuh"
#include "kernels/cuda/tensor_core.cuh"

namespace costvol::kernels {
namespace {

template <class Half>
class Worker {
 public:
  using Real = float;
  using Slot = Half;
  static constexpr Size kPixels{16, 1};
  static constexpr int kChannels = kMmaDepth;
  static constexpr int kStages = 4;
  static constexpr int kMostThreads = 512;
  static constexpr int kLeastBlocks = 1;

  static int patch_width(int whole) {
    constexpr int kMost = 128;
    return whole <= kMost ? whole : round_up(even_part(whole, kMost), 8);
  }

  static ForwardTile tile_for(const BandArgs& args, Size pixels, Size patch) {
    const int shift = aligning_shift(args.b.first, 8 + patch.width - 1);
    const int cells = cells_across(patch, shift);
    const Size reached{pixels.width + 16 * cells - 8, pixels.height + patch.height - 1};
    const int warps =
        static_cast<int>(pixels.area() / 16) * divide_up(patch.height * cells, kCells);
    return {pixels,
            patch,
            shift,
            warps * kWarp,
            with_skewed_planes<Half>(1, kChannels, pixels),
            with_skewed_planes<Half>(1, kChannels, reached),
            with_skewed_planes<float>(patch.height, patch.width, pixels)};
  }

  static double clocks_per_step(const ForwardTile& tile) {
    return 9.0 * kCells * tile.threads / kWarp;
  }

  __device__ explicit Worker(const ForwardLaunch& plan) {
    const Place place = place_in(plan);
    a_slot_ = plan.a.slot(0, 0, place.y, place.x) +
              lane_slot<Depth::across_lines, Order::depth_first>(plan.a.plane_pitch);
    const int lane = lane_slot<Depth::across_lines, Order::rows_first>(plan.b.plane_pitch);
    cells_ = 0;
    for_each_cell(plan, place, [&](int i, int p, int column) {
      b_slots_[i] = plan.b.slot(0, 0, place.y + p, place.x + column) + lane;
      cells_ = i + 1;
    });
  }

  __device__ void add(const ForwardLaunch& /*plan*/, const Half* a, const Half* b,
                      int /*channels*/) {
    const Blocks own = load_blocks<Depth::across_lines>(a + a_slot_);
#pragma unroll
    for (int i = 0; i < kCells; ++i) {
      if (i == cells_) break;
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const Blocks other = load_blocks<Depth::across_lines>(b + b_slots_[i] + 8 * half);
        multiply_blocks<Half>(sums_[i][half], other, own.words + 2 * half);
      }
    }
  }

  __device__ void write(const ForwardLaunch& plan, float* tile) const {
    const Place place = place_in(plan);
    for_each_cell(plan, place, [&](int i, int p, int column) {
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const int pixel = fragment_column() + k % 2;
        const int q = column + fragment_row() + k / 2 * 8 - pixel - plan.shift;
        if (q < 0 || q >= plan.patch.width) continue;
        float* const slot = tile + plan.sums.slot(p, q, place.y, place.x + pixel);
        slot[0] = sums_[i][0][k];
        slot[8] = sums_[i][1][k];
      }
    });
  }

 private:
  static constexpr int kCells = 9;

  struct Place {
    int y, x, first_cell;
  };

  COSTVOL_HOST_DEVICE static int cells_across(Size patch, int shift) {
    return divide_up(8 + patch.width - 1 + shift, 16);
  }

  __device__ static Place place_in(const ForwardLaunch& plan) {
    TaskIndex index(warp_index());
    const int x = 16 * index.next(plan.pixels.width / 16);
    const int y = index.next(plan.pixels.height);
    return {y, x, index.rest() * kCells};
  }

  // Calls `visit(i, p, column)` with each cell's displacement, and its first column from the
  // pixels'.
  template <class Visit>
  __device__ static void for_each_cell(const ForwardLaunch& plan, Place place, const Visit& visit) {
    const int across = cells_across(plan.patch, plan.shift);
    int p = place.first_cell / across;
    int cell = place.first_cell % across;
#pragma unroll
    for (int i = 0; i < kCells; ++i) {
      if (p < plan.patch.height) visit(i, p, 16 * cell);
      if (++cell == across) {
        cell = 0;
        ++p;
      }
    }
  }

  int a_slot_;
  int cells_;
  int b_slots_[kCells] = {};
  float sums_[kCells][2][4] = {};
};

}  // namespace

void band_on_tensor_cores(const Cuda& cuda, const BandArgs& args, const gpu::Capacity& capacity) {
  if (args.a.first.dtype == DType::float16)
    return launch_band<Worker<__half>>(cuda, args, capacity);
  launch_band<Worker<__nv_bfloat16>>(cuda, args, capacity);
}

}  // namespace costvol::kernels
