// The pairs of images that a command's one or two arguments name.
#pragma once

#include "frames/sequence.h"

namespace costvol::cli {

struct FramePair {
  std::string name;
  Array first = {};
  Array second = {};
  std::string error = {};  ///< Why there are no images.
};

class PairSource {
 public:
  /// What a lone argument holds.
  enum class Lone { side_by_side, consecutive };

  /// `second` may be empty.
  PairSource(const std::string& first, const std::string& second, Lone lone);

  bool is_single_pair() const { return first_.is_single_image(); }
  std::optional<std::int64_t> count() const;
  std::vector<std::string> paths() const;

  /// Nothing at the end.
  std::optional<FramePair> next();
  /// For after the end.
  std::vector<std::string> warnings() const;

 private:
  Sequence first_;
  std::optional<Sequence> second_;
  Lone lone_;
  std::optional<Frame> previous_;
  bool has_ended_unevenly_ = false;
};

}  // namespace costvol::cli
