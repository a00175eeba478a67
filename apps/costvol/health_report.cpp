#include "health_report.h"

#include <algorithm>
#include <iomanip>

#include "costvol/message.h"

namespace costvol::cli {

void HealthReport::add(const StereoHealth& health) {
  too_near_share_.add(health.too_near_share);
  shift_.add(health.shift);
  roll_degrees_.add(health.roll_degrees);
  scale_.add(health.scale);
  keystone_.add(health.keystone);
  if (health.fault() == nullptr) return;
  ++faulty_frames_;
  last_fault_ = health.fault();
}

void HealthReport::warn(const PairDiagnosis& first_look, std::vector<std::string>& warnings) const {
  // The look at the first pair has more to say of the same things.
  const bool has_named_a_fault =
      std::ranges::any_of(first_look.problems, [](const PairProblem& problem) {
        return problem.is_grave || problem.kind == PairProblem::Kind::no_match;
      });
  if (faulty_frames_ == 1 && !has_named_a_fault) warnings.emplace_back(last_fault_);
  if (faulty_frames_ > 1)
    warnings.push_back(concat(faulty_frames_, " frames have a fault; in the last, ", last_fault_));
  if (too_near_share_.value() >= 0.001 && !first_look.has(PairProblem::Kind::too_near)) {
    warnings.push_back(concat(std::fixed, std::setprecision(1), 100 * too_near_share_.value(),
                              " % of the pixels are nearer than the range; raise --max-disparity"));
  }
}

Json HealthReport::keys() const {
  return {{"too_near_share", too_near_share_.value()},
          {"shift", shift_.value()},
          {"roll_degrees", roll_degrees_.value()},
          {"scale", scale_.value()},
          {"keystone", keystone_.value()}};
}

std::string HealthReport::remark_on_drift() const {
  const auto is_drift = [](const Mean& mean) { return std::abs(mean.value()) > 0; };
  if (std::ranges::none_of(std::array{shift_, roll_degrees_, scale_, keystone_}, is_drift))
    return "";
  return concat(std::fixed, std::setprecision(2), "Corrected the right image for a shift of ",
                shift_.value(), " rows, a roll of ", roll_degrees_.value(), " degrees, a scale of ",
                100 * scale_.value(), " % and a keystone of ", keystone_.value(), " rows\n");
}

}  // namespace costvol::cli
