#include "ground_report.h"

#include <cmath>
#include <iomanip>

#include "costvol/message.h"

namespace costvol::cli {

void GroundReport::add(const ConstView& ground) {
  ++frames_;
  if (std::isnan(ground.at<float>(0))) {
    ++without_ground_;
    return;
  }
  last_ = {ground.at<float>(0), ground.at<float>(1), ground.at<float>(2), ground.at<float>(3)};
}

void GroundReport::warn(std::vector<std::string>& warnings) const {
  if (without_ground_ == 0) return;
  warnings.push_back(
      concat("no ground is seen in ", without_ground_, " of ", frames_,
             " frames, which have no heights and no free bearings; set --up or --ground-plane"));
}

Json GroundReport::keys() const {
  if (frames_ == 0) return Json::object();
  return {{"ground_plane", last_ ? Json(*last_) : Json()},
          {"frames_without_ground", without_ground_}};
}

std::string GroundReport::remark() const {
  if (!last_) return "";
  const auto [a, b, c, d] = *last_;
  return concat(std::fixed, std::setprecision(3), "The camera is ", d,
                " m above the ground, whose plane is ", a, ",", b, ",", c, ",", d, "\n");
}

}  // namespace costvol::cli
