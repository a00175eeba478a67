#include "kernels/ops/soft_argmin/soft_argmin.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/soft_argmin/soft_argmin-inl.h"

COSTVOL_DEFINE_RUN(ArgminStep)
