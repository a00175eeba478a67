#include "frames/pairs.h"

#include <algorithm>
#include <set>
#include <utility>

#include "command_line.h"
#include "core/field.h"
#include "images.h"

namespace costvol::cli {
namespace {

// The number that a name ends in, so that left01 is like right01; or else the name.
std::string tag_of(const std::filesystem::path& file) {
  const std::string name = file.stem();
  const std::string number = name.substr(name.find_last_not_of("0123456789") + 1);
  return number.empty() ? name : number;
}

// Folders pair up in order. Where they share tags, a dropped frame would shift all later pairs.
void check_folders(const Sequence& first, const Sequence& second) {
  const auto tags_of = [](const Sequence& sequence) {
    std::multiset<std::string> tags;
    for (const std::filesystem::path& file : sequence.files()) tags.insert(tag_of(file));
    return tags;
  };
  const std::multiset<std::string> tags[] = {tags_of(first), tags_of(second)};
  const auto is_shared = [&](const std::string& tag) {
    return tags[0].contains(tag) && tags[1].contains(tag);
  };
  for (int side = 0; side < 2 && std::ranges::any_of(tags[0], is_shared); ++side) {
    const auto lone = std::ranges::find_if_not(tags[side], is_shared);
    if (lone == tags[side].end()) continue;
    fail<FileError>((side == 0 ? first : second).path(), " has the frame ", *lone, ", and ",
                    (side == 0 ? second : first).path(), " does not");
  }
  if (tags[0].size() != tags[1].size()) {
    fail<FileError>(first.path(), " has ", tags[0].size(), " frames and ", second.path(), " has ",
                    tags[1].size(), "; they must have as many");
  }
}

FramePair joined(const Frame& first, const Frame& second) {
  FramePair pair{first.name, first.image, second.image,
                 first.error.empty() ? second.error : first.error};
  if (pair.error.empty())
    pair.error = size_mismatch(first.origin, first.image, second.origin, second.image);
  return pair;
}

FramePair halved(const Frame& frame) {
  if (!frame.error.empty()) return {.name = frame.name, .error = frame.error};
  const std::int64_t width = frame.image.shape()[1];
  if (width % 2 != 0) {
    return {
        .name = frame.name,
        .error = concat(frame.origin, " is ", size_text(frame.image),
                        "; a lone input has both views side by side, so its width must be even")};
  }
  const auto half = [&](std::int64_t begin) {
    return copy_to(Context::cpu(1), frame.image.slice(1, begin, begin + width / 2), Device::cpu());
  };
  return {frame.name, half(0), half(width / 2)};
}

}  // namespace

PairSource::PairSource(const std::string& first, const std::string& second, Lone lone)
    : first_(first), lone_(lone) {
  if (second.empty()) {
    if (lone == Lone::consecutive && is_single_pair()) {
      fail<UsageError>("SECOND is needed, as ", first, " is not a folder or a video");
    }
    return;
  }
  second_.emplace(second);
  if (first_.is_single_image() != second_->is_single_image()) {
    const auto& [many, one] =
        is_single_pair() ? std::pair(second, first) : std::pair(first, second);
    fail<FileError>(many, " is a folder or a video, and ", one, " is not");
  }
  if (!is_single_pair() && !first_.files().empty() && !second_->files().empty())
    check_folders(first_, *second_);
}

std::optional<std::int64_t> PairSource::count() const {
  const std::optional<std::int64_t> frames = first_.count();
  return frames && !second_ && lone_ == Lone::consecutive ? *frames - 1 : frames;
}

std::vector<std::string> PairSource::paths() const {
  return {first_.path(), second_ ? second_->path() : ""};
}

std::optional<FramePair> PairSource::next() {
  const std::optional<Frame> frame = first_.next();
  if (second_) {
    const std::optional<Frame> other = second_->next();
    has_ended_unevenly_ = frame.has_value() != other.has_value();
    return frame && other ? std::optional(joined(*frame, *other)) : std::nullopt;
  }
  if (!frame) return std::nullopt;
  if (lone_ == Lone::side_by_side) return halved(*frame);
  const std::optional<Frame> before = std::exchange(previous_, frame);
  return before ? joined(*before, *frame) : next();
}

std::vector<std::string> PairSource::warnings() const {
  if (has_ended_unevenly_) {
    return {first_.path() + " and " + second_->path() +
            " differ in length; the longer one's last frames were left out"};
  }
  const std::string warning = first_.warning();
  return warning.empty() ? std::vector<std::string>() : std::vector{warning};
}

}  // namespace costvol::cli
