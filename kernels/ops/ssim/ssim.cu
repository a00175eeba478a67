// SSIM, forward: down the columns, along the rows, and back to the columns for the output.
// ssim_strip.cuh says how a block walks its strip.
#include "kernels/ops/ssim/ssim_strip.cuh"

namespace costvol::ops {
namespace {

constexpr int kResidentBlocks = 3;
// A mean over the channels waits after the rest of the shared memory, which limits the segment's
// height.
constexpr int kChannelSumBytes = 40 << 10;

template <class Real>
struct Shared {
  QuadTile<Real> column_means;
  RealTile<Real> values;
  WeightedSum room[kStripWidth / kWarp];
};

// Gives true when `values` have become the mean over all channels.
template <class Real>
__device__ bool average_channels(int channel, int channels, Real* sums, PerStep<Real>& values) {
  const Real share = Real{1} / static_cast<Real>(channels);
#pragma unroll
  for (int i = 0; i < kStep<Real>; ++i) {
    values[i] = fma(values[i], share, channel > 0 ? sums[i * kStripWidth] : 0);
  }
#pragma unroll
  for (int i = 0; i < kStep<Real>; ++i) sums[i * kStripWidth] = values[i];
  return channel == channels - 1;
}

template <class Element, int kRadius, class Real = RealOf<Element>>
__global__ void __launch_bounds__(kStripWidth, resident_blocks<Real>(kResidentBlocks))
    ssim_kernel(const __grid_constant__ SsimArgs args,
                const __grid_constant__ SsimFormula<Real> formula,
                const __grid_constant__ Strips strips, WeightedSum* shares) {
  constexpr int kRows = kStep<Real>;
  let_next_kernel_start();
  Shared<Real>& shared = *shared_memory<Shared<Real>>();
  Real* const channel_sums = reinterpret_cast<Real*>(&shared + 1) + thread_index();
  const Segment segment(args, strips, kRadius);
  const Run<Real> run{};
  const int x = segment.x;
  Real sum = 0;
  Real weight = 0;

  for (int turn = 0; turn < args.channels_per_task(); ++turn) {
    const int channel = segment.sheet + turn;
    const Column<Element> column_a(args.a, segment.batch, channel, x);
    const Column<Element> column_b(args.b, segment.batch, channel, x);
    ColumnFilter<Real, kRadius> filter;
    Real differences[kRadius + kRows] = {};  // From the step's first row of outputs on.
    PerStep<Real> a;
    PerStep<Real> b;
    const auto fetch = [&](int first) {
      const StepRows<Real> rows(first, args.a.rows, args.a.columns.contains(x));
      a = column_a.fetch(rows, args.reflects);
      b = column_b.fetch(rows, args.reflects);
    };
    fetch(segment.rows.begin - kRadius);

    for (int y = segment.rows.begin - 2 * kRadius; y < segment.rows.end; y += kRows) {
      widen<Element>(args.a, a);
      widen<Element>(args.a, b);
#pragma unroll
      for (int i = 0; i < kRadius; ++i) differences[i] = differences[i + kRows];
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        differences[kRadius + i] = a[i] - b[i];
        shared.column_means(i, thread_index()) = filter.push(formula, powers_of(a[i], b[i]));
      }
      if (y + kRows < segment.rows.end) fetch(y + kRows + kRadius);
      if (y + kRows <= segment.rows.begin) continue;

      const StepRows<Real> rows(y, segment);
      PerStep<Real> weights;
      if (args.mask.data != nullptr)
        weights = Column<Element>(args.mask, segment.batch, 0, x).fetch(rows);
      __syncthreads();
      const auto means = run.template filter<kRadius>(formula, shared.column_means);
      PerStep<Real> values;
#pragma unroll
      for (int i = 0; i < kRows; ++i) values[i] = Similarity(formula, means[i]).value(formula);
      run.write(values, shared.values);
      __syncthreads();

#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        values[i] = fma(formula.l1_factor, fabs(differences[i]), shared.values(i, thread_index()));
      }
      if (args.groups > 0) {
        widen<Element>(args.mask, weights);
        add_step(values, args.mask.data != nullptr ? weights : ones_in(rows), sum, weight);
      } else if (!args.averages ||
                 average_channels(
                     turn, args.channels(),
                     channel_sums + (y - segment.rows.begin + 2 * kRadius) * kStripWidth, values)) {
        Column<Element>(args.map, segment.batch, channel, x).store(rows, values);
      }
    }
  }
  if (args.groups == 0) return;
  const WeightedSum total = block_total<kStripWidth>({sum, weight}, shared.room);
  if (thread_index() == 0) shares[blockIdx.x] = total;
}

int channel_sum_row_bytes(const SsimArgs& args) {
  return kStripWidth * static_cast<int>(size_of(real_dtype_for(args.a.dtype)));
}

Strips strips_for(const SsimArgs& args) {
  return {args,
          args.map_rows,
          args.map_columns,
          args.channels() / args.channels_per_task(),
          args.radius,
          kResidentBlocks,
          args.averages ? kChannelSumBytes / channel_sum_row_bytes(args) - 2 * args.radius
                        : kLongestSegment};
}

}  // namespace

std::int64_t ssim_scratch_bytes(const Cuda& /*cuda*/, const SsimArgs& args) {
  return args.groups > 0 ? strips_for(args).blocks * sizeof(WeightedSum) : 0;
}

void ssim(const Cuda& cuda, const SsimArgs& args, Scratch scratch) {
  const Strips strips = strips_for(args);
  auto* const shares = reinterpret_cast<WeightedSum*>(scratch.data);
  const int sum_bytes =
      args.averages ? (strips.height + 2 * args.radius) * channel_sum_row_bytes(args) : 0;
  with_element_and_radius(args, [&](auto zero, auto radius) {
    using Real = RealOf<decltype(zero)>;
    launch(cuda, ssim_kernel<decltype(zero), decltype(radius)::value>,
           LaunchShape{strips.blocks, kStripWidth, int{sizeof(Shared<Real>)} + sum_bytes}, args,
           args.formula<Real>(), strips, shares);
  });
  if (args.groups > 0) write_means(cuda, args.means, shares, strips.blocks);
}

}  // namespace costvol::ops
