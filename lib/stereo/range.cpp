// The one rule for choosing a range.
#include <algorithm>

#include "costvol/diagnosis.h"
#include "costvol/image_size.h"

namespace costvol {

std::optional<DisparityRange> RangeRequest::given() const {
  const int lowest = min.value_or(0);
  if (!max && !(usual_max && *usual_max >= lowest)) return std::nullopt;
  const DisparityRange range{lowest, max ? *max : *usual_max};
  range.validate();
  return range;
}

RangeChoice choose_range(const Context& context, const ConstView& left, const ConstView& right,
                         const RangeRequest& request) {
  using Origin = RangeChoice::Origin;
  if (const std::optional<DisparityRange> given = request.given()) {
    return {*given, Origin::given, diagnose_pair(context, left, right, given)};
  }
  // A minimum says where the scene is, which may be beyond the coarse match's own reach.
  std::optional<DisparityRange> expected;
  if (request.min) expected = {*request.min, kMaxImageSide};
  const PairDiagnosis diagnosis = diagnose_pair(context, left, right, expected);

  DisparityRange range = diagnosis.scene_range;
  Origin origin = Origin::found;
  if (request.is_for_sequence) {
    range.max = std::max({range.max * 3 / 2, range.max, image_size(left).width / 8});
    origin = Origin::first_frame;
  }
  if (diagnosis.has(PairProblem::Kind::no_match)) origin = Origin::guess;
  range.min = request.min.value_or(range.min);
  range.max = std::max(range.min, range.max);
  return {range, origin, diagnosis};
}

}  // namespace costvol
