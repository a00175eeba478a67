// A block takes one column or row, with a warp starting from each end. Until they meet they store
// their messages; after that each finds the other's and completes the sums.
//
// A path is serial and there are only a few warps per multiprocessor, so nothing in a step may wait
// for memory: pixels arrive in shared memory a chunk ahead, by asynchronous copies. Along rows, a
// finished chunk stays there, and each lane picks the winner of one pixel. Where rows are few, a
// second warp, the porter, does all that for the one that walks.
#include <cuda_pipeline_primitives.h>

#include "kernels/stereo/aggregate.h"
#include "kernels/stereo/cuda/pass.cuh"
#include "kernels/stereo/cuda/path.cuh"

namespace costvol::stereo {
namespace {

// A pixel takes kWords segments of 128 candidates. The extra 16 bytes spread them over the banks.
constexpr int kSegmentBytes = 4 * kWarp;
constexpr int kSegmentStride = kSegmentBytes + 16;
constexpr int kSegmentPieces = kSegmentBytes / 16;

__device__ int padded(int candidate) {
  return candidate / kSegmentBytes * kSegmentStride + candidate % kSegmentBytes;
}

template <int kWords>
struct alignas(kWords < 4 ? 4 * kWords : 16) Words {
  unsigned at[kWords];
};

// `sums` holds a segment per lane, kWords to a pixel. Every lane of a pixel gets its result.
template <int kWords>
__device__ void pick_winner(std::uint8_t* sums, Winner& winner, Rivals& rivals) {
  const auto* const pieces = reinterpret_cast<const uint4*>(sums + lane_index() * kSegmentStride);
  const auto least_of_pixel = [](unsigned value) {
#pragma unroll
    for (int step = 1; step < kWords; step *= 2) {
      value = min(value, __shfl_xor_sync(kAllLanes, value, step));
    }
    return value;
  };
  // Folds the segment's words into two 16-bit minima, and then into one.
  const auto least_of_segment = [&](const auto& fold) {
    unsigned pair = ~0U;
#pragma unroll
    for (int i = 0; i < kSegmentPieces; ++i) {
      const uint4 piece = pieces[i];
      pair = fold(fold(fold(fold(pair, piece.x, 4 * i), piece.y, 4 * i + 1), piece.z, 4 * i + 2),
                  piece.w, 4 * i + 3);
    }
    return min(pair & 0xFFFF, pair >> 16);
  };

  const unsigned sum_and_index = least_of_segment([](unsigned least, unsigned word, int i) {
    // The bytes 4i, 4i + 1, 4i + 2 and 4i + 3: the index of each of the word's sums.
    const unsigned indices = 0x03020100 + 0x04040404 * i;
    // Each half word gets a sum above its index, so the least has the best sum and, among equals,
    // the first index. 0x1504 pairs bytes 0 and 1 with theirs, and 0x3726 bytes 2 and 3.
    return __vimin3_u16x2(least, __byte_perm(word, indices, 0x1504),
                          __byte_perm(word, indices, 0x3726));
  });
  winner = least_of_pixel(make_winner(
      sum_and_index >> 8, lane_index() % kWords * kSegmentBytes + (sum_and_index & 255)));

  std::uint8_t* const pixel = sums + lane_index() / kWords * kWords * kSegmentStride;
  const auto best = static_cast<int>(winner & kWinnerCandidateMask);
  const int lower = max(best - 1, 0);
  const int higher = min(best + 1, kWords * kSegmentBytes - 1);
  const unsigned below = lower < best ? pixel[padded(lower)] : kWorstCost;
  const unsigned above = higher > best ? pixel[padded(higher)] : kWorstCost;
  __syncwarp();
  if (lane_index() % kWords == 0) {
    pixel[padded(lower)] = pixel[padded(best)] = pixel[padded(higher)] = kWorstCost;
  }
  __syncwarp();
  const unsigned other = least_of_segment([](unsigned least, unsigned word, int /*i*/) {
    return __vimin3_u16x2(least, word, word << 8);  // Only each half's high byte matters.
  });
  rivals = make_rivals(below, above, least_of_pixel(other >> 8));
}

template <Axis kAxis, int kWords>
class Walker {
 public:
  // Columns outnumber rows in a usual image, so they get less memory each, and more of them fit.
  static constexpr int kSegments = kAxis == Axis::rows ? kWarp : kWarp / 2;
  static constexpr int kChunk = kSegments / kWords;
  static constexpr int kPixelBytes = kWords * kSegmentStride;

