// A block per tile of each matrix. Operands are read along whichever axis is closer in memory.
#include "kernels/cuda/product_tile.cuh"
#include "kernels/product.h"

namespace costvol::kernels {
namespace {

// The slice's rows are the lines.
struct Operand {
  Slice slice;
  Lines lines;
};

struct ProductLaunch {
  Operand left;
  Operand right;
  int depth;
  double scale;
  Size tiles;
  Slice own;
  Slice out;
  Box own_box;
  Box out_box;
};

template <class Tile, bool kReadsOwn>
__global__ void __launch_bounds__(Tile::kThreads, Tile::kSide == 128 ? 2 : 1)
    product_kernel(const __grid_constant__ ProductLaunch plan) {
  using Slot = typename Tile::Slot;
  using Real = typename Tile::Real;
  TaskIndex task(blockIdx.x);
  const int column = Tile::kSide * task.next(plan.tiles.width);
  const int row = Tile::kSide * task.next(plan.tiles.height);
  const int plane = task.next(plan.out.planes);
  const int layer = task.rest();
  Real* const sums = shared_memory<Real>();

  Tile tile;
  if constexpr (kReadsOwn) {
    const Slice own = rows_as_planes(plan.own.from(layer, plane, row, column));
    run_pipeline<2, Real>(
        1, own.dtype,
        [&](const auto& action, int /*step*/, int /*buffer*/) {
          load_box(action, plan.own_box, own, sums);
        },
        [&](int /*step*/, int /*buffer*/) { tile.read_own(sums, plan.own_box.plane_pitch); });
  }

  const auto loader = [&](const Operand& operand, int index) {
    const Slice matrix = operand.slice.from(layer, plane, 0, 0);
    return [&operand, matrix, index](const auto& action, Slot* to, int k) {
      const bool along = operand.lines.depth == Depth::along_lines;
      const Slice step = matrix.from(0, 0, along ? index : k, along ? k : index);
      const char* const first =
          static_cast<const char*>(step.data) + step.origin * step.element_bytes;
      const std::int64_t pitch = step.row_stride * step.element_bytes;
      load_lines<Tile>(action, to, operand.lines, step.columns.end, [&](int line) {
        return Line{first + line * pitch, line < step.rows.end};
      });
    };
  };
  const Size needed{plan.out.columns.end - column, plan.out.rows.end - row};
  multiply_tiles(tile, shared_memory<Slot>(), plan.out.dtype, plan.depth, needed,
                 plan.left.lines.depth, loader(plan.left, row), plan.right.lines.depth,
                 loader(plan.right, column));

  tile.for_each_run([&](int i, int j, auto run) {
    *reinterpret_cast<decltype(run)*>(sums + i * plan.out_box.plane_pitch + j) = run;
  });
  store_box(plan.out_box, sums, plan.scale,
            rows_as_planes(plan.out.from(layer, plane, row, column)));
}

template <class Tile>
Operand as_operand(const Slice& matrix) {
  const bool along = std::abs(matrix.column_stride) <= std::abs(matrix.row_stride);
  const Depth depth = along ? Depth::along_lines : Depth::across_lines;
  const Slice slice = along ? matrix : transposed(matrix);
  const int granule = widest_granule(slice, Tile::widest_granule(depth, slice.element_bytes));
  return {slice, {depth, slice.element_bytes, granule, slice.column_stride}};
}

template <class Tile, bool kReadsOwn = false>
void launch_product(const Cuda& cuda, const ProductArgs& args) {
  using Real = typename Tile::Real;
  const TileLayout sums = with_skewed_planes<Real>(1, Tile::kSide, {Tile::kSide, 1});
  const Size tiles =
      tiles_for({args.out.columns.end, args.out.rows.end}, {Tile::kSide, Tile::kSide});
  const ProductLaunch plan{
      as_operand<Tile>(args.left),
      as_operand<Tile>(args.right),
      args.depth(),
      args.scale,
      tiles,
      args.own,
      args.out,
      kReadsOwn ? Box(sums, widest_granule(args.own, kWidest<Real>), Tile::kThreads) : Box(),
      output_box<Real>(sums, rows_as_planes(args.out), widest_granule(args.out, kWidest<Real>),
                       Tile::kThreads)};
  const int bytes = larger<int>(kPipelineBytes<Tile>, sums.slots() * sizeof(Real));
  launch(cuda, product_kernel<Tile, kReadsOwn>,
         LaunchShape{args.matrices() * tiles.area(), Tile::kThreads, bytes}, plan);
}

}  // namespace

void product(const Cuda& cuda, const ProductArgs& args, Scratch /*scratch*/) {
  if (args.term == Term::product) {
    return with_product_tile<128>(args.out.dtype, [&](auto kind) {
      launch_product<typename decltype(kind)::Type>(cuda, args);
    });
  }
  with_real_type(args.out.dtype, [&](auto zero) {
    using Real = decltype(zero);
    if (args.term == Term::distance)
      return launch_product<ScalarTile<Real, Term::distance>>(cuda, args);
    launch_product<ScalarTile<Real, Term::signed_left>, true>(cuda, args);
  });
}

}  // namespace costvol::kernels
