#include "frames/report.h"

#include <cmath>
#include <iostream>

#include "console.h"
#include "costvol/message.h"
#include "costvol/system.h"
#include "spelling.h"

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

void Mean::add(const Mean& other) {
  sum_ += other.sum_;
  count_ += other.count_;
}

double Mean::value() const { return count_ == 0 ? NAN : sum_ / static_cast<double>(count_); }

void RunReport::add(double milliseconds, const std::optional<PhotometricCheck>& check) {
  compute_ms.add(milliseconds);
  if (!check) return;
  if (!checks) checks = Checks();
  checks->photometric_loss.add(check->photometric_loss);
  checks->ssim.add(check->ssim);
  checks->checked_share.add(check->checked_share);
}

void RunReport::print_json(const Context& context, const Json& own_keys) const {
  for (const std::string& warning : warnings) print_warning(warning);
  Json json = {{"width", size.width},
               {"height", size.height},
               {"frames", frames.value_or(1)},
               {"failed_frames", failed_frames},
               {"skipped_frames", skipped_frames},
               {"preset", word_for(preset)},
               {"cost", word_for(cost)},
               {"device", to_string(context.device())},
               {"cpu_target", cpu_target()},
               {"threads", context.executor().concurrency()},
               {"compute_ms", compute_ms.value()},
               {"memory_bytes", memory_bytes}};
  json.update(own_keys);
  if (checks) {
    json.emplace("photometric_loss", checks->photometric_loss.value());
    json.emplace("ssim", checks->ssim.value());
    json.emplace("checked_share", checks->checked_share.value());
  }
  json.emplace("warnings", warnings);
  cli::print_json(json);
  throw_failures(*this);
}

void RunReport::print_text(const Context& context, const std::string& remark) const {
  for (const std::string& warning : warnings) print_warning(warning);
  if (skipped_frames > 0) std::cout << "Skipped " << skipped_frames << " complete frames\n";
  if (frames == 0) {
    std::cout << "Wrote no frames\n";
    return throw_failures(*this);
  }
  std::cout << "Matched " << (frames ? concat(*frames, " frames of ") : "") << to_string(size)
            << " in " << std::fixed << std::setprecision(2) << compute_ms.value()
            << (frames ? " ms each on " : " ms on ") << to_string(context.device()) << " ("
            << word_for(preset) << "); " << remark << '\n';
  if (checks && checks->checked_share.value() == 0) {
    std::cout << "Check: too few pixels have a value\n";
  } else if (checks) {
    std::cout << std::setprecision(4) << "Check: photometric loss "
              << checks->photometric_loss.value() << " and SSIM " << checks->ssim.value()
              << " over " << std::setprecision(1) << 100 * checks->checked_share.value()
              << " % of the pixels\n";
  }
  for (const std::string& path : files) std::cout << "Wrote " << path << '\n';
  throw_failures(*this);
}

}  // namespace costvol::cli
