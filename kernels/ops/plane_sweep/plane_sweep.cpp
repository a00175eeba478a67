#include "kernels/ops/plane_sweep/sweep_steps.h"

namespace costvol::ops {

std::int64_t scratch_bytes(const Cpu& /*cpu*/, const Sweep& sweep) {
  return bytes_for<SweepSums>(sweep);
}

void run(const Cpu& cpu, const Sweep& sweep, Scratch scratch) {
  sweep_in_steps(cpu, sweep, scratch);
}

}  // namespace costvol::ops
