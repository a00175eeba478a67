// Layers on the int8 tensor cores. A warp multiplies 32 cells of a row by a group of outputs. Quads
// are the very registers that the instruction takes, so they go through shared memory unchanged.
#include <cuda_pipeline_primitives.h>

#include "kernels/common/cuda/chain.cuh"
#include "kernels/network/cuda/lane_steps.cuh"

namespace costvol::network {
namespace {

constexpr int kTileRows = 4;
// A fragment is 8 cells of 4 quads. Quads that are 8 banks apart never collide.
constexpr int kRowPitch = kWarp + 8;
constexpr int kHaloWidth = kWarp + 2;
constexpr int kHaloCells = kHaloWidth * (kTileRows + 2);
constexpr int kHaloPitch = round_up(kHaloCells, kWarp) + 8;

// Two sets of 8 cells by 16 inputs, times 16 inputs by 8 outputs.
__device__ void add_products(int upper, int lower, int weights, int (&sums)[4]) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(upper), "r"(lower), "r"(weights));
#else
  asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%4}, {%6}, {%0,%1};\n\t"
      "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%2,%3}, {%5}, {%6}, {%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(upper), "r"(lower), "r"(weights));
#endif
}

/// A layer's numbers at the start of shared memory. On a small level nothing would hide the wait
/// for each from global memory. They never change, so they may start on their way before the
/// kernel's turn.
class SharedLayer : public LayerShape {
 public:
  COSTVOL_HOST_DEVICE static int words(const LayerShape& shape) {
    return shape.groups() * shape.quads_per_group() + 2 * shape.outputs;
  }

  __device__ explicit SharedLayer(const Layer& layer) : LayerShape(layer) {
    // A thread receives columns 2 quad and 2 quad + 1 of each half of a group. With the outputs
    // dealt to the halves in pairs, those are one whole quad.
    const int output = thread_index() % kGroup;
    const int taker = (output / kQuad * 2 + output % 2) * 4 + thread_index() / kGroup % 4;
    const int place = 2 * taker + output / 2 % 2 - thread_index() % kFragment;
    for (int i = thread_index(); i < words(layer) - 2 * outputs; i += thread_count())
      __pipeline_memcpy_async(start() + 2 * outputs + i + place, layer.weights + i, 4);
    for (int i = thread_index(); i < outputs; i += thread_count()) {
      __pipeline_memcpy_async(start() + i, layer.biases + i, 4);
      __pipeline_memcpy_async(start() + outputs + i, layer.scales + i, 4);
    }
    __pipeline_commit();
  }

  /// It is a barrier too.
  __device__ static void await() {
    __pipeline_wait_prior(0);
    __syncthreads();
  }

  __device__ std::int32_t* rest_of_memory() const { return start() + words(*this); }
  __device__ static int bias(int output) { return start()[output]; }
  __device__ float scale(int output) const { return __int_as_float(start()[outputs + output]); }
  /// This thread's weights for both halves of a group, and for four quads from `first` on.
  __device__ int2 halves(int group, int first) const {
    const auto* const own = start() + 2 * outputs + group * quads_per_group() + first * kGroup;
    return reinterpret_cast<const int2*>(own)[lane_index()];
  }

 private:
  static constexpr int kFragment = 4 * kGroup;

  __device__ static std::int32_t* start() { return shared_memory<std::int32_t>(); }
};

/// `input` is the first cell's first quad. Calls `store(cell, sheet, quad)` for each result.
template <int kSide, class Store>
__device__ void multiply(const SharedLayer& layer, int group, const std::int32_t* input,
                         const Store& store) {
  constexpr int kPitch = kSide == 1 ? kRowPitch : kHaloPitch;
  const int cell = lane_index() / 4;
  const int quad = lane_index() % 4;
  const int quads = layer.input_quads();
  input += quad * kPitch + cell;

  int sums[2][2][4] = {};
#pragma unroll(kSide == 1 ? 4 : 1)
  for (int first = 0; first < quads; first += 4) {
#pragma unroll
    for (int tap = 0; tap < kSide * kSide; ++tap) {
      const int2 own = layer.halves(group, tap * quads + first);
      const int halves[2] = {own.x, own.y};
      const std::int32_t* const cells =
          input + first * kPitch + (tap / kSide - kSide / 2) * kHaloWidth + tap % kSide - kSide / 2;
#pragma unroll
      for (int i = 0; i < 4; ++i)
        add_products(cells[i / 2 * 16], cells[i / 2 * 16 + 8], halves[i % 2], sums[i / 2][i % 2]);
    }
  }

  const int first_output = group * kGroup + quad * kQuad;
#pragma unroll
  for (int set = 0; set < 4; ++set) {
    const int skip = kSide == 1 ? 0 : input[group * 4 * kPitch + 8 * set];
    int packed = 0;
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      const int sum =
          sums[set / 2][i / 2][set % 2 * 2 + i % 2] + SharedLayer::bias(first_output + i);
      const int value = __float2int_rn(static_cast<float>(sum) * layer.scale(first_output + i));
      packed |= clamped(value + (skip >> 8 * i & 255), 0, kMostActive) << 8 * i;
    }
    store(8 * set + cell, first_output / kQuad, packed);
  }
}

class TileGrid {
 public:
  explicit TileGrid(Size size)
      : down_(divide_up(size.height, kTileRows)), across_(divide_up(size.width, kWarp)) {}

