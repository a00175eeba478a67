#include "frames/report.h"

#include <cmath>
#include <iostream>

#include "console.h"
#include "core/message.h"
#include "costvol/system.h"
#include "matcher_options.h"

namespace costvol::cli {
namespace {

void throw_failures(const RunReport& report) {
  if (report.failed_frames == 0) return;
  fail<FileError>(report.failed_frames, " of ", report.failed_frames + report.frames.value_or(0),
                  " frames failed");
}

}  // namespace

void Mean::add(double value) {
  if (std::isnan(value)) return;
  sum_ += value;
  ++count_;
}

double Mean::value() const { return count_ == 0 ? NAN : sum_ / static_cast<double>(count_); }

void RunReport::add(const Check& check) {
  if (!checks) checks = Checks();
  checks->photometric_loss.add(check.photometric_loss);
  checks->ssim.add(check.ssim);
  checks->checked_share.add(check.checked_share);
}

void RunReport::print_json(const Context& context, const Json::Object& own_keys) const {
  for (const std::string& warning : warnings) print_warning(warning);
  Json::Object json = {{"width", size.width},
                       {"height", size.height},
                       {"frames", frames.value_or(1)},
                       {"failed_frames", failed_frames},
                       {"preset", name_of(preset)},
                       {"cost", name_of(cost)},
                       {"device", to_string(context.device())},
                       {"cpu_target", cpu_target()},
                       {"threads", context.executor().concurrency()},
                       {"compute_ms", compute_ms.value()},
                       {"memory_bytes", memory_bytes}};
  json.insert(json.end(), own_keys.begin(), own_keys.end());
  if (checks) {
    json.emplace_back("photometric_loss", checks->photometric_loss.value());
    json.emplace_back("ssim", checks->ssim.value());
    json.emplace_back("checked_share", checks->checked_share.value());
  }
  json.emplace_back("warnings", warnings);
  cli::print_json(json);
  throw_failures(*this);
}

void RunReport::print_text(const Context& context, const std::string& remark) const {
  for (const std::string& warning : warnings) print_warning(warning);
  std::cout << "Matched " << (frames ? concat(*frames, " frames of ") : "") << to_string(size)
            << " in " << std::fixed << std::setprecision(2) << compute_ms.value()
            << (frames ? " ms each on " : " ms on ") << to_string(context.device()) << " ("
            << name_of(preset) << "); " << remark << '\n';
  if (checks) {
    std::cout << Check{checks->photometric_loss.value(), checks->ssim.value(),
                       checks->checked_share.value()}
                     .line();
  }
  for (const std::string& path : files) std::cout << "Wrote " << path << '\n';
  throw_failures(*this);
}

}  // namespace costvol::cli
