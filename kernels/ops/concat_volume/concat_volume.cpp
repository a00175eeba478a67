#include "kernels/ops/concat_volume/concat_volume.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/concat_volume/concat_volume.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/concat_volume/concat_volume-inl.h"
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(ConcatStep)
