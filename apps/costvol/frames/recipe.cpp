#include "frames/recipe.h"

#include <libdeflate.h>

#include <algorithm>
#include <fstream>

#include "costvol/message.h"
#include "costvol/system.h"

namespace costvol::cli {
namespace {

// Any other option counts, so that a new one is safe from the start.
constexpr std::string_view kWithoutEffect[] = {
    "--check", "--cloud",           "--confidence", "--depth",   "--device", "--help",
    "--json",  "--occlusion",       "--output",     "--picture", "--repeat", "--resume",
    "--shard", "--right-disparity", "--threads",    "--height",  "--scan",   "--voxels"};

constexpr const char* kSetUp = "the set-up";
constexpr std::string_view kPixelsOf = "the images of frame ";

std::string content_of(const std::string& path) {
  // Reading a pipe would take its bytes from the run. No file of an option is as large as this.
  constexpr std::uintmax_t kMostBytes = 1 << 30;
  std::error_code not_regular;
  if (std::filesystem::file_size(path, not_regular) > kMostBytes) return "(not read)";
  return concat("(checksum ", checksum_of(concat(std::ifstream(path).rdbuf())), ")");
}

std::string checksum_of_pixels(const Array& image) {
  return checksum_of(
      {static_cast<const char*>(image.data()),
       static_cast<std::size_t>(element_count(image.shape()) * size_of(image.dtype()))});
}

std::string phrase_for(const Recipe& recipe, const std::string& key) {
  const auto entry = recipe.find(key);
  if (entry == recipe.end()) return "no " + key;
  return entry->second.empty() ? key : key + " " + entry->second;
}

}  // namespace

std::string checksum_of(std::string_view bytes) {
  return concat(std::hex, std::setfill('0'), std::setw(8),
                libdeflate_crc32(0, bytes.data(), bytes.size()));
}

Recipe recipe_of(const CLI::App& command) {
  Recipe recipe = {{"costvol", version() + " " + command.get_name()}};
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (!option->nonpositional() || std::ranges::count(kWithoutEffect, name) > 0) continue;
    std::vector<std::string> values = option->results();
    if (option->get_type_name().starts_with("FILE"))
      std::ranges::transform(values, values.begin(), content_of);
    std::string text;
    for (const std::string& value : values) text += (text.empty() ? "" : " ") + value;
    const bool is_flag = option->get_expected_max() == 0;
    if (values.empty() && !is_flag) text = option->get_default_str();
    if (text.empty()) continue;
    recipe[name] = is_flag && text == option->get_flag_value(name.substr(2), "") ? "" : text;
  }
  return recipe;
}

void add_first_pair(Recipe& recipe, const FramePair& pair, const std::string& set_up) {
  recipe[kSetUp] = "(" + set_up + ")";
  recipe[concat(kPixelsOf, pair.name)] = concat("(checksums ", checksum_of_pixels(pair.first),
                                                " and ", checksum_of_pixels(pair.second), ")");
}

std::string difference(const Recipe& earlier, const Recipe& now) {
  Recipe both = now;
  both.insert(earlier.begin(), earlier.end());
  for (const auto& [key, value] : both) {
    // Either may not have come so far, or have started from a frame that was mended since.
    const bool may_lack_it = key == kSetUp || key.starts_with(kPixelsOf);
    if (may_lack_it && !(earlier.contains(key) && now.contains(key))) continue;
    if (phrase_for(earlier, key) != phrase_for(now, key))
      return concat(phrase_for(earlier, key), ", and this run has ", phrase_for(now, key));
  }
  return "";
}

}  // namespace costvol::cli
