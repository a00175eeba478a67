#include "frames/pairs.h"

#include <algorithm>
#include <set>
#include <utility>

#include "command_line.h"
#include "core/field.h"

namespace costvol::cli {
namespace {

// Folders pair up in order. Where they share names, a dropped frame would shift all later pairs.
void check_folders(const Sequence& first, const Sequence& second) {
  const auto names_of = [](const Sequence& sequence) {
    std::set<std::string> names;
    for (const std::filesystem::path& file : sequence.files()) names.insert(file.stem());
    return names;
  };
  const std::set<std::string> names[] = {names_of(first), names_of(second)};
  const auto is_shared = [&](const std::string& name) {
    return names[0].contains(name) && names[1].contains(name);
  };
  for (int side = 0; side < 2 && std::ranges::any_of(names[0], is_shared); ++side) {
    const auto lone = std::ranges::find_if_not(names[side], is_shared);
    if (lone == names[side].end()) continue;
    fail<FileError>((side == 0 ? first : second).path(), " has the frame ", *lone, ", and ",
                    (side == 0 ? second : first).path(), " does not");
  }
  if (names[0].size() != names[1].size()) {
    fail<FileError>(first.path(), " has ", names[0].size(), " frames and ", second.path(), " has ",
                    names[1].size(), "; they must have as many");
  }
}

FramePair joined(const Frame& first, const Frame& second) {
  FramePair pair{first.name, first.image, second.image,
                 first.error.empty() ? second.error : first.error};
  if (pair.error.empty() && size_text(first.image) != size_text(second.image)) {
    pair.error = concat(first.origin, " is ", size_text(first.image), " and ", second.origin,
                        " is ", size_text(second.image), "; the images must be the same size");
  }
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
