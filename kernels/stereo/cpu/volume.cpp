#include "kernels/stereo/volume.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/volume.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

int byte_lanes() { return kByteLanes; }

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(byte_lanes);

int volume_pitch(const Cpu& /*cpu*/, int candidates) {
  return round_up(candidates, HWY_DYNAMIC_DISPATCH(byte_lanes)());
}

}  // namespace costvol::stereo
#endif
