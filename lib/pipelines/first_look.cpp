// What a rig's first pair says: how to read the calibration, and which range to match.
#include <algorithm>
#include <cmath>
#include <utility>

#include "costvol/depth.h"
#include "costvol/field.h"
#include "costvol/names.h"
#include "matching/checks.h"
#include "matching/raw_format.h"
#include "stereo/image_signs.h"
#include "stereo/row_offset.h"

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

// The pair as a matcher would get it, without its dark rim.
class RectifiedPair {
 public:
  RectifiedPair(const Context& context, const Rectification& rectification, const ConstView& left,
                const ConstView& right) {
    const Rectifier rectifier(context, rectification);
    const auto room_for = [&](const ConstView& image) {
      Dims shape = image.shape();
      shape[0] = rectification.rig.size->height;
      shape[1] = rectification.rig.size->width;
      return Array(image.dtype(), shape, context.device());
    };
    memory_ = {room_for(left), room_for(right)};
    rectifier.rectify(copy_to(context, left, context.device()),
                      copy_to(context, right, context.device()), memory_[0], memory_[1]);
    for (int side = 0; side < 2; ++side)
      seen_[side] = rectification.rig.along_rows(seen_part(rectification, memory_[side]));
  }

  const ConstView& left() const { return seen_[0]; }
  const ConstView& right() const { return seen_[1]; }

 private:
  std::array<Array, 2> memory_;
  std::array<ConstView, 2> seen_;
};

// Rectifying would smear a mosaic beyond recognition.
void refuse_mosaics(const Context& context, const ConstView& left, const ConstView& right) {
  const stereo::GreyPair pair = stereo::build_pyramid(context, left, right).full;
  if (stereo::is_mosaic(pair.left) && stereo::is_mosaic(pair.right))
    fail_naming("bayer", "the images are raw Bayer mosaics");
}

// In pixels. A reading by which too little matches counts as the worst.
float row_error(const Context& context, const ConstView& left, const ConstView& right) {
  const auto offsets = stereo::measure_row_offsets(Cpu(context.executor()),
                                                   stereo::build_pyramid(context, left, right));
  return offsets ? offsets->mean_error : stereo::kMostRowError;
}

// Noise and false matches add to both errors alike.
bool is_clearly_less(float error, float other) { return 1.4F * error + 0.02F < other; }

std::string pixels(float error) {
  return concat(std::fixed, std::setprecision(2), error,
                error < stereo::kMostRowError ? " px" : " px or more");
}

StereoRig with_lens(StereoRig rig, Lens lens) {
  rig.raw->left.lens = rig.raw->right.lens = lens;
  rig.lens_is_a_guess = false;
  return rig;
}

StereoRig without_raw_cameras(const StereoRig& rig) { return {.rectified = rig.rectified}; }

