#include "frames/source.h"

#include <utility>

#include "costvol/field.h"
#include "costvol/sequence.h"
#include "images.h"
#include "options.h"

namespace costvol::cli {
namespace {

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
  if (!first_.is_folder() || !second_->is_folder()) return;
  std::vector<std::filesystem::path> files[2];
  for (const auto& [left, right] : pair_frames(first, second)) {
    files[0].push_back(left);
    files[1].push_back(right);
  }
  first_.choose(files[0]);
  second_->choose(files[1]);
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
