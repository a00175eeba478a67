#include "pair_report.h"

#include <iomanip>
#include <iostream>

#include "console.h"
#include "costvol/system.h"
#include "matcher_options.h"

namespace costvol::cli {

void PairReport::print_json(const Context& context, const Json::Object& own_keys) const {
  for (const std::string& warning : warnings) print_warning(warning);
  Json::Object json = {{"width", image_shape[1]},
                       {"height", image_shape[0]},
                       {"preset", name_of(preset)},
                       {"cost", name_of(cost)},
                       {"device", to_string(context.device())},
                       {"cpu_target", cpu_target()},
                       {"threads", context.executor().concurrency()},
                       {"compute_ms", compute_ms},
                       {"memory_bytes", memory_bytes}};
  json.insert(json.end(), own_keys.begin(), own_keys.end());
  if (check) {
    json.emplace_back("photometric_loss", check->photometric_loss);
    json.emplace_back("ssim", check->ssim);
    json.emplace_back("checked_share", check->checked_share);
  }
  json.emplace_back("warnings", warnings);
  cli::print_json(json);
}

void PairReport::print_text(const Context& context, const std::string& remark) const {
  for (const std::string& warning : warnings) print_warning(warning);
  std::cout << "Matched " << image_shape[1] << 'x' << image_shape[0] << " in " << std::fixed
            << std::setprecision(2) << compute_ms << " ms on " << to_string(context.device())
            << " (" << name_of(preset) << "); " << remark << '\n';
  if (check) std::cout << check->line();
  for (const std::string& path : files) {
    if (!path.empty()) std::cout << "Wrote " << path << '\n';
  }
}

}  // namespace costvol::cli
