#include "kernels/ops/plane_sweep/sweep_steps.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/plane_sweep/sweep_steps-inl.h"

COSTVOL_DEFINE_RUN(SweepStep)
