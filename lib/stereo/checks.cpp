#include "stereo/checks.h"

#include <cmath>
#include <utility>

#include "core/message.h"
#include "core/view_checks.h"
#include "kernels/aggregate.h"

namespace costvol {

void DisparityRange::validate() const {
  require_between("stereo: range.min", min, -kMaxImageSide, kMaxImageSide);
  require_between("stereo: range.max", max, min, kMaxImageSide);
}

void StereoOptions::validate() const {
  if (preset != Preset::fast && preset != Preset::accurate) {
    fail("stereo: preset is ", static_cast<int>(preset), "; it must be fast or accurate");
  }
  if (cost < MatchingCost::census || cost > MatchingCost::subtract) {
    fail("stereo: cost is ", static_cast<int>(cost), "; it must be a MatchingCost");
  }
  range.validate();
  if (white_level && !(*white_level >= 1e-30F && *white_level <= 1e30F)) {
    fail("stereo: white_level is ", *white_level, "; it must be positive and finite");
  }
  if (memory_limit <= 0) fail("stereo: memory_limit is ", memory_limit, "; it must be positive");
  require_between("stereo: step_penalty", step_penalty.value_or(0), 0, kernels::kMaxStepPenalty);
  require_between("stereo: jump_penalty", jump_penalty.value_or(0), 0, kernels::kMaxJumpPenalty);
  require_between("stereo: uniqueness_percent", uniqueness_percent, 0, 99);
  if (speckle_size < 0) fail("stereo: speckle_size is ", speckle_size, "; it must be at least 0");
}

namespace stereo {
namespace {

// Builds no message unless it fails, as a frame must not allocate.
void check_image(const char* caller, const char* side, const Context& context,
                 const ConstView& image) {
  const Dims& shape = image.shape();
  const bool has_channels = shape.rank() == 3 && shape[2] >= 1 && shape[2] <= 4;
  if (shape.rank() != 2 && !has_channels) {
    fail(caller, ": ", side, " has shape ", to_string(shape),
         "; it must be (height, width) or (height, width, channels), with 1 to 4 channels");
  }
  if (!is_reachable(image, context)) {
    require_reachable(concat(caller, ": ", side).c_str(), image, context);
  }
}

}  // namespace

void check_image_size(const char* caller, std::int64_t height, std::int64_t width) {
  if (height < 1 || width < 1 || height > kMaxImageSide || width > kMaxImageSide) {
    fail(caller, ": the images are ", width, "x", height, "; each side must be from 1 to ",
         kMaxImageSide);
  }
}

void check_pair(const char* caller, const Context& context, const ConstView& left,
                const ConstView& right) {
  check_image(caller, "left", context, left);
  check_image(caller, "right", context, right);
  const Dims& a = left.shape();
  const Dims& b = right.shape();
  if (a[0] != b[0] || a[1] != b[1]) {
    fail(caller, ": left is ", a[1], "x", a[0], " and right is ", b[1], "x", b[0],
         "; they must be the same size");
  }
  if (left.device() != right.device()) {
    fail(caller, ": left is on ", to_string(left.device()), " and right is on ",
         to_string(right.device()), "; they must be on the same device");
  }
  check_image_size(caller, a[0], a[1]);
}

kernels::Size check_volume(const Context& context, const MatchingVolume& volume,
                           DisparityRange range) {
  const Dims& shape = volume.values.shape();
  if (shape.rank() != 3 || shape[0] != range.count()) {
    fail("stereo: volume.values has shape ", to_string(shape), "; it must be (", range.count(),
         ", height, width) for the range from ", range.min, " to ", range.max);
  }
  check_image_size("stereo", shape[1], shape[2]);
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

void check_guides(const Context& context, kernels::Size size, const ConstView& left,
                  const ConstView& right) {
  check_pair("stereo", context, left, right);
  if (left.shape()[0] != size.height || left.shape()[1] != size.width) {
    fail("stereo: the images are ", left.shape()[1], "x", left.shape()[0], " and the volume is ",
         size.width, "x", size.height, "; they must be the same size");
  }
}

void check_outputs(const Context& context, kernels::Size size,
                   const std::array<ConstView, 3>& inputs, const StereoOutputs& outputs) {
  const std::array<std::pair<const char*, const View*>, 3> named = {
      {{"stereo: disparity", &outputs.disparity},
       {"stereo: confidence", &outputs.confidence},
       {"stereo: right_disparity", &outputs.right_disparity}}};
  const auto& [left, right, volume] = inputs;
  const Dims shape{size.height, size.width};
  for (const auto& [name, output] : named) {
    if (!*output && output != &outputs.disparity) continue;
    require_float_map(name, *output);
    if (output->shape() != shape) {
      fail(name, " has shape ", to_string(output->shape()), "; it must be ", to_string(shape),
           " like the images");
    }
    require_reachable(name, *output, context);
    require_distinct_elements(name, *output);
    if (spans_overlap(*output, left) || spans_overlap(*output, right)) {
      fail(name, " overlaps an image; it must be separate");
    }
    if (spans_overlap(*output, volume)) fail(name, " overlaps the volume; it must be separate");
    // Spans may overlap here, as outputs can be the channels of one array.
    for (const auto& [other_name, other] : named) {
      if (other != output && other->data() == output->data()) {
        fail(name, " is the same memory as another output; it must be separate");
      }
    }
  }
}

}  // namespace stereo
}  // namespace costvol