  struct alignas(16) Buffers {
    std::uint8_t costs[2][kSegments * kSegmentStride];
    std::uint8_t messages[2][kSegments * kSegmentStride];
    PairedPenalties penalties[2][kChunk];
  };

  __device__ Walker(const Pass<kAxis>& pass, Buffers& buffers, int line, bool forward)
      : pass_(pass),
        buffers_(buffers),
        line_(line),
        start_(forward ? 0 : pass.length() - 1),
        direction_(forward ? 1 : -1),
        penalties_(forward ? pass.penalties : pass.penalties.reversed()),
        start_offset_(pass.offset(line, start_)),
        step_bytes_(pass.offset(line, direction_) - pass.offset(line, 0)) {}

  /// Takes steps [begin, end). `kHasMet` says whether the other path's messages are there.
  template <bool kHasMet>
  __device__ void walk(int begin, int end) {
    fetch<kHasMet>(begin, end, 0);
    for (int first = begin, slot = 0; first < end; first += kChunk, slot ^= 1) {
      find_penalties(slot);
      fetch<kHasMet>(first + kChunk, end, slot ^ 1);
      __pipeline_wait_prior(1);
      __syncwarp();
      take_steps<kHasMet>(first, end, slot);
      __syncwarp();
      deliver<kHasMet>(first, end, slot);
      __syncwarp();
    }
  }

  /// The same, shared by two warps that meet at `barrier` after each chunk.
  template <bool kHasMet>
  __device__ void walk_with_porter(int begin, int end, bool is_porter, int barrier) {
    for (int first = begin - kChunk, slot = 1; first < end + kChunk; first += kChunk, slot ^= 1) {
      if (is_porter) {
        fetch_costs(first + kChunk, end, slot ^ 1);
        if (first > begin) deliver<kHasMet>(first - kChunk, end, slot ^ 1);
        __syncwarp();
        fetch_messages<kHasMet>(first + kChunk, end, slot ^ 1);
        find_penalties(slot ^ 1);
        __pipeline_wait_prior(0);
      } else if (first >= begin && first < end) {
        take_steps<kHasMet>(first, end, slot);
      }
      __barrier_sync_count(barrier, 2 * kWarp);
    }
  }

 private:
  template <bool kHasMet>
  __device__ void take_steps(int first, int end, int slot) {
    // Each step's inputs are loaded a step early, which hides their latency.
    Inputs next = inputs<kHasMet>(slot, 0);
    const auto take_step = [&](int i) {
      const Inputs current = next;
      if (i + 1 < kChunk) next = inputs<kHasMet>(slot, i + 1);
      step<kHasMet>(current, slot, i);
    };
    if (end - first >= kChunk) {
#pragma unroll
      for (int i = 0; i < kChunk; ++i) take_step(i);
    } else {
#pragma unroll 1
      for (int i = 0; i < end - first; ++i) take_step(i);
    }
  }

  __device__ void find_penalties(int slot) {
    if (lane_index() >= kChunk) return;
    buffers_.penalties[slot][lane_index()] =
        PairedPenalties::of(penalties_.across(colour_distance(colour_, colour_before_)));
  }

  template <bool kHasMet>
  __device__ void deliver(int first, int end, int slot) const {
    if (kAxis == Axis::rows && kHasMet) {
      store_winners(first, min(kChunk, end - first), slot);
    } else {
      store_chunk(first, end, slot);
    }
  }

  // Calls `move(volume address, buffer offset)` for this lane's 16-byte pieces of a chunk. The warp
  // moves one segment of four pixels at a time.
  template <class Move>
  __device__ void for_each_piece(std::uint8_t* volume, int first, int end, const Move& move) const {
    constexpr int kPixelsAtOnce = kWarp / kSegmentPieces;
    const int own_pixel = lane_index() / kSegmentPieces;
    const int own_byte = lane_index() % kSegmentPieces * 16;
    const int pixels = min(kChunk, end - first) - own_pixel;
    std::uint8_t* address = volume + start_offset_ + (first + own_pixel) * step_bytes_ + own_byte;
#pragma unroll
    for (int pixel = 0; pixel < kChunk; pixel += kPixelsAtOnce) {
#pragma unroll
      for (int segment = 0; segment < kWords; ++segment) {
        if (pixel < pixels && segment * kSegmentBytes + own_byte < pass_.costs.pitch) {
          move(address + segment * kSegmentBytes,
               (pixel + own_pixel) * kPixelBytes + segment * kSegmentStride + own_byte);
        }
      }
      address += kPixelsAtOnce * step_bytes_;
    }
  }

