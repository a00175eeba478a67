// Middlebury's calib.txt.
#include <cmath>

#include "core/message.h"
#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {

StereoRig read_middlebury(const Input& input) {
  const Entries& entries = input.entries;
  Projection left = Projection::Zero();
  Projection right = Projection::Zero();
  left.leftCols<3>() = read_camera_matrix(entries, "cam0");
  right.leftCols<3>() = read_camera_matrix(entries, "cam1");
  const double baseline = entries.number("baseline");
  geometry::check_baseline("baseline", {baseline, 0, 0});
  right(0, 3) = -left(0, 0) * baseline;
  RectifiedRig rig = from_projections("cam0", left, "cam1", right);
  if (entries.has("doffs")) {
    const double doffs = entries.number("doffs");
    if (std::abs(doffs - rig.doffs) > 1)
      fail("doffs is ", doffs, ", but the cx of cam1 less that of cam0 is ", rig.doffs);
    rig.doffs = doffs;
  }
  rig.size = read_size(entries, "width", "height");
  return {std::nullopt, rig};
}

}  // namespace costvol::calibration
