#include <algorithm>
#include <set>

#include "costvol/message.h"
#include "costvol/sequence.h"

namespace costvol {
namespace {

namespace fs = std::filesystem;

// The number that a name ends in, so that left01 is like right01; or else the name.
std::string tag_of(const std::filesystem::path& file) {
  const std::string name = file.stem();
  const std::string number = name.substr(name.find_last_not_of("0123456789") + 1);
  return number.empty() ? name : number;
}

}  // namespace

std::vector<FrameFiles> pair_frames(const fs::path& left_folder, const fs::path& right_folder) {
  const fs::path folders[] = {left_folder, right_folder};
  const std::vector<fs::path> files[] = {list_frames(left_folder), list_frames(right_folder)};
  std::multiset<std::string> tags[2];
  for (int side = 0; side < 2; ++side) {
    for (const fs::path& file : files[side]) tags[side].insert(tag_of(file));
  }
  // Where folders share tags, a dropped frame would shift all later pairs.
  const auto is_shared = [&](const std::string& tag) {
    return tags[0].contains(tag) && tags[1].contains(tag);
  };
  for (int side = 0; side < 2 && std::ranges::any_of(tags[0], is_shared); ++side) {
    const auto lone = std::ranges::find_if_not(tags[side], is_shared);
    if (lone == tags[side].end()) continue;
    fail<FileError>(folders[side].string(), " has the frame ", *lone, ", and ",
                    folders[1 - side].string(), " does not");
  }
  if (files[0].size() != files[1].size()) {
    fail<FileError>(left_folder.string(), " has ", files[0].size(), " frames and ",
                    right_folder.string(), " has ", files[1].size(), "; they must have as many");
  }
  std::vector<FrameFiles> pairs;
  for (std::size_t i = 0; i < files[0].size(); ++i) pairs.push_back({files[0][i], files[1][i]});
  return pairs;
}

}  // namespace costvol
