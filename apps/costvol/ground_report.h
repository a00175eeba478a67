// What a run says of the ground in its frames.
#pragma once

#include <string>
#include <vector>

#include "costvol/obstacles.h"
#include "json.h"

namespace costvol::cli {

class GroundReport {
 public:
  /// A host view of `ObstacleOutputs::ground`, in the camera's frame.
  void add(const ConstView& ground);

  void warn(std::vector<std::string>& warnings) const;
  /// Both tell of the last frame that had a ground, and are empty if none was sought.
  Json keys() const;
  std::string remark() const;

 private:
  std::int64_t frames_ = 0;
  std::int64_t without_ground_ = 0;
  std::optional<GroundPlane> last_;
};

}  // namespace costvol::cli
