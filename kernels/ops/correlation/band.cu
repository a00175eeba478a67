// The forward band without tensor cores.
//
// A thread takes a run of pixels in a row, one vertical displacement, and several horizontal ones:
// 24 floats from shared memory give 72 terms or more. Neighbouring threads take neighbouring rows
// and displacements that lead to the same row of `b`, so that one read serves both.
#include "kernels/common/cuda/terms.cuh"
#include "kernels/ops/correlation/band_forward.cuh"
#include "kernels/ops/correlation/band_inputs.cuh"

namespace costvol::ops {
namespace {

// A thread has kShifts horizontal displacements of kVectors vectors of pixels.
template <class RealType, Term kTerm, int kShifts, int kVectors>
class ForwardWorker {
 public:
  using Real = RealType;
  using Slot = Real;
  static constexpr int kVector = kWidest<Real>;
  static constexpr int kRun = kVectors * kVector;
  /// Eight threads share these.
  static constexpr Size kPixels{4 * kRun, 2};
  static constexpr int kChannels = 8;
  static constexpr int kStages = 3;
  static constexpr int kMostThreads = kShifts * kVectors <= 21 ? 256 : 192;

  /// Threads are numbered by row, run, these, and pair of rows.
  struct Sharing {
    explicit Sharing(const ForwardTile& tile)
        : layers(tile.patch.height),
          chunks(chunks_for(tile.patch.width)),
          strips(tile.pixels.width / kPixels.width) {}
    Divisor layers, chunks, strips;
  };

  static int shift_for(const Slice& /*b*/, int /*patch_width*/) { return 0; }

  static int patch_width(int whole) {
    constexpr int kMostChunks = 96 / kChunkStep;
    const int chunks = chunks_for(whole);
    return chunks <= kMostChunks
               ? whole
               : even_part(divide_up(whole, kChunkStep), kMostChunks) * kChunkStep;
  }
  static int displacements_computed(int whole) { return chunks_for(whole) * kShifts; }

  static ForwardTile tile_for(Size pixels, Size patch, int /*shift*/) {
    const int chunks = chunks_for(patch.width);
    const int threads = static_cast<int>(pixels.area()) / kRun * patch.height * chunks;
    const int computed = (chunks - 1) * kChunkStep + kShifts;
    const Size reached{pixels.width + computed - 1, pixels.height + patch.height - 1};
    return {pixels,
            patch,
            0,
            round_up(threads, kWarp),
            channel_tile(pixels),
            channel_tile(reached),
            with_skewed_rows<Real>(patch.height, patch.width, pixels)};
  }

  static double clocks_per_step(const ForwardTile& tile) {
    const int instructions = kRun * kShifts * (kTerm == Term::product ? 1 : 2) + 16;
    return kChannels * instructions * tile.threads / 128.0;
  }

  __device__ ForwardWorker(const ForwardTile& tile, const Sharing& sharing) {
    const Place place = place_in(tile, sharing);
    a_slot_ = place.is_used ? tile.a.slot(0, 0, place.y, place.x) : 0;
    b_slot_ = place.is_used ? tile.b.slot(0, 0, place.y + place.p, place.x + place.q) : 0;
  }

  __device__ void add(const ForwardTile& tile, const Real* a, const Real* b, int channels) {
    a += a_slot_;
    b += b_slot_;
#pragma unroll 1
    for (int c = 0; c < min(channels, kChannels); c += kChannelsUnrolled) {
#pragma unroll
      for (int k = 0; k < kChannelsUnrolled;
           ++k, a += tile.a.sheet_pitch, b += tile.b.sheet_pitch) {
        add_channel(a, b);
      }
    }
  }

  __device__ void write(const ForwardTile& tile, const Sharing& sharing, Real scale,
                        Real* to) const {
    const Place place = place_in(tile, sharing);
    const int left = place.is_used ? tile.patch.width - place.q : 0;
    const int count = left <= kShifts ? left : kChunkStep;
    to += tile.sums.slot(place.p, place.q, place.y, place.x);
#pragma unroll
    for (int q = 0; q < kShifts; ++q, to += tile.sums.sheet_pitch) {
#pragma unroll
      for (int i = 0; i < kVectors; ++i) {
        if (q < count) reinterpret_cast<Widest<Real>*>(to)[i] = scaled(sums_[q][i], scale);
      }
    }
  }

