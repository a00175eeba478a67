// The forward band without tensor cores.
//
// A thread takes two vectors of pixels in a row, one vertical displacement, and 9 or 12 horizontal
// ones: 24 floats from shared memory give 72 terms. Neighbouring threads take neighbouring rows and
// displacements that lead to the same row of `b`, so that one read serves both.
#include "kernels/cuda/band_forward.cuh"
#include "kernels/cuda/band_inputs.cuh"
#include "kernels/cuda/terms.cuh"

namespace costvol::kernels {
namespace {

constexpr int kNarrow = 9;
// A multiple of the vector, so that several can lie side by side.
constexpr int kWide = 12;

template <class RealType, Term kTerm, int kShifts>
class Worker {
 public:
  using Real = RealType;
  using Slot = Real;
  static constexpr int kVector = kWidest<Real>;
  static constexpr int kRun = 2 * kVector;
  /// Eight threads share these.
  static constexpr Size kPixels{4 * kRun, 2};
  static constexpr int kChannels = 8;
  static constexpr int kStages = 3;
  static constexpr int kMostThreads = kShifts == kNarrow ? 288 : 192;

  /// Threads are numbered by row, run, these, and pair of rows.
  struct Sharing {
    explicit Sharing(const ForwardTile& tile)
        : layers(tile.patch.height),
          chunks(tile.patch.width / kShifts),
          strips(tile.pixels.width / kPixels.width) {}
    Divisor layers, chunks, strips;
  };

  static int shift_for(const Slice& /*b*/, int /*patch_width*/) { return 0; }

  static int patch_width(int whole) { return round_up(even_part(whole, 8 * kShifts), kShifts); }

  static ForwardTile tile_for(Size pixels, Size patch, int /*shift*/) {
    const int threads = static_cast<int>(pixels.area() / kRun * patch.area() / kShifts);
    const Size reached{pixels.width + patch.width - 1, pixels.height + patch.height - 1};
    return {pixels,
            patch,
            0,
            round_up(threads, kWarp),
            with_skewed_rows<Real>(1, kChannels, pixels),
            with_skewed_rows<Real>(1, kChannels, reached),
            with_skewed_rows<Real>(patch.height, patch.width, pixels)};
  }

  static double clocks_per_step(const ForwardTile& tile) {
    const int instructions = kRun * kShifts * (kTerm == Term::product ? 1 : 2) + 16;
    return kChannels * instructions * tile.threads / 128.0;
  }

  __device__ Worker(const ForwardTile& tile, const Sharing& sharing) {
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
      for (int k = 0; k < kChannelsUnrolled; ++k, a += tile.a.plane_pitch, b += tile.b.plane_pitch)
        add_channel(a, b);
    }
  }

  __device__ void write(const ForwardTile& tile, const Sharing& sharing, Real* to) const {
    const Place place = place_in(tile, sharing);
    if (!place.is_used) return;
    to += tile.sums.slot(place.p, place.q, place.y, place.x);
#pragma unroll
    for (int q = 0; q < kShifts; ++q, to += tile.sums.plane_pitch) {
      reinterpret_cast<Widest<Real>*>(to)[0] = sums_[q][0];
      reinterpret_cast<Widest<Real>*>(to)[1] = sums_[q][1];
    }
  }

 private:
  static constexpr int kChannelsUnrolled = 4;

  __device__ void add_channel(const Real* a, const Real* b) {
    const Widest<Real> own[2] = {load_widest(a), load_widest(a + kVector)};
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
    const int q = sharing.chunks.split(index) * kShifts;
    const int x = (4 * sharing.strips.split(index) + run) * kRun;
    const int y = 2 * index + row;
    return {p < 0 ? tile.patch.height - 1 : p, q, y, x, y < tile.pixels.height};
  }

  int a_slot_;
  int b_slot_;
  Widest<Real> sums_[kShifts][2] = {};
};

template <class Real, Term kTerm>
void launch_for_patch(const Cuda& cuda, const BandArgs& args, const gpu::Capacity& capacity) {
  if constexpr (std::is_same_v<Real, float>) {
    if (args.patch().width <= kNarrow)
      return launch_band<Worker<Real, kTerm, kNarrow>>(cuda, args, capacity);
  }
  launch_band<Worker<Real, kTerm, kWide>>(cuda, args, capacity);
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

}  // namespace costvol::kernels
