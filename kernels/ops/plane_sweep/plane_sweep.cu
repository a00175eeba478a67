#include "kernels/ops/plane_sweep/plane_sweep.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/plane_sweep/plane_sweep-inl.h"

COSTVOL_DEFINE_RUN(SweepStep)