  __device__ void fetch_from(std::uint8_t* volume, int first, int end, std::uint8_t* buffer) {
    for_each_piece(volume, first, end, [&](const std::uint8_t* from, int to) {
      __pipeline_memcpy_async(buffer + to, from, 16);
    });
  }

  __device__ void fetch_costs(int first, int end, int slot) {
    fetch_from(pass_.costs.data, first, end, buffers_.costs[slot]);
    if (lane_index() >= kChunk) return;
    const int position = start_ + (first + lane_index()) * direction_;
    colour_ = pass_.colour(line_, position);
    colour_before_ = pass_.colour(line_, position - direction_);
  }

  template <bool kHasMet>
  __device__ void fetch_messages(int first, int end, int slot) {
    if (kHasMet) fetch_from(pass_.sums.data, first, end, buffers_.messages[slot]);
    __pipeline_commit();
  }

  template <bool kHasMet>
  __device__ void fetch(int first, int end, int slot) {
    fetch_costs(first, end, slot);
    fetch_messages<kHasMet>(first, end, slot);
  }

  struct Inputs {
    PairedPenalties penalties;
    Words<kWords> costs;
    Words<kWords> other_messages;
  };

  __device__ static Words<kWords>& own_words(std::uint8_t* buffer, int pixel) {
    return *reinterpret_cast<Words<kWords>*>(buffer + pixel * kPixelBytes +
                                             padded(4 * kWords * lane_index()));
  }

  template <bool kHasMet>
  __device__ Inputs inputs(int slot, int i) const {
    return {buffers_.penalties[slot][i], own_words(buffers_.costs[slot], i),
            kHasMet ? own_words(buffers_.messages[slot], i) : Words<kWords>{}};
  }

  template <bool kHasMet>
  __device__ void step(const Inputs& in, int slot, int i) {
    CandidateQuad costs[kWords];
    CandidateQuad messages[kWords];
#pragma unroll
    for (int w = 0; w < kWords; ++w)
      costs[w] = CandidateQuad::unpack(in.costs.at[w] | beyond_pitch_);
    path_.advance(in.penalties, costs, messages);
    Words<kWords> result;
#pragma unroll
    for (int w = 0; w < kWords; ++w) {
      const CandidateQuad other = CandidateQuad::unpack(in.other_messages.at[w]);
      result.at[w] = kHasMet ? add_messages<Pass<kAxis>::kShift>(costs[w], messages[w], other)
                             : messages[w].pack();
    }
    own_words(buffers_.messages[slot], i) = result;
  }

  __device__ void store_chunk(int first, int end, int slot) const {
    for_each_piece(pass_.sums.data, first, end, [&](std::uint8_t* to, int from) {
      *reinterpret_cast<uint4*>(to) =
          *reinterpret_cast<const uint4*>(buffers_.messages[slot] + from);
    });
  }

  __device__ void store_winners(int first, int steps, int slot) const {
    Winner winner;
    Rivals rivals;
    pick_winner<kWords>(buffers_.messages[slot], winner, rivals);
    const int pixel = lane_index() / kWords;
    if (lane_index() % kWords == 0 && pixel < steps) {
      const int x = start_ + (first + pixel) * direction_;
      pass_.matches.winners(x, line_) = winner;
      pass_.matches.rivals(x, line_) = rivals;
    }
  }

