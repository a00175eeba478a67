#include "costvol/scene_flow_score.h"

#include <array>

#include "costvol/field.h"

namespace costvol {

SceneFlowScore& SceneFlowScore::operator+=(const SceneFlowScore& other) {
  d1 += other.d1;
  d2 += other.d2;
  fl += other.fl;
  sf += other.sf;
  return *this;
}

SceneFlowScore score_scene_flow(const SceneFlowFields& estimate, const SceneFlowFields& truth,
                                const ConstView& mask) {
  const OutlierRule rule;
  SceneFlowScore total{score(estimate.disparity, truth.disparity, rule, mask),
                       score(estimate.next_disparity, truth.next_disparity, rule, mask),
                       score(estimate.flow, truth.flow, rule, mask),
                       {}};
  const std::array truths{truth.disparity, truth.next_disparity, truth.flow};
  for (const Array& field : truths) {
    if (size_text(field) != size_text(truth.flow))
      fail("scene flow: a disparity is ", size_text(field), " and the flow is ",
           size_text(truth.flow));
  }
  const std::array filled{fill_like_kitti(estimate.disparity),
                          fill_like_kitti(estimate.next_disparity), fill_like_kitti(estimate.flow)};
  for_pixels(truth.flow, [&](std::int64_t x, std::int64_t y) {
    if (mask && mask.at<std::uint8_t>(y, x) == 0) return;
    bool is_outlier = false;
    for (std::size_t i = 0; i < truths.size(); ++i) {
      const FieldValue expected = value_at(truths[i], x, y);
      if (!expected.has_value()) return;
      is_outlier = is_outlier || (value_at(filled[i], x, y) - expected).length() >
                                     rule.tolerance(expected.length());
    }
    total.sf += {1, is_outlier ? 1 : 0, 0};
  });
  return total;
}

}  // namespace costvol
