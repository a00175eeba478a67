// A thread gathers 16 bytes of a row in each of a few sheets.
#include "kernels/common/cuda/pack.cuh"
#include "kernels/common/cuda/staging.cuh"

namespace costvol {
namespace {

constexpr int kSheetsPerThread = 4;
// Index 0 of the copy is aligned for any granule, and so are its ends.
constexpr int kColumnMultiple = 8;

Lattice dense_like(const Lattice& from, const Parts& parts, Arena& arena) {
  const Span columns = from.all_columns(parts);
  Lattice to;
  to.first = from.first;
  Slice& first = to.first;
  first.rows = from.all_rows(parts);
  // ANDing with minus a power of two rounds down to its multiple, also below zero.
  first.columns = {columns.begin & -kColumnMultiple,
                   (columns.end + kColumnMultiple - 1) & -kColumnMultiple};
  first.column_stride = 1;
  first.row_stride = first.columns.length();
  first.sheet_stride = first.row_stride * first.rows.length();
  first.layer_stride = first.sheet_stride * first.sheets;
  first.origin = -(first.rows.begin * first.row_stride + first.columns.begin);
  to.x.phase_stride = first.layer_stride * first.layers;
  to.y.phase_stride = to.x.phase_stride * parts.phases.width;
  to.group_stride = to.y.phase_stride * parts.phases.height;
  to.batch_stride = to.group_stride * parts.groups;
  first.data = arena.take(first.dtype, to.batch_stride * parts.batches);
  return to;
}

template <class Word>
__global__ void __launch_bounds__(kBlockThreads)
    pack_kernel(const __grid_constant__ Packer::Jobs jobs) {
  constexpr int kRun = kWidest<Word>;
  let_next_kernel_start();
  const Packer::Job& job = jobs.each[blockIdx.y];
  if (blockIdx.x * kBlockThreads + threadIdx.x >= job.threads) return;
  int index = blockIdx.x * kBlockThreads + thread_index();
  int run = job.near_runs.split(index);
  const int phase_x = job.phases_x.split(index);
  int y = job.near_rows.split(index);
  const int sheet = job.sheet_runs.split(index) * (job.sheet_step == 1 ? kSheetsPerThread : 1);
  run += job.far_runs.split(index) * job.near_runs.value();
  y += job.far_rows.split(index) + job.to.first.rows.begin;
  const int layer = job.layers.split(index);
  Part part = job.images[index];
  part.phase_x = phase_x;
  const int x = job.to.first.columns.begin + run * kRun;
  if (x >= job.to.first.columns.end) return;

  const Slice from = job.from[part];
  const Span inside = from.rows.contains(y) ? from.columns.from(x) : Span{};
  const int sheet_step = job.sheet_step;
  Widest<Word> runs[kSheetsPerThread] = {};
  const Word* column = from.at<Word>(layer, sheet, y, x);
#pragma unroll
  for (int i = 0; i < kRun; ++i, column += from.column_stride) {
#pragma unroll
    for (int k = 0; k < kSheetsPerThread; ++k) {
      if (inside.contains(i) && sheet + k * sheet_step < from.sheets) {
        runs[k][i] = __ldg(column + k * (sheet_step * from.sheet_stride));
      }
    }
  }
  Word* to = job.to[part].at<Word>(layer, sheet, y, x);
#pragma unroll
  for (int k = 0; k < kSheetsPerThread; ++k, to += sheet_step * job.to.first.sheet_stride) {
    if (sheet + k * sheet_step < from.sheets) *reinterpret_cast<Widest<Word>*>(to) = runs[k];
  }
}

}  // namespace

Lattice Packer::add(const Lattice& input) {
  if (input.all_rows(parts_).length() == 0 || input.all_columns(parts_).length() == 0) return input;
  const Lattice copy = dense_like(input, parts_, arena_);
  const Slice& whole = copy.first;
  const int runs = whole.columns.length() * whole.element_bytes / 16;
  const int rows = whole.rows.length();
  const int sheet_runs = divide_up(whole.sheets, kSheetsPerThread);
  // A thread then takes neighbouring channels, and a warp reads and writes runs of sectors.
  const bool is_channels_last = input.first.sheet_stride == 1;
  const int near_runs = is_channels_last ? 4 : runs;
  const int far_runs = divide_up(runs, near_runs);
  const std::int64_t threads =
      parts_.count() * whole.layers * sheet_runs * rows * near_runs * far_runs;
  jobs_.each[jobs_.count++] = {
      input,
      copy,
      Divisor(near_runs),
      Divisor(parts_.phases.width),
      Divisor(is_channels_last ? 1 : rows),
      Divisor(sheet_runs),
      Divisor(far_runs),
      Divisor(is_channels_last ? rows : 1),
      Divisor(whole.layers),
      PartDivisor({parts_.batches, parts_.groups, {1, parts_.phases.height}}),
      is_channels_last ? 1 : sheet_runs,
      task_count(threads)};
  return copy;
}

void Packer::run(const Cuda& cuda) const {
  if (jobs_.count == 0) return;
  int threads = 0;
  for (int i = 0; i < jobs_.count; ++i) threads = larger(threads, jobs_.each[i].threads);
  with_word_type(jobs_.each[0].from.first.dtype, [&](auto zero) {
    if constexpr (sizeof zero > 1) {
      launch(cuda, pack_kernel<decltype(zero)>,
             dim3(divide_up(threads, kBlockThreads), jobs_.count), kBlockThreads, jobs_);
    }
  });
}

}  // namespace costvol
