#include "kernels/ops/soft_argmin/soft_argmin.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/soft_argmin/soft_argmin.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/soft_argmin/soft_argmin-inl.h"
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(ArgminStep)
