// A block copies one row of some planes, for all column phases. A thread gathers 16 bytes of
// output.
#include "kernels/cuda/band_pack.cuh"
#include "kernels/cuda/staging.cuh"

namespace costvol::kernels {
namespace {

constexpr int kPlanesPerBlock = 32;
constexpr int kColumnsPerBlock = 512;
// Index 0 of the copy is aligned for any granule, and so are its ends.
constexpr int kColumnMultiple = 8;

struct Job {
  Lattice from;
  Lattice to;
  std::int64_t blocks;
};

struct Jobs {
  Job jobs[3];
  int count;
  Parts parts;
};

Lattice dense_like(const Lattice& from, const Parts& parts, Arena& arena) {
  const Span columns = from.all_columns(parts);
  Lattice to;
  to.first = from.first;
  Slice& first = to.first;
  first.rows = from.all_rows(parts);
  first.columns = {columns.begin & -kColumnMultiple,
                   (columns.end + kColumnMultiple - 1) & -kColumnMultiple};
  first.column_stride = 1;
  first.row_stride = first.columns.length();
  first.plane_stride = first.row_stride * first.rows.length();
  first.layer_stride = first.plane_stride * first.planes;
  first.origin = -(first.rows.begin * first.row_stride + first.columns.begin);
  to.x.phase_stride = first.layer_stride * first.layers;
  to.y.phase_stride = to.x.phase_stride * parts.phases.width;
  to.group_stride = to.y.phase_stride * parts.phases.height;
  to.batch_stride = to.group_stride * parts.groups;
  first.data = arena.take(first.dtype, to.batch_stride * parts.batches);
  return to;
}

// Replaces the inputs in `args` by their future copies.
Jobs plan_jobs(BandArgs& args, Direction direction, Arena& arena) {
  Jobs jobs{{}, 0, args.parts};
  for (Lattice* input : {&args.a, &args.b, &args.volume}) {
    const bool is_output = input == &args.volume && direction == Direction::forward;
    const std::int64_t stride = input->first.column_stride;
    if (is_output || (stride >= -1 && stride <= 1)) continue;
    const Lattice to = dense_like(*input, args.parts, arena);
    const std::int64_t blocks = args.parts.count() / args.parts.phases.width * to.first.layers *
                                to.first.rows.length() *
                                divide_up(to.first.planes, kPlanesPerBlock) *
                                divide_up(to.first.columns.length(), kColumnsPerBlock);
    if (blocks == 0) continue;
    jobs.jobs[jobs.count++] = {*input, to, blocks};
    *input = to;
  }
  return jobs;
}

template <class Word>
__global__ void __launch_bounds__(kBlockThreads) pack_kernel(const __grid_constant__ Jobs jobs) {
  constexpr int kRun = kWidest<Word>;
  unsigned block = blockIdx.x;
  const Job* job = jobs.jobs;
  for (; block >= job->blocks; ++job) block -= job->blocks;
  const Slice& whole = job->to.first;

  TaskIndex task(block);
  const int first_x =
      whole.columns.begin +
      kColumnsPerBlock * task.next(divide_up(whole.columns.length(), kColumnsPerBlock));
  const int y = whole.rows.begin + task.next(whole.rows.length());
  const int first_plane = kPlanesPerBlock * task.next(divide_up(whole.planes, kPlanesPerBlock));
  const int layer = task.next(whole.layers);
  Part part = jobs.parts[task.rest() * jobs.parts.phases.width];

  const int runs = min(whole.columns.end - first_x, kColumnsPerBlock) / kRun;
  const int planes = min(whole.planes - first_plane, kPlanesPerBlock);
  const bool is_channels_last = job->from.first.plane_stride == 1;
  const std::int64_t items = std::int64_t{runs} * planes * jobs.parts.phases.width;
  for (std::int64_t item = thread_index(); item < items; item += kBlockThreads) {
    TaskIndex index(static_cast<unsigned>(item));
    int plane = is_channels_last ? index.next(planes) : 0;
    const int x = first_x + index.next(runs) * kRun;
    part.phase_x = index.next(jobs.parts.phases.width);
    plane += first_plane + index.rest();

    const Slice from = job->from[part];
    const Word* const source = from.at<Word>(layer, plane, y, x);
    const Span inside = from.rows.contains(y) ? from.columns.from(x) : Span{};
    Widest<Word> run;
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      run[i] = inside.contains(i) ? __ldg(source + i * from.column_stride) : 0;
    *reinterpret_cast<Widest<Word>*>(job->to[part].at<Word>(layer, plane, y, x)) = run;
  }
}

}  // namespace

std::int64_t packed_bytes(const BandArgs& args, Direction direction) {
  BandArgs unused = args;
  Arena measure;
  plan_jobs(unused, direction, measure);
  return measure.used();
}

BandArgs pack_inputs(const Cuda& cuda, const BandArgs& args, Direction direction, Scratch scratch) {
  BandArgs packed = args;
  Arena arena(scratch.data);
  const Jobs jobs = plan_jobs(packed, direction, arena);
  if (jobs.count == 0) return packed;
  LaunchShape shape{0, kBlockThreads};
  for (int i = 0; i < jobs.count; ++i) shape.blocks += jobs.jobs[i].blocks;
  with_word_type(args.a.first.dtype, [&](auto zero) {
    if constexpr (sizeof zero > 1) launch(cuda, pack_kernel<decltype(zero)>, shape, jobs);
  });
  return packed;
}

}  // namespace costvol::kernels
