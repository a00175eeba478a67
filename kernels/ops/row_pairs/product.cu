// A block per tile of each matrix. Operands are read in lines along whichever axis is closer in
// memory.
#include "kernels/common/cuda/pack.cuh"
#include "kernels/common/cuda/product_tile.cuh"
#include "kernels/common/cuda/tile_loader.cuh"
#include "kernels/common/cuda/tile_store.cuh"
#include "kernels/ops/row_pairs/product_streamed.cuh"

namespace costvol::ops {
namespace {

using RankedTile = ScalarTile<float, Term::ranked_left>;

bool runs_along_depth(const Slice& operand) {
  return std::abs(operand.column_stride) <= std::abs(operand.row_stride);
}

// With the lines as rows.
Slice as_lines(const Slice& operand) {
  return runs_along_depth(operand) ? operand : transposed(operand);
}

template <class Tile>
class Operand {
 public:
  using Slot = typename Tile::Slot;

  explicit Operand(const Slice& operand)
      : lines_(as_lines(operand)),
        depth_(runs_along_depth(operand) ? Depth::along_lines : Depth::across_lines),
        step_bytes_(Tile::kDepth * operand.column_stride * operand.element_bytes) {
    const int length = is_along() ? Tile::kDepth : Tile::kSide;
    const int lines = Tile::kDepth * Tile::kSide / length;
    // Only whole multiples of the pitch are used, so it may include a share of the gaps.
    const int pitch = slot(lines / 2, 0) / (lines / 2);
    loader_ = {{1, lines, {length, 1}, length, pitch},
               rows_as_sheets(lines_),
               widest_granule(lines_, kWidest<Slot>)};
  }

  int place_table(int offset, bool by_last_threads) {
    return loader_.place_table(offset, by_last_threads);
  }
  COSTVOL_HOST_DEVICE bool is_along() const { return depth_ == Depth::along_lines; }

  __device__ void prepare(int layer, int sheet, int index) const {
    const bool along = is_along();
    loader_.prepare(
        rows_as_sheets(lines_.from(layer, sheet, along ? index : 0, along ? 0 : index)),
        [&](TilePlace at) { return slot(at.sheet, at.x); },
        [&](TilePlace at) { return along ? at.x : at.sheet; });
  }

  template <class Action>
  __device__ void load(const Action& action, Slot* to, int step, int depth_left) const {
    loader_.load(action, to, step * step_bytes_, [&](int k) {
      if (depth_left >= Tile::kDepth) return kAllSheets;
      if (is_along()) return k < depth_left ? kAllSheets : 0;
      return loader_.sheets_below(k, depth_left);
    });
  }

 private:
  COSTVOL_HOST_DEVICE int slot(int line, int element) const {
    return is_along() ? Tile::slot(Depth::along_lines, line, element)
                      : Tile::slot(Depth::across_lines, element, line);
  }

  Slice lines_;
  Depth depth_;
  std::int64_t step_bytes_;
  TileLoader<Slot, Tile::kDepth * Tile::kSide / kWidest<Slot> / Tile::kThreads * 2> loader_;
};

template <class Tile>
struct ProductLaunch {
  using Real = typename Tile::Real;

