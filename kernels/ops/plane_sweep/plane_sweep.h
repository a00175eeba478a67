// The plane sweep. No warped view is stored. Projections are in double, as float would misplace a
// sample in a wide image by more than the tolerance. Backward, the reference gathers and the
// sources scatter. sweep_steps.h serves every case, and walk.cuh is a GPU's quick way.
#pragma once

#include "costvol/plane_sweep.h"
#include "kernels/common/lanewise.h"

namespace costvol::ops {

/// It runs backward if it has either gradient.
struct Sweep {
  DType dtype;
  DataRows reference;
  DataRows sources;
  RealRows projections;
  RealRows depths;  ///< (n, d, y, x), and maybe broadcast.
  DataRows out;     ///< Backward it holds its gradient.
  int items;
  int views;
  int channels;
  int planes;
  Size size;
  SweepReduction reduce;
  int groups;
  bool is_deterministic;
  DataRows grad_reference{};
  DataRows grad_sources{};

  bool is_backward() const { return grad_reference || grad_sources; }
};

std::int64_t scratch_bytes(const Cpu& cpu, const Sweep& sweep);
std::int64_t scratch_bytes(const Cuda& cuda, const Sweep& sweep);

void run(const Cpu& cpu, const Sweep& sweep, Scratch scratch);
void run(const Cuda& cuda, const Sweep& sweep, Scratch scratch);

}  // namespace costvol::ops
