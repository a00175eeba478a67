// Samples lie along the image's rows in memory, and a query's pairs along its keys. So a block
// passes the windows of some queries through shared memory.
#include "kernels/common/cuda/staging.cuh"
#include "kernels/common/cuda/stepped.cuh"
#include "kernels/ops/lookup/lookup_rows.cuh"
#include "kernels/ops/row_pairs/product.h"

namespace costvol::ops {
namespace {

constexpr int kMostRowKeys = 768;
constexpr int kMostPlaces = 128;
constexpr int kMostRowLevels = 6;

struct RowWindows {
  Window<float> at[kMostRowLevels][kWarp];
  float places[kWarp][kMostPlaces + 1];  ///< By query, and then by level.
};

struct QueryRun {
  /// It also finds the windows.
  __device__ QueryRun(const LookupArgs& args, RowWindows& windows) {
    TaskIndex task(blockIdx.x);
    first = kWarp * task.next(divide_up(args.queries().width, kWarp));
    y = task.next(args.queries().height);
    batch = task.rest();
    count = min(args.queries().width - first, kWarp);
    if (warp_index() < args.levels && lane_index() < count)
      windows.at[warp_index()][lane_index()] =
          args.window<float>(batch, warp_index(), first + lane_index(), y);
    __syncthreads();
  }

  int first, count, y, batch;
};

// A warp finds the keys that some queries reach. The coarsest window holds the others.
__global__ void reach_kernel(const __grid_constant__ LookupArgs args, Span* reaches) {
  const Size size = args.queries();
  TaskIndex task(blockIdx.x);
  const int first =
      ProductArgs::kWantedRows * task.next(divide_up(size.width, ProductArgs::kWantedRows));
  const int y = task.next(size.height);
  const int level = args.levels - 1;
  Span reach{kMostRowKeys, 0};
#pragma unroll
  for (int i = 0; i < ProductArgs::kWantedRows; i += kWarp) {
    const int corner =
        args.window<float>(task.rest(), level, min(first + i + lane_index(), size.width - 1), y)
            .corner.x;
    // Finer levels have keys beyond this one's last.
    const Span keys =
        Span{corner, corner + args.window_size().width}.within({0, args.keys(level).width + 1});
    if (keys.length() > 0)
      reach = {min(reach.begin, keys.begin << level), max(reach.end, keys.end << level)};
  }
  reach = {static_cast<int>(warp_min(reach.begin)), static_cast<int>(warp_max(reach.end))};
  if (lane_index() == 0) reaches[blockIdx.x] = reach;
}

template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    sample_pairs_kernel(const __grid_constant__ LookupArgs args,
                        const __grid_constant__ Slice pairs) {
  __shared__ RowWindows windows;
  const QueryRun run(args, windows);
  const int width = args.window_size().width;
  for (int i = thread_index(); i < args.levels * kWarp * width; i += kBlockThreads) {
    TaskIndex index(i);
    const int place = index.next(width);
    const int query = index.next(kWarp);
    const int level = index.rest();
    if (query >= run.count) continue;
    const int key = windows.at[level][query].corner.x + place;
    float sum = 0;
    if (key >= 0 && key < args.keys(level).width) {
      const T* const parts = pairs.at<T>(run.batch, run.y, run.first + query, key << level);
#pragma unroll 4
      for (int part = 0; part < 1 << level; ++part)
        sum += static_cast<float>(load_global(parts + part));
    }
    windows.places[query][level * width + place] = sum / static_cast<float>(1 << level);
  }
  __syncthreads();
  if (lane_index() >= run.count) return;
  for (int sheet = warp_index(); sheet < args.levels * (width - 1); sheet += kBlockRows) {
    const int level = sheet / (width - 1);
    *args.samples.at<T>(run.batch, sheet, run.y, run.first + lane_index()) = static_cast<T>(
        args.interpolate(windows.at[level][lane_index()],
                         windows.places[lane_index()] + level * width, sheet % (width - 1), 0));
  }
}

template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    spread_pairs_kernel(const __grid_constant__ LookupArgs args,
                        const __grid_constant__ Slice pairs) {
  __shared__ RowWindows windows;
  const QueryRun run(args, windows);
  const int width = args.window_size().width;
  for (int i = warp_index(); i < args.levels * width && lane_index() < run.count; i += kBlockRows) {
    const int level = i / width;
    const Window<float>& at = windows.at[level][lane_index()];
    const auto gradient = [&](int x, int /*y*/) {
      return static_cast<float>(load_global(args.samples.at<T>(
          run.batch, args.sample_sheet(level, x, 0), run.y, run.first + lane_index())));
    };
    const bool exists = at.corner.x + i % width < args.keys(level).width;
    windows.places[lane_index()][i] =
        exists ? args.spread(at, gradient, i % width, 0) / static_cast<float>(1 << level) : 0;
  }
  __syncthreads();
  for (int query = warp_index(); query < run.count; query += kBlockRows) {
    int corners[kMostRowLevels];
#pragma unroll
    for (int level = 0; level < kMostRowLevels; ++level)
      corners[level] = level < args.levels ? windows.at[level][query].corner.x : kMostRowKeys;
    T* const row = pairs.at<T>(run.batch, run.y, run.first + query, 0);
    for (int key = lane_index(); key < pairs.columns.end; key += kWarp) {
      float sum = 0;
#pragma unroll
      for (int level = 0; level < kMostRowLevels; ++level) {
        if (level == args.levels) break;
        const auto place = static_cast<unsigned>((key >> level) - corners[level]);
        if (place < static_cast<unsigned>(width))
          sum += windows.places[query][level * width + place];
      }
      row[key] = static_cast<T>(sum);
    }
  }
}

// A matrix for each row, of its pixels by their channels.
Slice as_matrices(const Slice& features) {
  Slice matrices = features;
  matrices.sheets = features.rows.end;
  matrices.sheet_stride = features.row_stride;
  matrices.rows = features.columns;
  matrices.row_stride = features.column_stride;
  matrices.columns = {0, features.sheets};
  matrices.column_stride = features.sheet_stride;
  return matrices;
}

struct RowProducts {
  RowProducts(Arena& arena, const Cuda& cuda, const LookupBackwardArgs& backward) {
    const LookupArgs& args = backward.forward;
    const Size size{args.keys(0).width, args.queries().width};
    pairs = as_matrices(args.a);
    pairs.columns = {0, size.width};
    pairs.column_stride = 1;
    pairs.row_stride = round_up(size.width, 8);
    pairs.sheet_stride = pairs.row_stride * size.height;
    pairs.layer_stride = pairs.sheet_stride * pairs.sheets;
    pairs.data = arena.take(pairs.dtype, pairs.layer_stride * pairs.layers);

    const auto add = [&](Slice left, Slice right, Slice out) {
      // Results leave along their columns.
      if (std::abs(out.row_stride) < std::abs(out.column_stride)) {
        std::swap(left, right);
        out = transposed(out);
      }
      products[count] = {Term::product, args.scale, left, right, {}, out, left.columns.end};
      scratch.bytes = larger(scratch.bytes, product_scratch_bytes(cuda, products[count++]));
    };
    const Slice a = as_matrices(args.a);
    const Slice b = as_matrices(args.b);
    if (backward.grad_a.data != nullptr) add(pairs, transposed(b), as_matrices(backward.grad_a));
    if (backward.grad_b.data != nullptr)
      add(transposed(pairs), transposed(a), as_matrices(backward.grad_b));
    is_backward = count > 0;
    if (!is_backward) {
      add(a, b, pairs);
      reach_count = products[0].matrices() * divide_up(size.height, ProductArgs::kWantedRows);
      products[0].wanted = reaches = arena.take<Span>(reach_count);
    }
    scratch.data = arena.take<std::uint8_t>(scratch.bytes);
  }

