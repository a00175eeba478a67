// What the health of a run's frames comes to.
#pragma once

#include "costvol/diagnosis.h"
#include "costvol/stereo.h"
#include "frames/report.h"

namespace costvol::cli {

class HealthReport {
 public:
  void add(const StereoHealth& health);

  /// A fault counts only if it was forced through, as other frames that have one are not added.
  void warn(const PairDiagnosis& first_look, std::vector<std::string>& warnings) const;
  Json keys() const;
  /// A line, or nothing if no frame needed correcting.
  std::string remark_on_drift() const;

 private:
  Mean too_near_share_;
  Mean shift_;
  Mean roll_degrees_;
  Mean scale_;
  Mean keystone_;
  std::int64_t faulty_frames_ = 0;
  const char* last_fault_ = nullptr;
};

}  // namespace costvol::cli
