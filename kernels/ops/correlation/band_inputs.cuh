// Which of a band's inputs are packed first, and which kind of kernel then reads them.
#pragma once

#include "kernels/common/cuda/pack.cuh"
#include "kernels/common/cuda/tensor_core.cuh"
#include "kernels/common/cuda/tile_layout.cuh"
#include "kernels/ops/correlation/band.h"

namespace costvol::ops {

class BandInputs {
 public:
  BandInputs(Arena& arena, const BandArgs& args, bool reads_volume)
      : args_(args),
        capacity_(gpu::capacity()),
        uses_tensor_cores_(args.comparison == Comparison::multiply &&
                           args.channels() > kMmaDepth / 2 &&
                           suits_tensor_cores(args.a.first.dtype, capacity_)),
        packer_(args.parts, arena) {
    // The tensor kernels start `b` a column early if that aligns it.
    const int odd_start = static_cast<int>(element_address(args.b.first) & 1);
    if (needs_packing(args.a)) args_.a = packer_.add(args.a);
    if (needs_packing(args.b.from(0, -odd_start))) args_.b = packer_.add(args.b);
    if (reads_volume && needs_packing(args.volume)) args_.volume = packer_.add(args.volume);
  }

  /// Enqueues the copies, and gives the arguments that use them.
  const BandArgs& pack(const Cuda& cuda) const {
    packer_.run(cuda);
    return args_;
  }

  const gpu::Capacity& capacity() const { return capacity_; }
  bool uses_tensor_cores() const { return uses_tensor_cores_; }

 private:
  bool needs_packing(const Lattice& input) const {
    if (std::abs(input.first.column_stride) > 1) return true;
    return uses_tensor_cores_ && input.first.column_stride != 0 &&
           widest_granule(input, args_.parts, 2) == 1;
  }

  BandArgs args_;
  gpu::Capacity capacity_;
  bool uses_tensor_cores_;
  Packer packer_;
};

}  // namespace costvol::ops
