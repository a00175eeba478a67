#include "kernels/volume.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/volume.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::kernels::HWY_NAMESPACE {
namespace {

int byte_lanes() { return kByteLanes; }

}  // namespace
}  // namespace costvol::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::kernels {

HWY_EXPORT(byte_lanes);

int volume_pitch(const Cpu& /*cpu*/, int candidates) {
  return round_up(candidates, HWY_DYNAMIC_DISPATCH(byte_lanes)());
}

}  // namespace costvol::kernels
#endif