  Operand<Tile> left;
  Operand<Tile> right;
  int depth;
  Real scale;
  /// Blocks are numbered by these, the fastest first.
  Divisor columns, rows, sheets;
  Slice own;
  Slice out;
  const Span* wanted;
  TileLoader<Real, 8> own_loader;
  TileStore<Real> sums;
  bool has_only_two_buffers = false;
};

template <class Tile, bool kReadsOwn>
__global__ void __launch_bounds__(Tile::kThreads, Tile::kLeastBlocks)
    product_kernel(const __grid_constant__ ProductLaunch<Tile> plan) {
  using Slot = typename Tile::Slot;
  using Real = typename Tile::Real;
  int layer = static_cast<int>(blockIdx.x);
  const int column = Tile::kSide * plan.columns.split(layer);
  if (plan.wanted != nullptr &&
      plan.wanted[layer].within({column, column + Tile::kSide}).length() == 0)
    return;
  const int row = Tile::kSide * plan.rows.split(layer);
  const int sheet = plan.sheets.split(layer);
  Real* const sums = shared_memory<Real>();
  const int pitch = plan.sums.layout().sheet_pitch;

  Tile tile;
  if constexpr (kReadsOwn) {
    plan.own_loader.load_now(plan.sums.layout(),
                             rows_as_sheets(plan.own.from(layer, sheet, row, column)), sums);
    tile.read_own(sums, pitch, plan.own.dtype);
    __syncthreads();
  }

  plan.left.prepare(layer, sheet, row);
  plan.right.prepare(layer, sheet, column);
  const Size needed{plan.out.columns.end - column, plan.out.rows.end - row};
  run_pipeline<Tile::kStages>(
      divide_up(plan.depth, Tile::kDepth), plan.out.dtype, shared_memory<Slot>(),
      kBufferSlots<Tile>,
      [&](const auto& action, int step, Slot* buffer) {
        const int depth_left = plan.depth - step * Tile::kDepth;
        plan.left.load(action, buffer, step, depth_left);
        plan.right.load(for_compared<std::is_same_v<Tile, RankedTile>>(action),
                        buffer + Tile::kOperandSlots, step, depth_left);
      },
      [&](int /*step*/, const Slot* left) {
        constexpr Depth kAlong = Depth::along_lines;
        constexpr Depth kAcross = Depth::across_lines;
        const Slot* const right = left + Tile::kOperandSlots;
        if (plan.left.is_along()) {
          if (plan.right.is_along()) return tile.template add<kAlong, kAlong>(left, right, needed);
          return tile.template add<kAlong, kAcross>(left, right, needed);
        }
        if (plan.right.is_along()) return tile.template add<kAcross, kAlong>(left, right, needed);
        tile.template add<kAcross, kAcross>(left, right, needed);
      },
      plan.has_only_two_buffers);

  tile.for_each_run([&](int i, int j, auto run) {
    *reinterpret_cast<decltype(run)*>(sums + i * pitch + j) = scaled(run, plan.scale);
  });
  plan.sums.write(sums, rows_as_sheets(plan.out.from(layer, sheet, row, column)));
}

template <class Tile, bool kReadsOwn = false>
void launch_product(const Cuda& cuda, const ProductArgs& args) {
  using Real = typename Tile::Real;
  const TileLayout sums{1, Tile::kSide, {Tile::kSide, 1}, Tile::kSide, Tile::kSumsPitch};
  const Size tiles =
      tiles_for({args.out.columns.end, args.out.rows.end}, {Tile::kSide, Tile::kSide});
  ProductLaunch<Tile> plan{
      Operand<Tile>(args.left),
      Operand<Tile>(args.right),
      args.depth,
      static_cast<Real>(args.scale),
      Divisor(tiles.width),
      Divisor(tiles.height),
      Divisor(args.out.sheets),
      args.own,
      args.out,
      Tile::kSide == ProductArgs::kWantedRows ? args.wanted : nullptr,
      {},
      {sums, rows_as_sheets(args.out), widest_granule(args.out, kWidest<Real>), Tile::kThreads}};
  if constexpr (kReadsOwn) {
    plan.own_loader = {sums, rows_as_sheets(args.own), widest_granule(args.own, kWidest<Real>)};
  }
  const auto place_tables = [&](int buffers) {
    const int first = buffers * kBufferSlots<Tile> * sizeof(typename Tile::Slot);
    return plan.right.place_table(plan.left.place_table(first, false), true);
  };
  plan.has_only_two_buffers = place_tables(Tile::kStages) > gpu::capacity().shared_bytes;
  const int bytes = larger<int>(place_tables(plan.has_only_two_buffers ? 2 : Tile::kStages),
                                sums.slots() * sizeof(Real));
  launch(cuda, product_kernel<Tile, kReadsOwn>,
         LaunchShape{args.matrices() * tiles.area(), Tile::kThreads, bytes}, plan);
}

// Tensor cores are too quick to wait for operands that come an element at a time.
struct Inputs {
  Inputs(Arena& arena, const ProductArgs& given) : args(given), packer({1, 1, {1, 1}}, arena) {
    if (args.term != Term::product || !suits_tensor_cores(args.out.dtype, gpu::capacity())) return;
    for (Slice* const operand : {&args.left, &args.right}) {
      Lattice lines;
      lines.first = as_lines(*operand);
      if (lines.first.column_stride == 0 || widest_granule(lines.first, 2) > 1) continue;
      const Slice copy = packer.add(lines).first;
      *operand = runs_along_depth(*operand) ? copy : transposed(copy);
    }
  }

  ProductArgs args;
  Packer packer;
};

}  // namespace

std::int64_t product_scratch_bytes(const Cuda& /*cuda*/, const ProductArgs& args) {
  return bytes_for<Inputs>(args);
}

void product(const Cuda& cuda, const ProductArgs& given, Scratch scratch) {
  Arena arena(scratch.data);
  const Inputs inputs(arena, given);
  inputs.packer.run(cuda);
  const ProductArgs& args = inputs.args;
  if (suits_streaming(args)) return stream_product(cuda, args);
  if (args.term == Term::product) {
    return with_product_tile<128>(args.out.dtype, [&](auto kind) {
      launch_product<typename decltype(kind)::Type>(cuda, args);
    });
  }
  with_real_type(args.out.dtype, [&](auto zero) {
    using Real = decltype(zero);
    if (args.term == Term::distance) {
      return launch_product<ScalarTile<Real, Term::distance>>(cuda, args);
    }
    if (args.out.element_bytes == 2) return launch_product<RankedTile, true>(cuda, args);
    launch_product<ScalarTile<Real, Term::signed_left>, true>(cuda, args);
  });
}

}  // namespace costvol::ops
