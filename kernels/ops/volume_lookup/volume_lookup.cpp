#include "kernels/ops/volume_lookup/volume_lookup.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/volume_lookup/volume_lookup.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/volume_lookup/volume_lookup-inl.h"
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(VolumeLookupStep)
