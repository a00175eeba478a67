#include "kernels/ops/plane_sweep/plane_sweep.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/plane_sweep/plane_sweep.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/plane_sweep/plane_sweep-inl.h"
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(SweepStep)