RigFit fit_raw_rig(const Context& context, const StereoRig& rig, const ConstView& left,
                   const ConstView& right, const FitOptions& options) {
  const ImageSize images = image_size(left);
  struct Reading {
    StereoRig rig;
    Rectification rectification;
    float error;
  };
  const auto read_as = [&](const StereoRig& cameras) {
    Rectification rectification = opencv::rectification_for(cameras, images);
    const RectifiedPair pair(context, rectification, left, right);
    return Reading{cameras, std::move(rectification),
                   row_error(context, pair.left(), pair.right())};
  };
  Reading best = read_as(rig.lens_is_a_guess ? with_lens(rig, Lens::pinhole) : rig);
  std::optional<Reading> other_lens;
  if (rig.lens_is_a_guess) {
    other_lens = read_as(with_lens(rig, Lens::fisheye));
    if (other_lens->error < best.error) std::swap(best, *other_lens);
  }

  const RectifiedRig& turn = best.rectification.rig;
  const float as_they_are = row_error(context, turn.along_rows(left), turn.along_rows(right));
  const std::string errors =
      concat("matching points are ", pixels(as_they_are), " out of line as they are, and ",
             pixels(best.error), " after rectifying");
  constexpr float kMostErrorWhenRectified = 0.5F;
  if (!options.rectified && is_clearly_less(as_they_are, best.error) &&
      as_they_are < kMostErrorWhenRectified) {
    if (!rig.rectified || rig.rectified->size.value_or(images) != images) {
      fail_naming("rectified to false",
                  "the images seem to be rectified already, and the calibration has no rectified "
                  "cameras of their size: ",
                  errors);
    }
    return {opencv::rectification_for(without_raw_cameras(rig), images, options.view),
            "the images were taken as rectified already: " + errors};
  }
  if (other_lens && !is_clearly_less(best.error, other_lens->error)) {
    fail_naming("lens",
                "the calibration's four coefficients may be a pinhole's or a fisheye's, and the "
                "images do not tell");
  }
  const bool is_reframed = options.view.size || options.view.zoom != 1;
  const std::string lens =
      other_lens ? concat(", with a ", name_of(best.rig.raw->left.lens), " lens") : "";
  const bool is_evident = options.rectified || is_clearly_less(best.error, as_they_are);
  return {
      is_reframed ? opencv::rectification_for(best.rig, images, options.view) : best.rectification,
      concat("the images were taken as raw and rectified", lens,
             is_evident ? ": " : ", though they do not show it clearly: ", errors),
      is_evident};
}

}  // namespace

RigFit fit_rig(const Context& context, const StereoRig& rig, const ConstView& left,
               const ConstView& right, const FitOptions& options) {
  matching::check_pair("fit_rig", context, {"left", left}, {"right", right});
  if (const matching::RawFormat format(options.bayer, options.yuv); format) {
    return fit_rig(context, rig, format.converted(context, left), format.converted(context, right),
                   {options.view, options.rectified});
  }
  const ImageSize images = image_size(left);
  if (options.rectified == true) {
    return {opencv::rectification_for(without_raw_cameras(rig), images, options.view),
            "the images were taken as rectified already, as you said"};
  }
  if (options.rectified == false && !rig.raw)
    fail("the images are said to be raw, but the calibration has no raw cameras");
  if (!rig.needs_rectifying(images)) {
    return {opencv::rectification_for(rig, images, options.view),
            "the images were taken as rectified, as the calibration says"};
  }
  return fit_raw_rig(context, rig, left, right, options);
}

RangeChoice choose_range(const Context& context, const Rectification& rectification,
                         const ConstView& left, const ConstView& right,
                         const RangeRequest& request) {
  matching::check_pair("choose_range", context, {"left", left}, {"right", right});
  RangeRequest lenient = request;
  if (const matching::RawFormat format(std::exchange(lenient.bayer, {}),
                                       std::exchange(lenient.yuv, {}));
      format) {
    return choose_range(context, rectification, format.converted(context, left),
                        format.converted(context, right), lenient);
  }
  if (rectification.left_map && !request.force) refuse_mosaics(context, left, right);
  lenient.force = true;
  const RectifiedPair pair(context, rectification, left, right);
  RangeChoice choice = choose_range(context, pair.left(), pair.right(), lenient);
  // With an offset between the centres, what is far has a negative disparity.
  if (choice.diagnosis.has(PairProblem::Kind::swapped) && rectification.rig.doffs > 1 &&
      !request.min) {
    lenient.min =
        static_cast<int>(std::max(-std::ceil(rectification.rig.doffs), -1.0 * kMaxImageSide));
    choice = choose_range(context, pair.left(), pair.right(), lenient);
  }
  for (PairProblem& problem : choice.diagnosis.problems) {
    if (!rectification.left_map || problem.kind != PairProblem::Kind::unrectified) continue;
    if (!problem.is_grave) continue;
    problem.message =
        "the images do not line up after rectifying; check that they are not swapped, and that the "
        "calibration is this rig's, with this lens and resolution";
  }
  if (!request.force) choice.diagnosis.refuse_grave_problems();
  return choice;
}

}  // namespace costvol