  const Pass<kAxis>& pass_;
  Buffers& buffers_;
  const int line_;
  const int start_;
  const int direction_;
  const Penalties penalties_;
  const std::int64_t start_offset_;
  const std::int64_t step_bytes_;
  const unsigned beyond_pitch_ = 4 * kWords * lane_index() < pass_.costs.pitch ? 0 : ~0U;
  WarpPath<kWords> path_;
  // Lane i holds the two colours for step i of the next chunk.
  Colour colour_ = 0;
  Colour colour_before_ = 0;
};

template <Axis kAxis, int kWords>
__global__ void __launch_bounds__(2 * kWarp)
    aggregate_kernel(const __grid_constant__ Pass<kAxis> pass) {
  using LineWalker = Walker<kAxis, kWords>;
  __shared__ typename LineWalker::Buffers buffers[2];
  const bool forward = warp_index() == 0;
  LineWalker walker(pass, buffers[warp_index()], static_cast<int>(blockIdx.x), forward);
  const int steps_alone = (pass.length() + (forward ? 1 : 0)) / 2;
  walker.template walk<false>(0, steps_alone);
  __syncthreads();
  walker.template walk<true>(steps_alone, pass.length());
}

constexpr int kPorteredRows = 2;
constexpr int kPorteredPaths = 2 * kPorteredRows;

// A block has a walker for each of a multiprocessor's four schedulers, and then their porters.
template <int kWords>
__global__ void __launch_bounds__(2 * kPorteredPaths * kWarp)
    portered_kernel(const __grid_constant__ Pass<Axis::rows> pass) {
  using RowWalker = Walker<Axis::rows, kWords>;
  const int path = warp_index() % kPorteredPaths;
  const bool is_porter = warp_index() >= kPorteredPaths;
  const int row = static_cast<int>(blockIdx.x) * kPorteredRows + path / 2;
  const bool forward = path % 2 == 0;
  RowWalker walker(pass, shared_memory<typename RowWalker::Buffers>()[path], row, forward);
  const int steps_alone = (pass.length() + (forward ? 1 : 0)) / 2;
  const int barrier = 1 + path;
  if (row < pass.lines())
    walker.template walk_with_porter<false>(0, steps_alone, is_porter, barrier);
  __syncthreads();
  if (row < pass.lines())
    walker.template walk_with_porter<true>(steps_alone, pass.length(), is_porter, barrier);
}

// Porters pay only while each walker has a scheduler to itself.
template <Axis kAxis, int kWords>
bool aggregate_with_porters(const Cuda& cuda, const Pass<kAxis>& pass) {
  if constexpr (kAxis == Axis::rows && kWords <= 2) {
    constexpr int kBytes = kPorteredPaths * sizeof(typename Walker<kAxis, kWords>::Buffers);
    const int blocks = divide_up(pass.lines(), kPorteredRows);
    const gpu::Capacity capacity = gpu::capacity();
    if (blocks > capacity.multiprocessors || kBytes > capacity.shared_bytes) return false;
    launch(cuda, portered_kernel<kWords>, LaunchShape{blocks, 2 * kPorteredPaths * kWarp, kBytes},
           pass);
    return true;
  } else {
    return false;
  }
}

template <Axis kAxis, int kWords = 1>
void aggregate(const Cuda& cuda, const Pass<kAxis>& pass) {
  if constexpr (kWords * kSegmentBytes > kMaxRegisterPitch) {
    aggregate_wide(cuda, pass);
  } else if (pass.costs.pitch > kWords * kSegmentBytes) {
    aggregate<kAxis, 2 * kWords>(cuda, pass);
  } else if (!aggregate_with_porters<kAxis, kWords>(cuda, pass)) {
    launch(cuda, aggregate_kernel<kAxis, kWords>, pass.lines(), dim3(2 * kWarp), pass);
  }
}

Volume scratch_like(const Volume& volume, Scratch scratch) {
  return {scratch.data, volume.size, volume.pitch};
}

}  // namespace

void aggregate_columns(const Cuda& cuda, const AggregateColumnsArgs& args) {
  const Volume costs = scratch_like(args.sums, args.scratch);
  args.cost->fill(cuda, costs);
  aggregate(cuda, Pass<Axis::columns>{costs, args.sums, args.guide, args.penalties, {}});
}

void aggregate_rows(const Cuda& cuda, const AggregateRowsArgs& args) {
  aggregate(cuda, Pass<Axis::rows>{args.costs, scratch_like(args.costs, args.scratch), args.guide,
                                   args.penalties, args.matches});
}

}  // namespace costvol::stereo
