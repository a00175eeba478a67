// Copies inputs that the tiled kernels could read only one element at a time: channels-last data,
// the phases of a step above 1, and 16-bit rows at odd addresses. Those kernels read each element
// several times, so a copy with whole, aligned rows pays.
#pragma once

#include "core/backend.h"
#include "kernels/common/cuda/divisor.cuh"

namespace costvol {

class Packer {
 public:
  /// The copies are taken from `arena`, which may be one that only measures.
  Packer(const Parts& parts, Arena& arena) : parts_(parts), arena_(arena) {}

  /// Gives the copy that `run` will make. Up to three inputs, all of one type, may be added.
  Lattice add(const Lattice& input);
  void run(const Cuda& cuda) const;

  /// Threads are numbered by these digits, the fastest first.
  struct Job {
    Lattice from;
    Lattice to;
    Divisor near_runs;
    Divisor phases_x;
    Divisor near_rows;
    Divisor sheet_runs;
    Divisor far_runs;
    Divisor far_rows;
    Divisor layers;
    PartDivisor images;
    int sheet_step;  ///< Between those of a thread.
    int threads;
  };

  struct Jobs {
    Job each[3];
    int count = 0;
  };

 private:
  Parts parts_;
  Arena& arena_;
  Jobs jobs_;
};

}  // namespace costvol
