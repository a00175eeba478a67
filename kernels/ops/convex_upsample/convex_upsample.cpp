#include "kernels/ops/convex_upsample/convex_upsample.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/convex_upsample/convex_upsample.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/convex_upsample/convex_upsample-inl.h"
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(ConvexStep)
