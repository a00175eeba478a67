// Choosing a range from images that have yet to be rectified.
#include "costvol/depth.h"
#include "costvol/field.h"

namespace costvol {
namespace {

// The middle of a rectified image, as far out as both cameras see it. Its dark rim would mislead a
// coarse match.
ConstView seen_part(const Rectification& rectification, const ConstView& image) {
  if (!rectification.left_map) return image;
  const auto is_seen = [&](int x, int y) {
    const auto is_in_raw = [&](const Array& map) {
      const auto [across, down] = value_at(map, x, y);
      return across >= -0.5 && down >= -0.5 && across < rectification.raw_size.width &&
             down < rectification.raw_size.height;
    };
    return is_in_raw(rectification.left_map) && is_in_raw(rectification.right_map);
  };
  const ImageSize size = image_size(image);
  for (int percent = 0; percent < 45; ++percent) {
    const int left = size.width * percent / 100;
    const int top = size.height * percent / 100;
    bool is_whole = true;
    for (int x = left; x < size.width - left; ++x)
      is_whole = is_whole && is_seen(x, top) && is_seen(x, size.height - 1 - top);
    for (int y = top; y < size.height - top; ++y)
      is_whole = is_whole && is_seen(left, y) && is_seen(size.width - 1 - left, y);
    if (is_whole) return image.slice(0, top, size.height - top).slice(1, left, size.width - left);
  }
  return image;
}

}  // namespace

RangeChoice choose_range(const Context& context, const Rectification& rectification,
                         const ConstView& left, const ConstView& right,
                         const RangeRequest& request) {
  const Rectifier rectifier(context, rectification);
  const auto room_for = [&](const ConstView& image) {
    Dims shape = image.shape();
    shape[0] = rectification.rig.size->height;
    shape[1] = rectification.rig.size->width;
    return Array(image.dtype(), shape, context.device());
  };
  const Array new_left = room_for(left);
  const Array new_right = room_for(right);
  rectifier.rectify(copy_to(context, left, context.device()),
                    copy_to(context, right, context.device()), new_left, new_right);
  RangeChoice choice = choose_range(context, seen_part(rectification, new_left),
                                    seen_part(rectification, new_right), request);
  for (PairProblem& problem : choice.diagnosis.problems) {
    if (!rectification.left_map || problem.kind != PairProblem::Kind::unrectified) continue;
    problem.message =
        "the rows do not line up after rectifying; check left and right, the lens, and that the "
        "calibration is for this resolution";
  }
  return choice;
}

}  // namespace costvol
