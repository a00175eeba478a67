// The pairs of images that a command's one or two arguments name.
#pragma once

#include "frames/sequence.h"

namespace costvol::cli {

struct FramePair {
  std::string name;
  Array first = {};
  Array second = {};
  std::string error = {};                 ///< Why there are no images.
  std::vector<std::string> origins = {};  ///< The files that it came from.
};

/// Nothing, beyond the end.
using FuturePair = std::future<std::optional<FramePair>>;

/// What a lone argument holds.
struct LoneInput {
  bool is_consecutive = false;  ///< Frames, of which each pairs with the next.
  bool is_side_by_side = false;
  bool is_top_bottom = false;
  bool is_right_first = false;
};

class PairSource {
 public:
  /// `second` may be empty.
  PairSource(const std::string& first, const std::string& second, LoneInput lone,
             const YuvInput& yuv = {});

  bool is_lone() const { return !second_; }
  /// Of both arguments. A video is one.
  std::vector<std::filesystem::path> files() const;
  /// What the pairs will be called. A video's are not known.
  std::vector<std::string> names() const;
  bool is_single_pair() const { return first_.is_single_image(); }
  std::optional<std::int64_t> count() const;
  std::vector<std::string> paths() const;

  std::int64_t file_count() const { return std::ssize(first_.files()); }

  /// Only reading finds a video's end.
  bool ends_before(std::int64_t index) const;
  std::string name_of(std::int64_t index) const { return first_.name_of(index); }
  /// Of the pair's files, in words.
  std::string sizes_of(std::int64_t index) const;

  /// Starts reading on other threads. Each index must be above the last one.
  FuturePair read(std::int64_t index);
  /// For after the end.
  std::vector<std::string> warnings() const;

 private:
  void check_lone_input() const;
  bool pairs_with_next() const { return !second_ && lone_.is_consecutive; }
  FramePair halved(const Frame& frame) const;

  Sequence first_;
  std::optional<Sequence> second_;
  LoneInput lone_;
  std::vector<std::filesystem::path> unpaired_;
};

}  // namespace costvol::cli
