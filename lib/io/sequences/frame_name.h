// What the name of a frame's file says.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace costvol::sequences {

struct FrameName {
  explicit FrameName(std::filesystem::path path);

  std::filesystem::path file;
  /// Its runs of letters, in lower case, and of digits, without leading zeros.
  std::vector<std::string> words;
  /// A time stamp, in whatever unit the name has. A date counts in seconds.
  std::optional<long double> time;
};

/// A folder's images, by time if all have one, and else by their words with numbers as numbers.
std::vector<FrameName> frame_names_in(const std::filesystem::path& folder);

bool is_number(const std::string& word);

}  // namespace costvol::sequences
