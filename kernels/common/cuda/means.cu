#include "kernels/common/cuda/means.cuh"

namespace costvol {
namespace {

// A block per mean.
__global__ void __launch_bounds__(kBlockThreads)
    means_kernel(const __grid_constant__ Slice means, const WeightedSum* shares, int count) {
  wait_for_earlier_kernel();
  WeightedSum own;
  for (int i = thread_index(); i < count; i += kBlockThreads)
    own.add(shares[blockIdx.x * count + i]);
  const double mean = block_total<kBlockThreads>(own, shared_memory<WeightedSum>()).mean();
  if (thread_index() > 0) return;
  const auto write = [&](auto zero) {
    using T = decltype(zero);
    *means.at<T>(0, 0, 0, blockIdx.x) = static_cast<T>(static_cast<RealFor<T>>(mean));
  };
  means.dtype == DType::float64 ? write(0.0) : with_stored_type<float>(means.dtype, write);
}

// The warps of a mean's blocks take turns at pieces of its masks' rows.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    mask_sum_kernel(const __grid_constant__ Slice mask, int images, int blocks, double* sums) {
  constexpr int kLoads = 16;
  let_next_kernel_start();
  const Size size{mask.columns.length(), mask.rows.length()};
  const int across = divide_up(size.width, kLoads * kWarp);
  const std::int64_t pieces = std::int64_t{across} * size.height * images;
  const int first_image = blockIdx.x / blocks * images;
  WeightedSum own;
  for (std::int64_t piece = blockIdx.x % blocks * kBlockRows + warp_index(); piece < pieces;
       piece += blocks * kBlockRows) {
    const std::int64_t row = piece / across;
    const int x = mask.columns.begin + piece % across * kLoads * kWarp + lane_index();
    const T* const first =
        mask.at<T>(first_image + row / size.height, 0, mask.rows.begin + row % size.height, x);
    T values[kLoads];
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      values[i] = x + i * kWarp < mask.columns.end ? first[i * kWarp * mask.column_stride] : T{};
    }
    RealFor<T> sum = 0;
#pragma unroll
    for (const T value : values) sum += static_cast<RealFor<T>>(value);
    own.sum += sum;
  }
  const WeightedSum total = block_total<kBlockThreads>(own, shared_memory<WeightedSum>());
  if (thread_index() == 0) sums[blockIdx.x] = total.sum;
}

}  // namespace

void write_means(const Cuda& cuda, const Slice& means, const WeightedSum* shares,
                 std::int64_t count) {
  launch(cuda, means_kernel,
         LaunchShape{means.columns.end, kBlockThreads, kBlockRows * sizeof(WeightedSum),
                     gpu::capacity().overlaps_kernels},
         means, shares, static_cast<int>(count / means.columns.end));
}

MaskSums::MaskSums(Arena& arena, const Slice& mask, int means) : mask_(mask), means_(means) {
  if (mask.data == nullptr) return;
  blocks_ = divide_up(4 * gpu::capacity().multiprocessors, means);
  shares_ = arena.take<double>(std::int64_t{blocks_} * means);
}

void MaskSums::run(const Cuda& cuda) const {
  if (!*this) return;
  with_cuda_float_type(mask_.dtype, [&](auto zero) {
    launch(cuda, mask_sum_kernel<decltype(zero)>,
           LaunchShape{std::int64_t{blocks_} * means_, kBlockThreads,
                       kBlockRows * sizeof(WeightedSum)},
           mask_, mask_.layers / means_, blocks_, shares_);
  });
}

}  // namespace costvol
