// The forward band on tensor cores.
//
// One instruction multiplies 16 pixels of `b` with 8 of `a`, over 16 channels. The band of those 8
// pixels is covered by a few such cells for each vertical displacement; the corners are wasted. A
// warp takes 16 pixels of a row, and nine cells for each half.
#include "kernels/common/cuda/tensor_core.cuh"
#include "kernels/ops/correlation/band_forward.cuh"

namespace costvol::ops {
namespace {

template <class Half>
class TensorForwardWorker {
 public:
  using Real = float;
  using Slot = Half;
  static constexpr Size kPixels{16, 1};
  static constexpr int kChannels = 2 * kMmaDepth;
  static constexpr int kStages = 3;
  static constexpr int kMostThreads = 256;

  /// Warps are numbered by strip, row, and run of cells.
  struct Sharing {
    explicit Sharing(const ForwardTile& tile)
        : strips(tile.pixels.width / 16),
          rows(tile.pixels.height),
          cells(cells_across(tile.patch, tile.shift)) {}
    Divisor strips, rows;
    Divisor cells;  ///< Per vertical displacement.
  };

  static int shift_for(const Slice& b, int patch_width) {
    return aligning_shift(b, 8 + patch_width - 1);
  }

  static int patch_width(int whole) {
    constexpr int kMost = 128;
    return whole <= kMost ? whole : round_up(even_part(whole, kMost), 8);
  }

  static ForwardTile tile_for(Size pixels, Size patch, int shift) {
    const int cells = cells_across(patch, shift);
    const Size reached{pixels.width + 16 * cells - 8, pixels.height + patch.height - 1};
    const int warps =
        static_cast<int>(pixels.area() / 16) * divide_up(patch.height * cells, kCells);
    return {pixels,
            patch,
            shift,
            warps * kWarp,
            with_skewed_sheets<Half>(1, kChannels, pixels),
            with_skewed_sheets<Half>(1, kChannels, reached),
            with_skewed_sheets<float>(patch.height, patch.width, pixels)};
  }

  static double clocks_per_step(const ForwardTile& tile) {
    return 18.0 * kCells * tile.threads / kWarp;
  }

  __device__ TensorForwardWorker(const ForwardTile& tile, const Sharing& sharing) {
    const Place place = place_in(sharing);
    a_slot_ = tile.a.slot(0, 0, place.y, place.x) +
              lane_slot<Depth::across_lines, Order::depth_first>(tile.a.sheet_pitch);
    const int first = tile.b.slot(0, 0, place.y, place.x) +
                      lane_slot<Depth::across_lines, Order::rows_first>(tile.b.sheet_pitch);
    cells_ = tile.patch.height * sharing.cells.value() - place.first_cell;
#pragma unroll
    for (int i = 0; i < kCells; ++i) {
      int p = i < cells_ ? place.first_cell + i : 0;
      const int cell = sharing.cells.split(p);
      b_slots_[i] = first + p * tile.b.row_pitch + 16 * cell;
    }
  }

  __device__ void add(const ForwardTile& tile, const Half* a, const Half* b, int channels) {
#pragma unroll
    for (int c = 0; c < kChannels; c += kMmaDepth) {
      if (c < channels) add_channels(a + c * tile.a.sheet_pitch, b + c * tile.b.sheet_pitch);
    }
  }

  __device__ void write(const ForwardTile& tile, const Sharing& sharing, float scale,
                        float* to) const {
    const Place place = place_in(sharing);
    const int pitch = tile.sums.sheet_pitch;
    // Of this lane's first sum in the first cell.
    const int first_q = fragment_row() - fragment_column() - tile.shift;
    to += tile.sums.slot(0, first_q, place.y, place.x + fragment_column());
#pragma unroll
    for (int i = 0; i < kCells; ++i) {
      int p = place.first_cell + i;
      const int column = 16 * sharing.cells.split(p);
      const unsigned width = i < cells_ ? tile.patch.width : 0;
      float* const cell = to + (p * tile.patch.width + column) * pitch;
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const int more = k / 2 * 8 - k % 2;
        const bool is_in_band = static_cast<unsigned>(first_q + column + more) < width;
        store_if(is_in_band, cell + more * pitch + k % 2, scale * sums_[i][0][k],
                 scale * sums_[i][1][k]);
      }
    }
  }

 private:
  static constexpr int kCells = 9;
  static constexpr int kCellsAtOnce = 3;

  struct Place {
    int y, x, first_cell;
  };

  static int cells_across(Size patch, int shift) {
    return divide_up(8 + patch.width - 1 + shift, 16);
  }

  __device__ static Place place_in(const Sharing& sharing) {
    int index = warp_index();
    const int x = 16 * sharing.strips.split(index);
    const int y = sharing.rows.split(index);
    return {y, x, index * kCells};
  }

  __device__ void add_channels(const Half* a, const Half* b) {
    const Blocks own = load_blocks<Depth::across_lines>(a + a_slot_);
#pragma unroll
    for (int first = 0; first < kCells; first += kCellsAtOnce) {
      if (first >= cells_) continue;
      Blocks others[kCellsAtOnce][2];
#pragma unroll
      for (int i = 0; i < 2 * kCellsAtOnce; ++i) {
        others[i / 2][i % 2] =
            load_blocks<Depth::across_lines>(b + b_slots_[first + i / 2] + i % 2 * 8);
      }
#pragma unroll
      for (int i = 0; i < 2 * kCellsAtOnce; ++i) {
        multiply_blocks<Half>(sums_[first + i / 2][i % 2], others[i / 2][i % 2],
                              own.words + i % 2 * 2);
      }
    }
  }

  // To `slot` and 8 pixels on. The compiler would branch around each pair.
  __device__ static void store_if(bool is_wanted, float* slot, float first, float second) {
    asm volatile(
        "{.reg .pred p; setp.ne.s32 p, %0, 0; @p st.shared.f32 [%1], %2; @p st.shared.f32 [%1+32], "
        "%3;}" ::"r"(static_cast<int>(is_wanted)),
        "r"(shared_address(slot)), "f"(first), "f"(second));
  }

  int a_slot_;
  int cells_;  ///< From this warp's first on, so it may be more than it has.
  int b_slots_[kCells];
  float sums_[kCells][2][4] = {};
};

}  // namespace

void band_on_tensor_cores(const Cuda& cuda, const BandArgs& args, const gpu::Capacity& capacity) {
  if (args.a.first.dtype == DType::float16) {
    return launch_band<TensorForwardWorker<__half>>(cuda, args, capacity);
  }
  launch_band<TensorForwardWorker<__nv_bfloat16>>(cuda, args, capacity);
}

}  // namespace costvol::ops
