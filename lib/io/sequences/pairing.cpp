// Which frames of two folders belong together.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "costvol/message.h"
#include "costvol/sequence.h"
#include "io/sequences/frame_name.h"

namespace costvol {
namespace {

using Frames = std::vector<sequences::FrameName>;
using Words = std::vector<std::string>;
// Indices of a left and a right frame, rising in the first.
using Partners = std::vector<std::pair<std::size_t, std::size_t>>;

long double usual_gap(const Frames& frames) {
  std::vector<long double> gaps;
  for (std::size_t i = 1; i < frames.size(); ++i)
    gaps.push_back(*frames[i].time - *frames[i - 1].time);
  if (gaps.empty()) return INFINITY;
  std::ranges::sort(gaps);
  // Dropped frames only lengthen gaps, so a low one is the camera's own.
  return gaps[(gaps.size() - 1) / 4];
}

std::size_t nearest_in(const Frames& frames, long double time) {
  const std::size_t after =
      std::ranges::lower_bound(frames, time, {}, [](const auto& frame) { return *frame.time; }) -
      frames.begin();
  const bool is_before = after == frames.size() ||
                         (after > 0 && time - *frames[after - 1].time < *frames[after].time - time);
  return is_before ? after - 1 : after;
}

Partners by_time(const Frames& left, const Frames& right) {
  const long double tolerance = std::min(usual_gap(left), usual_gap(right)) / 3;
  Partners partners;
  for (std::size_t i = 0; i < left.size(); ++i) {
    const std::size_t j = nearest_in(right, *left[i].time);
    if (nearest_in(left, *right[j].time) == i &&
        std::abs(*left[i].time - *right[j].time) <= tolerance)
      partners.emplace_back(i, j);
  }
  return partners;
}

// Without "left", "R", "cam0" and their like.
std::vector<Words> without_camera_marks(const Frames& frames) {
  std::vector<Words> keys;
  for (const sequences::FrameName& frame : frames) {
    Words& key = keys.emplace_back();
    const Words& words = frame.words;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const bool has_camera_number = (words[i] == "cam" || words[i] == "camera") &&
                                     i + 1 < words.size() &&
                                     std::ranges::count_if(words, sequences::is_number) > 1;
      if (has_camera_number) {
        ++i;
      } else if (words[i] != "left" && words[i] != "right" && words[i] != "l" && words[i] != "r") {
        key.push_back(words[i]);
      }
    }
  }
  return keys;
}

// Without the words that all of a folder's names start or end with.
std::vector<Words> without_shared_ends(std::vector<Words> keys) {
  for (int end = 0; end < 2; ++end) {
    const auto is_shared = [&](const Words& key) {
      return key.size() > 1 && key.back() == keys[0].back();
    };
    while (std::ranges::all_of(keys, is_shared)) {
      for (Words& key : keys) key.pop_back();
    }
    for (Words& key : keys) std::ranges::reverse(key);
  }
  return keys;
}

Partners by_key(const std::vector<Words>& left, const std::vector<Words>& right,
                const std::array<std::filesystem::path, 2>& folders) {
  std::array<std::map<Words, std::size_t>, 2> places;
  for (int side = 0; side < 2; ++side) {
    for (const Words& key : side == 0 ? left : right) {
      if (!places[side].emplace(key, places[side].size()).second) {
        fail<FileError>(
            folders[side].string(),
            ": two of its names stand for the same frame; a folder must have one camera's images");
      }
    }
  }
  Partners partners;
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (const auto found = places[1].find(left[i]); found != places[1].end())
      partners.emplace_back(i, found->second);
  }
  return partners;
}

// Two cameras' own counters start anywhere, but must then step alike.
bool step_alike(const std::vector<Words>& left, const std::vector<Words>& right) {
  const auto counter = [](const Words& key) {
    const auto found = std::find_if(key.rbegin(), key.rend(), sequences::is_number);
    return found == key.rend() ? 0 : std::stold(*found);
  };
  return std::ranges::equal(left, right, [&](const Words& a, const Words& b) {
    return counter(a) - counter(left[0]) == counter(b) - counter(right[0]);
  });
}

Partners by_name(const Frames& left, const Frames& right,
                 const std::array<std::filesystem::path, 2>& folders) {
  std::array keys = {without_camera_marks(left), without_camera_marks(right)};
  Partners partners = by_key(keys[0], keys[1], folders);
  if (!partners.empty()) return partners;
  keys = {without_shared_ends(keys[0]), without_shared_ends(keys[1])};
  partners = by_key(keys[0], keys[1], folders);
  if (!partners.empty() || !step_alike(keys[0], keys[1])) return partners;
  for (std::size_t i = 0; i < left.size(); ++i) partners.emplace_back(i, i);
  return partners;
}

}  // namespace

FramePairing pair_frames(const std::filesystem::path& left_folder,
                         const std::filesystem::path& right_folder) {
  const std::array frames = {sequences::frame_names_in(left_folder),
                             sequences::frame_names_in(right_folder)};
  const bool has_times = frames[0][0].time && frames[1][0].time;
  const Partners partners = has_times ? by_time(frames[0], frames[1])
                                      : by_name(frames[0], frames[1], {left_folder, right_folder});
  if (partners.empty()) {
    fail<FileError>(left_folder.string(), " has ", frames[0].size(), " frames and ",
                    right_folder.string(), " has ", frames[1].size(), ", and ",
                    has_times ? "no two were taken within a third of a frame"
                              : "their names neither match nor count alike");
  }
  FramePairing pairing;
  std::array is_paired = {std::vector<bool>(frames[0].size()), std::vector<bool>(frames[1].size())};
  for (const auto& [i, j] : partners) {
    pairing.pairs.push_back({frames[0][i].file, frames[1][j].file});
    is_paired[0][i] = is_paired[1][j] = true;
  }
  for (int side = 0; side < 2; ++side) {
    for (std::size_t i = 0; i < frames[side].size(); ++i) {
      if (!is_paired[side][i]) pairing.unpaired.push_back(frames[side][i].file);
    }
  }
  return pairing;
}

}  // namespace costvol
