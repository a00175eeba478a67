#include "kernels/ops/plane_sweep/sweep_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/plane_sweep/sweep_steps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/plane_sweep/sweep_steps-inl.h"
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(SweepStep)
