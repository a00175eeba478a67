#include "kernels/ops/volume_lookup/volume_lookup.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/volume_lookup/volume_lookup-inl.h"

COSTVOL_DEFINE_RUN(VolumeLookupStep)
