// A block covers 32 columns, up to 16 rows and 128 candidates, with both images' features in shared
// memory. A warp walks down 8 of the columns. Each lane has 4 candidates, packed in a word, so the
// blur works on 4 bytes at once and stays in registers, and each store is one full line.
#include "kernels/stereo/census_cost.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::stereo {
namespace {

constexpr int kWarpColumns = 8;
constexpr int kWarps = 4;
constexpr int kColumns = kWarps * kWarpColumns;
constexpr int kMostRows = 16;
constexpr int kCandidates = 4 * kWarp;
constexpr int kOtherColumns = kColumns + kCandidates + 8;
constexpr unsigned kEachByte = 0x01010101;
constexpr unsigned kTopBits = 0x80808080;

// The census in the low half and the gradient in the third byte.
__device__ unsigned load_features(const Features& features, Size size, int x, int y) {
  x = clamped(x, 0, size.width - 1);
  y = clamped(y, 0, size.height - 1);
  return features.census(x, y) | features.gradient(x, y) << 16;
}

// A mask of a word's bytes from `first` on.
__device__ unsigned bytes_from(int first) { return first >= 4 ? 0 : ~0U << 8 * max(first, 0); }

// Rounded up. Bytes are below 128, so no sum carries; the mask drops what the shift moves across.
__device__ unsigned average(unsigned a, unsigned b) {
  return (a + b + kEachByte) >> 1 & 0x7F7F7F7F;
}

__device__ unsigned blur(unsigned before, unsigned centre, unsigned after) {
  return average(average(before, after), centre);
}

// Widens each byte's top bit over the whole byte.
__device__ unsigned spread_top_bits(unsigned bytes) {
  unsigned mask;
  // Selector digits 8 to B take bytes 0 to 3, and fill each with its sign.
  asm("prmt.b32 %0, %1, 0, 0xBA98;" : "=r"(mask) : "r"(bytes));
  return mask;
}

__device__ unsigned cap_gradient_costs(unsigned distances) {
  static_assert(kGradientCostCap == 31, "capping sets the low five bits");
  // Adding 96 carries into a byte's top bit from 32 on. From 128 on that bit is set already.
  const unsigned over = spread_top_bits(((distances & ~kTopBits) + 0x60606060) | distances);
  return (distances | over) & 0x1F1F1F1F;
}

__device__ unsigned cap_outside_costs(unsigned costs, unsigned outside) {
  // The sum reaches a byte's top bit where its cost reaches the cap.
  const unsigned over = spread_top_bits((costs + (128 - kOutsideCostCap) * kEachByte) & outside);
  return (costs & ~over) | (kOutsideCostCap * kEachByte & over);
}

// `others` are the features of four consecutive candidates.
__device__ unsigned raw_costs(unsigned own, const unsigned* others) {
  // 0x62 takes byte 2, the gradient, of two words; 0x5410 joins two such pairs.
  const unsigned gradients = __byte_perm(__byte_perm(others[0], others[1], 0x62),
                                         __byte_perm(others[2], others[3], 0x62), 0x5410);
  // 0x2222 repeats the own gradient in all four bytes.
  unsigned costs = cap_gradient_costs(__vabsdiffu4(gradients, __byte_perm(own, 0, 0x2222)));
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    // The low half's differing bits, priced and moved to byte k by one multiplication.
    costs += __popc((own ^ others[k]) & 0xFFFF) * (kCensusBitCost << 8 * k);
  }
  return costs;
}

__global__ void __launch_bounds__(kWarp* kWarps)
    census_cost_kernel(CensusCostArgs args, Volume volume, int block_rows) {
  __shared__ unsigned own[kMostRows + 2][kColumns + 2];
  // Mirrored: the block's column c, from -1 on, finds its candidates from kColumns - c on.
  __shared__ alignas(16) unsigned other[kMostRows + 2][kOtherColumns];
  const int left = tile_column() * kColumns;
  const int top = tile_row() * block_rows;
  const int first_candidate = static_cast<int>(blockIdx.z) * kCandidates;
  const int mirror = left + kColumns - args.candidates.first - first_candidate;

  for (int row = warp_in_block(); row < block_rows + 2; row += kWarps) {
#pragma unroll
    for (int first = 0; first < kOtherColumns; first += kWarp) {
      const int i = first + lane();
      if (i < kOtherColumns) {
        other[row][i] = load_features(args.other, args.size, mirror - i, top + row - 1);
      }
      if (i < kColumns + 2) {
        own[row][i] = load_features(args.own, args.size, left + i - 1, top + row - 1);
      }
    }
  }
  __syncthreads();

  const int column = warp_in_block() * kWarpColumns;
  const int candidate = first_candidate + 4 * lane();
  if (candidate >= volume.pitch) return;
  const unsigned padding = bytes_from(args.candidates.count - candidate);
  // A byte's top bit is set where its match is outside the other image.
  unsigned outside[kWarpColumns];
#pragma unroll
  for (int i = 0; i < kWarpColumns; ++i) {
    const int match = left + column + i - args.candidates.first - candidate;
    outside[i] = (bytes_from(match + 1) | ~bytes_from(match + 1 - args.size.width)) & kTopBits;
  }
  const int columns = args.size.width - left - column;
  const int rows = min(block_rows, args.size.height - top);

  unsigned above[kWarpColumns] = {};
  unsigned centre[kWarpColumns] = {};
#pragma unroll 3
  for (int row = 0; row < rows + 2; ++row) {
    uint4 loaded[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      loaded[i] =
          reinterpret_cast<const uint4*>(&other[row][kColumns - kWarpColumns - column])[lane() + i];
    }
    const auto* const others = reinterpret_cast<const unsigned*>(loaded);
    unsigned raw[kWarpColumns + 2];
#pragma unroll
    for (int i = 0; i < kWarpColumns + 2; ++i) {
      raw[i] = raw_costs(own[row][column + i], others + kWarpColumns + 1 - i);
    }
    std::uint8_t* out = volume.at(left + column, top + row - 2) + candidate;
#pragma unroll
    for (int i = 0; i < kWarpColumns; ++i, out += volume.pitch) {
      const unsigned below = blur(raw[i], raw[i + 1], raw[i + 2]);
      // One shift divides all four bytes; the mask clears the bits that fell in from a neighbour.
      const unsigned costs =
          blur(above[i], centre[i], below) >> kCostShift & (255 >> kCostShift) * kEachByte;
      if (row >= 2 && i < columns) {
        // Setting all bits gives the padding kWorstCost.
        *reinterpret_cast<unsigned*>(out) = cap_outside_costs(costs, outside[i]) | padding;
      }
      above[i] = centre[i];
      centre[i] = below;
    }
  }
}

}  // namespace

void census_cost(const Cuda& cuda, const CensusCostArgs& args, const Volume& volume) {
  // A small image gets shorter blocks, so that they still spread over the GPU.
  constexpr int kLeastRows = 4;
  const int layers = divide_up(volume.pitch, kCandidates);
  int rows = kMostRows;
  while (rows > kLeastRows &&
         tiles_for(args.size, {kColumns, rows}).area() * layers < gpu::capacity().multiprocessors) {
    rows /= 2;
  }
  dim3 grid = tile_grid(args.size, {kColumns, rows});
  grid.z = layers;
  launch(cuda, census_cost_kernel, grid, dim3(kWarp, kWarps), args, volume, rows);
}

}  // namespace costvol::stereo