 private:
  static constexpr int kChannelsUnrolled = 4;
  // Threads that share a wide patch start whole vectors apart, so they may overlap by one.
  static constexpr int kChunkStep = kShifts / 4 * 4;

  static int chunks_for(int width) { return 1 + divide_up(larger(width - kShifts, 0), kChunkStep); }

  // The runs of four threads in one row, and those of four in the next, must cover all banks.
  static TileLayout channel_tile(Size size) {
    TileLayout layout = with_skewed_rows<Real>(1, kChannels, size);
    if (kVectors == 1) layout.row_pitch = (divide_up(size.width, 4 * kVector) | 1) * 4 * kVector;
    layout.sheet_pitch = layout.row_pitch * size.height;
    return layout;
  }

  __device__ void add_channel(const Real* a, const Real* b) {
    Widest<Real> own[kVectors];
#pragma unroll
    for (int i = 0; i < kVectors; ++i) own[i] = load_widest(a + i * kVector);
#pragma unroll
    for (int first = 0; first < kRun + kShifts - 1; first += kVector) {
      const Widest<Real> other = load_widest(b + first);
#pragma unroll
      for (int k = 0; k < kVector; ++k) {
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          const int q = first + k - i;
          if (q < 0 || q >= kShifts) continue;
          add_term<kTerm>(sums_[q][i / kVector][i % kVector], own[i / kVector][i % kVector],
                          other[k]);
        }
      }
    }
  }

  struct Place {
    int p, q, y, x;
    bool is_used;
  };

  __device__ static Place place_in(const ForwardTile& tile, const Sharing& sharing) {
    const int row = threadIdx.x % 2;
    const int run = threadIdx.x / 2 % 4;
    int index = threadIdx.x / 8;
    const int p = sharing.layers.split(index) - row;
    const int q = sharing.chunks.split(index) * kChunkStep;
    const int x = (4 * sharing.strips.split(index) + run) * kRun;
    const int y = 2 * index + row;
    return {p < 0 ? tile.patch.height - 1 : p, q, y, x, y < tile.pixels.height};
  }

  int a_slot_;
  int b_slot_;
  Widest<Real> sums_[kShifts][kVectors] = {};
};

template <class Real, Term kTerm>
void launch_for_patch(const Cuda& cuda, const BandArgs& args, const gpu::Capacity& capacity) {
  using Dozen = ForwardWorker<Real, kTerm, 12, 2>;
  if constexpr (std::is_same_v<Real, float>) {
    // Patches around a centre are mostly one wider than a multiple of four.
    using Narrow = ForwardWorker<Real, kTerm, 9, 2>;
    using Wide = ForwardWorker<Real, kTerm, 21, 1>;
    const int width = args.patch().width;
    if (width <= 9) return launch_band<Narrow>(cuda, args, capacity);
    if (Wide::displacements_computed(width) <= Dozen::displacements_computed(width)) {
      return launch_band<Wide>(cuda, args, capacity);
    }
  }
  launch_band<Dozen>(cuda, args, capacity);
}

}  // namespace

std::int64_t band_scratch_bytes(const Cuda& /*cuda*/, const BandArgs& args) {
  return bytes_for<BandInputs>(args, false);
}

void band(const Cuda& cuda, const BandArgs& args, Scratch scratch) {
  Arena arena(scratch.data);
  const BandInputs inputs(arena, args, false);
  const BandArgs& packed = inputs.pack(cuda);
  const gpu::Capacity& capacity = inputs.capacity();
  if (inputs.uses_tensor_cores()) return band_on_tensor_cores(cuda, packed, capacity);
  const bool multiplies = args.comparison == Comparison::multiply;
  with_real_type(args.a.first.dtype, [&](auto zero) {
    if (multiplies) return launch_for_patch<decltype(zero), Term::product>(cuda, packed, capacity);
    launch_for_patch<decltype(zero), Term::distance>(cuda, packed, capacity);
  });
}

}  // namespace costvol::ops
