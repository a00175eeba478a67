#include "stereo/checks.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "core/view_checks.h"
#include "kernels/stereo/aggregate.h"

namespace costvol {

static_assert(StereoOptions::kMaxStepPenalty <= stereo::kMaxStepPenalty &&
              StereoOptions::kMaxJumpPenalty <= stereo::kMaxJumpPenalty);

void DisparityRange::validate() const {
  require_between("stereo: range.min", min, -kMaxImageSide, kMaxImageSide);
  require_between("stereo: range.max", max, min, kMaxImageSide);
}

const char* StereoHealth::fault() const {
  if (is_blind) return "a camera shows nothing but a blank or noise";
  if (is_duplicate) return "the two images are the same";
  if (is_swapped) return "the images look swapped";
  return is_misaligned ? "the images do not line up, and no drift explains it" : nullptr;
}

int StereoOptions::highest_reported() const {
  const bool is_default = range.max == DisparityRange().max;
  return std::max(range.max, reach.value_or(is_default ? kMaxImageSide : range.max));
}

void StereoOptions::validate() const {
  matching::check_options("stereo", preset, cost, white_level);
  matching::check_bayer("stereo", bayer);
  range.validate();
  if (memory_limit <= 0) fail("stereo: memory_limit is ", memory_limit, "; it must be positive");
  require_between("stereo: step_penalty", step_penalty.value_or(0), 0, kMaxStepPenalty);
  require_between("stereo: jump_penalty", jump_penalty.value_or(0), 0, kMaxJumpPenalty);
  require_between("stereo: uniqueness_percent", uniqueness_percent, 0, 99);
  if (speckle_size < 0) fail("stereo: speckle_size is ", speckle_size, "; it must be at least 0");
}

namespace stereo {

Size check_volume(const Context& context, const MatchingVolume& volume, DisparityRange range) {
  const Dims& shape = volume.values.shape();
  if (shape.rank() != 3 || shape[0] != range.count()) {
    fail("stereo: volume.values has shape ", to_string(shape), "; it must be (", range.count(),
         ", height, width) for the range from ", range.min, " to ", range.max);
  }
  matching::check_image_size("stereo", shape[1], shape[2]);
  require_reachable("stereo: volume.values", volume.values, context);
  if (volume.kind != MatchingVolume::Kind::cost &&
      volume.kind != MatchingVolume::Kind::similarity) {
    fail("stereo: volume.kind is ", static_cast<int>(volume.kind),
         "; it must be cost or similarity");
  }
  if (!(volume.scale > 0 && std::isfinite(volume.scale))) {
    fail("stereo: volume.scale is ", volume.scale, "; it must be positive and finite");
  }
  if (!std::isfinite(volume.perfect.value_or(0))) {
    fail("stereo: volume.perfect is ", *volume.perfect, "; it must be finite");
  }
  return {static_cast<int>(shape[2]), static_cast<int>(shape[1])};
}

void check_guides(const Context& context, Size size, const ConstView& left,
                  const ConstView& right) {
  matching::check_pair("stereo", context, {"left", left}, {"right", right});
  if (left.shape()[0] != size.height || left.shape()[1] != size.width) {
    fail("stereo: the images are ", left.shape()[1], "x", left.shape()[0], " and the volume is ",
         size.width, "x", size.height, "; they must be the same size");
  }
}

void check_outputs(const Context& context, Size size, const std::array<ConstView, 3>& inputs,
                   const StereoOutputs& outputs) {
  const matching::NamedView disparity{"stereo: disparity", outputs.disparity};
  const matching::NamedView confidence{"stereo: confidence", outputs.confidence};
  const matching::NamedView right_disparity{"stereo: right_disparity", outputs.right_disparity};
  for (const matching::NamedView* output : {&disparity, &confidence, &right_disparity}) {
    if (!output->view && output != &disparity) continue;
    matching::check_field(context, *output, DType::float32, {size.height, size.width});
  }
  const auto& [left, right, volume] = inputs;
  matching::check_separate({disparity, confidence, right_disparity},
                           {{"an image", left}, {"an image", right}, {"the volume", volume}});
}

}  // namespace stereo
}  // namespace costvol
