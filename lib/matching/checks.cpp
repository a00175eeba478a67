// No message is built unless a check fails, as a frame must not allocate.
#include "matching/checks.h"

#include <algorithm>

#include "core/message.h"
#include "core/view_checks.h"

namespace costvol::matching {
namespace {

void check_image(const char* caller, const Context& context, const NamedView& image) {
  const Dims& shape = image.view.shape();
  const bool has_channels = shape.rank() == 3 && shape[2] >= 1 && shape[2] <= 4;
  if (shape.rank() != 2 && !has_channels) {
    fail(caller, ": ", image.name, " has shape ", to_string(shape),
         "; it must be (height, width) or (height, width, channels), with 1 to 4 channels");
  }
  if (!is_reachable(image.view, context)) {
    require_reachable(concat(caller, ": ", image.name).c_str(), image.view, context);
  }
}

// Their spans may overlap, as outputs can be the channels of one array.
bool collide(const ConstView& a, const ConstView& b) {
  const bool are_comparable =
      a.dtype() == b.dtype() && a.strides() == b.strides() &&
      std::ranges::all_of(a.strides(), [](std::int64_t stride) { return stride >= 0; });
  return are_comparable ? share_elements(a, b) : a.data() == b.data();
}

}  // namespace

void check_options(const char* caller, Preset preset, MatchingCost cost,
                   std::optional<float> white_level) {
  if (preset != Preset::fast && preset != Preset::accurate) {
    fail(caller, ": preset is ", static_cast<int>(preset), "; it must be fast or accurate");
  }
  if (cost < MatchingCost::census || cost > MatchingCost::subtract) {
    fail(caller, ": cost is ", static_cast<int>(cost), "; it must be a MatchingCost");
  }
  check_white_level(caller, white_level);
}

void check_white_level(const char* caller, std::optional<float> white_level) {
  if (white_level && !(*white_level >= 1e-30F && *white_level <= 1e30F)) {
    fail(caller, ": white_level is ", *white_level, "; it must be positive and finite");
  }
}

void check_bayer(const char* caller, std::optional<BayerPattern> pattern,
                 std::initializer_list<ConstView> images) {
  if (!pattern) return;
  if (*pattern < BayerPattern::rggb || *pattern > BayerPattern::gbrg) {
    fail(caller, ": bayer is ", static_cast<int>(*pattern), "; it must be a BayerPattern");
  }
  for (const ConstView& image : images) {
    if (image.rank() == 3 && image.shape()[2] != 1)
      fail(caller, ": an image has ", image.shape()[2], " channels; a Bayer mosaic has one");
  }
}

void check_image_size(const char* caller, std::int64_t height, std::int64_t width) {
  if (height < 1 || width < 1 || height > kMaxImageSide || width > kMaxImageSide) {
    fail(caller, ": the images are ", width, "x", height, "; each side must be from 1 to ",
         kMaxImageSide);
  }
}

void check_pair(const char* caller, const Context& context, const NamedView& first,
                const NamedView& second) {
  check_image(caller, context, first);
  check_image(caller, context, second);
  const Dims& a = first.view.shape();
  const Dims& b = second.view.shape();
  if (a[0] != b[0] || a[1] != b[1]) {
    fail(caller, ": ", first.name, " is ", a[1], "x", a[0], " and ", second.name, " is ", b[1], "x",
         b[0], "; they must be the same size");
  }
  if (first.view.device() != second.view.device()) {
    fail(caller, ": ", first.name, " is on ", to_string(first.view.device()), " and ", second.name,
         " is on ", to_string(second.view.device()), "; they must be on the same device");
  }
  check_image_size(caller, a[0], a[1]);
}

void check_field(const Context& context, const NamedView& field, DType dtype, const Dims& shape) {
  const auto& [name, view] = field;
  if (!view) fail(name, " is missing");
  if (view.dtype() != dtype) {
    fail(name, " is ", to_string(view.dtype()), "; it must be ", to_string(dtype));
  }
  if (view.shape() != shape) {
    fail(name, " has shape ", to_string(view.shape()), "; it must be ", to_string(shape),
         " like the images");
  }
  require_reachable(name, view, context);
}

void check_separate(std::initializer_list<NamedView> outputs,
                    std::initializer_list<NamedView> inputs) {
  for (const NamedView& output : outputs) {
    if (!output.view) continue;
    require_distinct_elements(output.name, output.view);
    for (const NamedView& input : inputs) {
      if (spans_overlap(output.view, input.view)) {
        fail(output.name, " overlaps ", input.name, "; it must be separate");
      }
    }
    for (const NamedView& other : outputs) {
      if (&other != &output && collide(output.view, other.view)) {
        fail(output.name, " is the same memory as another output; it must be separate");
      }
    }
  }
}

}  // namespace costvol::matching
