// The one rule for choosing a range.
#include <algorithm>

#include "costvol/diagnosis.h"
#include "costvol/image_size.h"
#include "matching/raw_format.h"

namespace costvol {

std::optional<DisparityRange> RangeRequest::given() const {
  const int lowest = min.value_or(0);
  if (!max && !(usual_max && *usual_max >= lowest)) return std::nullopt;
  const DisparityRange range{lowest, max ? *max : *usual_max};
  range.validate();
  return range;
}

void PairDiagnosis::refuse_grave_problems() const {
  for (const PairProblem& problem : problems) {
    if (problem.kind == PairProblem::Kind::mosaic) fail_naming("bayer", problem.message);
    if (problem.is_grave) fail_naming("force", problem.message);
  }
}

RangeChoice choose_range(const Context& context, const ConstView& left, const ConstView& right,
                         const RangeRequest& request) {
  using Origin = RangeChoice::Origin;
  const std::optional<DisparityRange> given = request.given();
  std::optional<DisparityRange> expected = given;
  // A minimum says where the scene is, which may be beyond the coarse match's own reach.
  if (!given && request.min) expected = {*request.min, kMaxImageSide};
  const matching::RawFormat format(request.bayer, request.yuv);
  const PairDiagnosis diagnosis = format ? diagnose_pair(context, format.converted(context, left),
                                                         format.converted(context, right), expected)
                                         : diagnose_pair(context, left, right, expected);
  if (!request.force) diagnosis.refuse_grave_problems();
  if (given) return {*given, Origin::given, diagnosis, given->max};

  DisparityRange range = diagnosis.scene_range;
  Origin origin = Origin::found;
  if (request.is_for_sequence) {
    range.max = std::max({range.max * 3 / 2, range.max, image_size(left).width / 8});
    origin = Origin::first_frame;
  }
  if (diagnosis.has(PairProblem::Kind::no_match)) origin = Origin::guess;
  // The coarse match misses what is thin, and so does the matcher's own search beyond its range.
  const int width = image_size(left).width;
  range.max = std::max(range.max, std::min(std::max(DisparityRange().max, width / 10), width / 2));
  range.min = request.min.value_or(range.min);
  range.max = std::max(range.min, range.max);
  return {range, origin, diagnosis, kMaxImageSide};
}

}  // namespace costvol
