// What `disparity` and `flow` both say about a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "costvol/context.h"
#include "costvol/image_size.h"
#include "costvol/matching.h"
#include "costvol/photometric_check.h"
#include "json.h"

namespace costvol::cli {

inline constexpr const char* kCheckHelp =
    "Warp the second image by the result, and report the photometric loss and SSIM";

/// Of the values that are not NaN.
class Mean {
 public:
  void add(double value);
  void add(const Mean& other);
  double value() const;

 private:
  double sum_ = 0;
  std::int64_t count_ = 0;
};

/// Each figure is the mean over the frames that this run has written.
struct RunReport {
  Preset preset;
  MatchingCost cost;
  ImageSize size = {};  ///< Of the last frame.
  std::optional<std::int64_t> frames =
      std::nullopt;  ///< Those that were written, if there are many.
  std::int64_t failed_frames = 0;
  std::int64_t skipped_frames = 0;  ///< An earlier run had completed them.
  std::int64_t memory_bytes = 0;
  Mean compute_ms = {};
  struct Checks {
    Mean photometric_loss;
    Mean ssim;
    Mean checked_share;
  };
  std::optional<Checks> checks = std::nullopt;
  std::vector<std::string> warnings = {};
  std::vector<std::string> files = {};

  void add(double milliseconds, const std::optional<PhotometricCheck>& check);

  /// Both print the warnings too, and then throw if frames have failed. `own_keys` and `remark` are
  /// what only one command has to say.
  void print_json(const Context& context, const Json& own_keys) const;
  void print_text(const Context& context, const std::string& remark) const;
};

}  // namespace costvol::cli