  Slice pairs;  ///< Of queries by keys. Backward it holds their gradient.
  ProductArgs products[2];
  int count = 0;
  bool is_backward;
  Span* reaches = nullptr;
  std::int64_t reach_count = 0;
  Scratch scratch{};
};

}  // namespace

bool suits_whole_rows(const LookupArgs& args) {
  return args.along_rows && args.a.dtype != DType::float64 && args.levels <= kMostRowLevels &&
         args.levels * args.window_size().width <= kMostPlaces &&
         args.keys(0).width <= smaller(2 * args.channels(), kMostRowKeys);
}

std::int64_t whole_rows_bytes(const Cuda& cuda, const LookupBackwardArgs& args) {
  return bytes_for<RowProducts>(cuda, args);
}

void lookup_in_whole_rows(const Cuda& cuda, const LookupBackwardArgs& args, Scratch scratch) {
  Arena arena(scratch.data);
  const RowProducts work(arena, cuda, args);
  const Size size = args.forward.queries();
  const LaunchShape runs{
      std::int64_t{args.forward.batches()} * size.height * divide_up(size.width, kWarp),
      kBlockThreads};
  if (!work.is_backward)
    launch(cuda, reach_kernel, LaunchShape{work.reach_count, kWarp}, args.forward, work.reaches);
  with_cuda_float_type(work.pairs.dtype, [&](auto zero) {
    if constexpr (sizeof zero <= sizeof(float)) {
      if (work.is_backward)
        launch(cuda, spread_pairs_kernel<decltype(zero)>, runs, args.forward, work.pairs);
      for (int i = 0; i < work.count; ++i) product(cuda, work.products[i], work.scratch);
      if (!work.is_backward)
        launch(cuda, sample_pairs_kernel<decltype(zero)>, runs, args.forward, work.pairs);
    }
  });
}

}  // namespace costvol::ops
