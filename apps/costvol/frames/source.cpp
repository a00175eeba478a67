#include "frames/source.h"

#include <algorithm>
#include <utility>

#include "costvol/field.h"
#include "costvol/sequence.h"
#include "images.h"
#include "options.h"
#include "overlap.h"

namespace costvol::cli {
namespace {

FramePair joined(const Frame& first, const Frame& second) {
  FramePair pair{first.name,
                 first.image,
                 second.image,
                 first.error.empty() ? second.error : first.error,
                 {first.origin, second.origin}};
  if (pair.error.empty())
    pair.error = size_mismatch(first.origin, first.image, second.origin, second.image);
  return pair;
}

}  // namespace

PairSource::PairSource(const std::string& first, const std::string& second, LoneInput lone,
                       const YuvInput& yuv)
    : first_(first, second.empty() && !lone.is_consecutive, yuv), lone_(lone) {
  if (second.empty()) {
    check_lone_input();
    return;
  }
  if (lone.is_side_by_side || lone.is_top_bottom || lone.is_right_first) {
    fail<UsageError>("--side-by-side, --top-bottom and --right-first are for a lone input");
  }
  second_.emplace(second, false, yuv);
  if (first_.is_single_image() != second_->is_single_image()) {
    const auto& [many, one] =
        is_single_pair() ? std::pair(second, first) : std::pair(first, second);
    fail<FileError>(many, " is a folder or a video, and ", one, " is not");
  }
  if (!first_.is_folder() || !second_->is_folder()) return;
  std::vector<std::filesystem::path> files[2];
  const FramePairing pairing = pair_frames(first, second);
  unpaired_ = pairing.unpaired;
  // For flow, one folder may be meant to lag behind the other.
  if (lone.is_consecutive && !unpaired_.empty())
    fail<FileError>(unpaired_[0].string(), " has no partner in the other folder");
  for (const auto& [left, right] : pairing.pairs) {
    files[0].push_back(left);
    files[1].push_back(right);
  }
  first_.choose(files[0]);
  second_->choose(files[1]);
}

// Taking one image for two would hide a slip such as `-o left.png right.png`.
void PairSource::check_lone_input() const {
  if (lone_.is_consecutive) {
    if (is_single_pair())
      fail<UsageError>("SECOND is needed, as ", first_.path(), " is not a folder or a video");
    return;
  }
  if (lone_.is_side_by_side || lone_.is_top_bottom || std::ranges::all_of(files(), names_pair))
    return;
  fail<UsageError>("RIGHT is needed; if ", first_.path(),
                   " has both views, set --side-by-side or --top-bottom");
}

FramePair PairSource::halved(const Frame& frame) const {
  FramePair pair{frame.name, frame.image, frame.right_image, frame.error, {frame.origin}};
  if (frame.right_image && lone_.is_right_first) std::swap(pair.first, pair.second);
  if (!frame.error.empty() || frame.right_image) return pair;
  try {
    const ImagePair halves = split_pair(
        frame.image, lone_.is_top_bottom ? PairLayout::top_bottom : PairLayout::side_by_side,
        lone_.is_right_first);
    pair.first = halves.left;
    pair.second = halves.right;
  } catch (const InvalidArgument& error) {
    pair.error = frame.origin + ": " + error.what();
  }
  return pair;
}

std::vector<std::filesystem::path> PairSource::files() const {
  std::vector<std::filesystem::path> all = first_.files();
  if (second_) all.insert(all.end(), second_->files().begin(), second_->files().end());
  all.insert(all.end(), unpaired_.begin(), unpaired_.end());
  return all;
}

std::vector<std::string> PairSource::names() const {
  std::vector<std::string> all;
  for (const std::filesystem::path& file : first_.files()) all.push_back(file.stem());
  return all;
}

std::optional<std::int64_t> PairSource::count() const {
  const std::optional<std::int64_t> frames = first_.count();
  return frames && pairs_with_next() ? *frames - 1 : frames;
}

std::vector<std::string> PairSource::paths() const {
  return {first_.path(), second_ ? second_->path() : ""};
}

bool PairSource::ends_before(std::int64_t index) const {
  return first_.ends_before(pairs_with_next() ? index + 1 : index) ||
         (second_ && second_->ends_before(index));
}

std::string PairSource::sizes_of(std::int64_t index) const {
  const auto size = [](const std::filesystem::path& file) {
    std::error_code unreadable;
    return std::filesystem::file_size(file, unreadable);
  };
  const std::string first = concat(size(first_.file_of(index)));
  if (second_) return concat(first, " and ", size(second_->file_of(index)));
  return pairs_with_next() ? concat(first, " and ", size(first_.file_of(index + 1))) : first;
}

FuturePair PairSource::read(std::int64_t index) {
  const FutureFrame frame = first_.read(index);
  const FutureFrame other = second_             ? second_->read(index)
                            : pairs_with_next() ? first_.read(index + 1)
                                                : FutureFrame();
  return in_background([this, frame, other]() -> std::optional<FramePair> {
    if (!frame.get() || (other.valid() && !other.get())) return std::nullopt;
    return other.valid() ? joined(*frame.get(), *other.get()) : halved(*frame.get());
  });
}

std::vector<std::string> PairSource::warnings() const {
  if (second_ && first_.known_length() != second_->known_length()) {
    return {first_.path() + " and " + second_->path() +
            " differ in length; the longer one's last frames were left out"};
  }
  std::vector<std::string> all;
  all.reserve(unpaired_.size() + 1);
  for (const std::filesystem::path& file : unpaired_)
    all.push_back(file.string() + " has no partner, and was skipped");
  if (const std::string warning = first_.warning(); !warning.empty()) all.push_back(warning);
  return all;
}

}  // namespace costvol::cli