  LaunchShape shape(int warps, const Layer& layer, int shared_quads) const {
    LaunchShape result = chained(std::int64_t{across_.value()} * down_, warps * kWarp);
    result.shared_bytes =
        (SharedLayer::words(layer) + shared_quads) * static_cast<int>(sizeof(std::int32_t));
    return result;
  }
  __device__ Offset corner() const {
    int row = static_cast<int>(blockIdx.x);
    const int column = across_.split(row);
    return {column * kWarp, row * kTileRows};
  }

 private:
  int down_;
  Divisor across_;
};

__device__ void store_inside(const Sheets& sheets, int sheet, int x, int y, int quad) {
  if (sheets.size.contains(x, y)) sheets[sheet](x, y) = quad;
}

// A warp for each row and group.
__global__ void convolve_kernel(const __grid_constant__ Layer given,
                                const __grid_constant__ Sheets input,
                                const __grid_constant__ Sheets output, TileGrid grid) {
  const SharedLayer layer(given);
  take_turn();
  auto* const tile = layer.rest_of_memory();
  const Offset corner = grid.corner();
  const int row = warp_index() % kTileRows;
  const int group = warp_index() / kTileRows;
#pragma unroll
  for (int first = 0; first < kHaloCells; first += kTileRows * kWarp) {
    const int place = first + row * kWarp + lane_index();
    const int x = corner.x - 1 + place % kHaloWidth;
    const int y = corner.y - 1 + place / kHaloWidth;
    if (place >= kHaloCells) break;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int sheet = 4 * group + i;
      tile[sheet * kHaloPitch + place] = input.size.contains(x, y) ? input[sheet](x, y) : 0;
    }
  }
  SharedLayer::await();
  multiply<3>(layer, group, tile + (row + 1) * kHaloWidth + 1, [&](int cell, int sheet, int quad) {
    store_inside(output, sheet, corner.x + cell, corner.y + row, quad);
  });
}

// In these two, each warp has a row and shared memory to itself. Lanes beyond the row repeat its
// last cell.
template <class Kind>
__global__ void __launch_bounds__(kTileRows* kWarp)
    encode_kernel(const __grid_constant__ Kind supplier, const __grid_constant__ Layer given,
                  const __grid_constant__ Sheets output, TileGrid grid) {
  const SharedLayer layer(given);
  take_turn();
  auto* const quads = layer.rest_of_memory() + warp_index() * layer.input_quads() * kRowPitch;
  const Offset corner = grid.corner();
  const on_gpu::Cells at{output.size, smaller(corner.x + lane_index(), output.size.width - 1),
                         corner.y + warp_index()};
  const bool exists = at.y < at.size.height;
  if (exists) on_gpu::supply(supplier, at, on_gpu::Channels(quads + lane_index(), kRowPitch));
  SharedLayer::await();
  if (!exists) return;
  for (int group = 0; group < layer.groups(); ++group) {
    multiply<1>(layer, group, quads, [&](int cell, int sheet, int quad) {
      store_inside(output, sheet, corner.x + cell, at.y, quad);
    });
  }
}

COSTVOL_HOST_DEVICE int quads_in_and_out(const LayerShape& layer) {
  return (layer.inputs + layer.outputs) / kQuad;
}

template <class Kind>
__global__ void __launch_bounds__(kTileRows* kWarp)
    decode_kernel(const __grid_constant__ Sheets input, const __grid_constant__ Layer given,
                  const __grid_constant__ Kind consumer, TileGrid grid) {
  const SharedLayer layer(given);
  take_turn();
  auto* const quads = layer.rest_of_memory() + warp_index() * quads_in_and_out(layer) * kRowPitch;
  auto* const results = quads + layer.input_quads() * kRowPitch;
  const Offset corner = grid.corner();
  const on_gpu::Cells at{input.size, corner.x + lane_index(), corner.y + warp_index()};
  const bool exists = at.y < at.size.height;
  if (exists) {
    on_gpu::Channels(quads + lane_index(), kRowPitch)
        .append(input, on_gpu::Columns(at).moved(0, at.size.width), at.y);
  }
  SharedLayer::await();
  if (!exists) return;
  for (int group = 0; group < layer.groups(); ++group) {
    multiply<1>(layer, group, quads,
                [&](int cell, int sheet, int quad) { results[sheet * kRowPitch + cell] = quad; });
  }
  __syncwarp();
  if (at.first_x < at.size.width)
    on_gpu::consume(consumer, at, on_gpu::Channels(results + lane_index(), kRowPitch));
}

}  // namespace

void convolve(const Cuda& cuda, const Layer& layer, const Sheets& input, const Sheets& output) {
  const TileGrid grid(input.size);
  launch(cuda, convolve_kernel,
         grid.shape(kTileRows * layer.groups(), layer, layer.input_quads() * kHaloPitch), layer,
         input, output, grid);
}

void encode(const Cuda& cuda, const Supplier& supplier, const Layer& layer, const Sheets& output) {
  const TileGrid grid(output.size);
  const LaunchShape shape =
      grid.shape(kTileRows, layer, kTileRows * layer.input_quads() * kRowPitch);
  std::visit(
      [&](const auto& each) {
        launch(cuda, encode_kernel<std::decay_t<decltype(each)>>, shape, each, layer, output, grid);
      },
      supplier);
}

void decode(const Cuda& cuda, const Sheets& input, const Layer& layer, const Consumer& consumer) {
  const TileGrid grid(input.size);
  const LaunchShape shape =
      grid.shape(kTileRows, layer, kTileRows * quads_in_and_out(layer) * kRowPitch);
  std::visit(
      [&](const auto& each) {
        launch(cuda, decode_kernel<std::decay_t<decltype(each)>>, shape, input, layer, each, grid);
      },
      consumer);
}

}  // namespace costvol::network
