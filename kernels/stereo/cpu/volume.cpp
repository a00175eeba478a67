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

int vector_bytes(const Cpu& /*cpu*/) { return HWY_DYNAMIC_DISPATCH(byte_lanes)(); }

int volume_pitch(const Cpu& cpu, int candidates) {
  const int lanes = vector_bytes(cpu);
  const int whole = round_up(candidates, lanes);
  const int tight = round_up(candidates, smaller(lanes, 16));
  // Pixels that share a vector take longer to load, and more of the cache.
  return 6 * (whole - tight) >= whole ? tight : whole;
}

}  // namespace costvol::stereo
#endif
