// Layers on the CPU. Lanes are neighbouring cells, and a weight's quad is repeated in all of them,
// so no width of layer wastes a lane. A run of two vectors keeps its sums for several outputs in
// registers, and so loads fewer vectors than it multiplies.
#include "kernels/network/steps.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/network/cpu/layers.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanes-inl.h"

#if HWY_ARCH_X86
#include <cpuid.h>
#elif HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#endif

HWY_BEFORE_NAMESPACE();
// clang-format off
#include "kernels/network/codes-inl.h"
#include "kernels/network/candidates-inl.h"
#include "kernels/network/resampling-inl.h"
#include "kernels/network/cpu/activation-inl.h"
#include "kernels/network/cpu/dot_products-inl.h"
#include "kernels/network/cpu/prefetch-inl.h"
// clang-format on

namespace costvol::network::HWY_NAMESPACE {
namespace {

constexpr int kRunVectors = 2;
constexpr int kRun = kRunVectors * kIntLanes;
static_assert(kRun <= kLongestRun);
// AVX-512 and NEON have 32 registers, and the others 16.
constexpr int kOutputsAtOnce = HWY_ARCH_X86 && kIntLanes < 16 ? 4 : 8;

/// The first cell of a run, in each of some sheets.
struct Run {
  std::int32_t* cells;
  std::ptrdiff_t sheet_stride;
};

Run run_at(const Sheets& sheets, int x, int y) { return {&sheets[0](x, y), sheets.sheet_stride()}; }

/// Which rows of a layer's window are in the input.
struct Window {
  int first_row = 0;
  int end_row = 1;
  std::ptrdiff_t row_stride = 0;
};

template <int kSide, bool kHasDotProducts>
HWY_NOINLINE void multiply_with(const Layer& shared, Run input, Window window, Run output) {
  const Layer layer = shared;
  const int quads = layer.input_quads();
  for (int first = 0; first < layer.outputs; first += kOutputsAtOnce) {
    Ints sums[kOutputsAtOnce][kRunVectors];
    COSTVOL_UNROLL
    for (int i = 0; i < kOutputsAtOnce; ++i)
      sums[i][0] = sums[i][1] = ints(layer.biases[first + i]);

    const std::int32_t* weights = layer.weights + first / kGroup * layer.quads_per_group() +
                                  window.first_row * kSide * quads * kGroup + first % kGroup;
    for (int tap = window.first_row * kSide; tap < window.end_row * kSide; ++tap) {
      const std::int32_t* cells =
          input.cells + (tap / kSide - kSide / 2) * window.row_stride + (tap % kSide - kSide / 2);
      for (int quad = 0; quad < quads; ++quad, cells += input.sheet_stride, weights += kGroup) {
        const Ints inputs[kRunVectors] = {load_ints(cells), load_ints(cells + kIntLanes)};
        COSTVOL_UNROLL
        for (int i = 0; i < kOutputsAtOnce; ++i) {
          const Ints weight = ints(weights[i]);
          add_products<kHasDotProducts>(inputs[0], weight, sums[i][0]);
          add_products<kHasDotProducts>(inputs[1], weight, sums[i][1]);
        }
      }
    }

    COSTVOL_UNROLL
    for (int part = 0; part < kOutputsAtOnce / kQuad * kRunVectors; ++part) {
      const int base = part / kRunVectors * kQuad;
      const int vector = part % kRunVectors;
      const std::ptrdiff_t sheet = (first + base) / kQuad;
      const Ints skip = kSide == 1 ? ints(0)
                                   : load_ints(input.cells + sheet * input.sheet_stride +
                                               std::ptrdiff_t{vector} * kIntLanes);
      Floats values[kQuad];
      COSTVOL_UNROLL
      for (int i = 0; i < kQuad; ++i)
        values[i] = to_floats(sums[base + i][vector]) * layer.scales[first + base + i];
      store_lanes(activate(values, skip),
                  output.cells + sheet * output.sheet_stride + std::ptrdiff_t{vector} * kIntLanes);
    }
  }
}

template <int kSide>
auto multiplier_for(const Layer& layer) {
  return layer.uses_dot_products && has_dot_products() ? multiply_with<kSide, true>
                                                       : multiply_with<kSide, false>;
}

// A 3x3 layer reads one cell beyond each end.
void close_row(const Sheets& sheets, int y) {
  for (int sheet = 0; sheet < sheets.count; ++sheet)
    sheets[sheet](-1, y) = sheets[sheet](sheets.size.width, y) = 0;
}

void convolve_row(const Layer& layer, const Sheets& input, const Sheets& output, int y) {
  const auto multiply = multiplier_for<3>(layer);
  const Window window{y > 0 ? 0 : 1, y + 1 < input.size.height ? 3 : 2, input.stride};
  for (int x = 0; x < input.size.width; x += kRun) {
    prefetch_run(input, x, kRun, y + 2);
    prefetch_run(output, x, kRun, y + 1);
    multiply(layer, run_at(input, x, y), window, run_at(output, x, y));
  }
  close_row(output, y);
}

template <class Kind>
HWY_NOINLINE HWY_FLATTEN void encode_cells(const Kind& shared, const Layer& layer,
                                           const Sheets& output, int y) {
  const Kind supplier = shared;
  const Size size = output.size;
  const auto multiply = multiplier_for<1>(layer);
  HWY_ALIGN std::int32_t quads[kMostChannels / kQuad * kRun];
  for (int x = 0; x < size.width; x += kRun) {
    COSTVOL_KEEP_LOOP
    for (int lane = 0; lane < kRun; lane += kIntLanes) {
      if (x + lane >= size.width) break;
      if ((x + lane) % kLineCells == 0) prefetch(shared, x + lane, y + 1);
      supply(supplier, Cells{size, x + lane, y}, Channels(quads + lane, kRun));
    }
    prefetch_run(output, x, kRun, y + 1);
    multiply(layer, {quads, kRun}, {}, run_at(output, x, y));
  }
  close_row(output, y);
}

void encode_row(const Supplier& supplier, const Layer& layer, const Sheets& output, int y) {
  std::visit([&](const auto& each) { encode_cells(each, layer, output, y); }, supplier);
}

template <class Kind>
HWY_NOINLINE HWY_FLATTEN void decode_cells(const Sheets& input, const Layer& layer,
                                           const Kind& shared, int y) {
  const Kind consumer = shared;
  const Size size = input.size;
  const auto multiply = multiplier_for<1>(layer);
  HWY_ALIGN std::int32_t quads[kMostChannels / kQuad * kRun];
  for (int x = 0; x < size.width; x += kRun) {
    prefetch_run(input, x, kRun, y + 1);
    multiply(layer, run_at(input, x, y), {}, {quads, kRun});
    COSTVOL_KEEP_LOOP
    for (int lane = 0; lane < kRun; lane += kIntLanes) {
      if (x + lane >= size.width) break;
      if ((x + lane) % kLineCells == 0) prefetch(shared, x + lane, y + 1);
      consume(consumer, Cells{size, x + lane, y}, Channels(quads + lane, kRun));
    }
  }
}

void decode_row(const Sheets& input, const Layer& layer, const Consumer& consumer, int y) {
  std::visit([&](const auto& each) { decode_cells(input, layer, each, y); }, consumer);
}

}  // namespace
}  // namespace costvol::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::network {

HWY_EXPORT(convolve_row);
HWY_EXPORT(encode_row);
HWY_EXPORT(decode_row);

void convolve(const Cpu& cpu, const Layer& layer, const Sheets& input, const Sheets& output) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(convolve_row);
  cpu.for_rows(input.size.height, [&](int y) { kernel(layer, input, output, y); });
}

void encode(const Cpu& cpu, const Supplier& supplier, const Layer& layer, const Sheets& output) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(encode_row);
  cpu.for_rows(output.size.height, [&](int y) { kernel(supplier, layer, output, y); });
}

void decode(const Cpu& cpu, const Sheets& input, const Layer& layer, const Consumer& consumer) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(decode_row);
  cpu.for_rows(input.size.height, [&](int y) { kernel(input, layer, consumer, y); });
}

}  // namespace costvol::network
#endif
