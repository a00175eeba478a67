#include "frames/sequence.h"

#include "costvol/message.h"
#include "costvol/sequence.h"
#include "images.h"
#include "modules/loading.h"
#include "overlap.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<VideoReader> open_video(const std::string& path) {
  std::error_code error;
  const fs::path file = fs::canonical(path, error);
  if (error) fail<FileError>(path, ": cannot read: ", error.message());
  if (!has_module("video")) fail<FileError>(path, ": video needs a build with OpenCV's videoio");
  std::unique_ptr<VideoReader> reader(
      reinterpret_cast<decltype(&costvol_video_module)>(load_module("video", path))(file.c_str()));
  if (!reader) fail<FileError>(path, ": it is not a video, or it is damaged");
  return reader;
}

}  // namespace

Sequence::Sequence(const std::string& path, bool reads_pairs, const YuvInput& yuv)
    : path_(path), reads_pairs_(reads_pairs) {
  std::error_code unreadable;
  is_folder_ = fs::is_directory(path, unreadable);
  if (is_folder_ && yuv.format)
    fail<FileError>(path, ": --yuv takes one file with all of a camera's frames, not a folder");
  files_ = is_folder_ ? list_frames(path) : std::vector<fs::path>{path};
  if (is_folder_ || !(yuv.format || names_video(path))) return;
  video_ = yuv.format ? open_yuv_file(path, *yuv.format, yuv.size) : open_video(path);
  claimed_frames_ = video_->frame_count();
  is_one_raw_frame_ = yuv.format && claimed_frames_ == 1;
}

std::optional<std::int64_t> Sequence::count() const {
  if (!video_) return std::ssize(files_);
  return claimed_frames_ > 0 ? std::optional(claimed_frames_) : std::nullopt;
}

std::string Sequence::name_of(std::int64_t index) const {
  return video_ ? concat(std::setfill('0'), std::setw(6), index) : files_[index].stem().string();
}

FutureFrame Sequence::read(std::int64_t index) {
  if (std::exchange(last_index_, index) == index) return last_;
  last_ = in_background([this, index, before = video_ ? last_ : FutureFrame()] {
    if (before.valid()) before.wait();
    return video_ ? read_video(index) : read_file(index);
  });
  return last_;
}

std::int64_t Sequence::known_length() const {
  if (!video_) return std::ssize(files_);
  if (last_.valid()) last_.wait();
  return video_frames_;
}

std::optional<Frame> Sequence::read_video(std::int64_t index) {
  // Seeking is not exact in every format, so the frames between are decoded too.
  while (!has_video_ended_ && video_frames_ <= index) {
    has_video_ended_ = !video_->advance();
    if (!has_video_ended_) ++video_frames_;
  }
  if (has_video_ended_) return std::nullopt;
  Frame frame{name_of(index), path_};
  const auto [pixels, height, width, row_bytes, is_bgr] = video_->current();
  if (pixels == nullptr) {
    frame.error = path_ + ": the frame cannot be decoded";
    return frame;
  }
  frame.image = Array(DType::uint8, {height, width, 3});
  for (std::int64_t y = 0; y < height; ++y) {
    const std::uint8_t* from = pixels + y * row_bytes;
    std::uint8_t* rgb = &frame.image.at<std::uint8_t>(y);
    for (std::int64_t x = 0; x < width; ++x, from += 3, rgb += 3) {
      rgb[0] = from[is_bgr ? 2 : 0];
      rgb[1] = from[1];
      rgb[2] = from[is_bgr ? 0 : 2];
    }
  }
  return frame;
}

std::optional<Frame> Sequence::read_file(std::int64_t index) const {
  if (ends_before(index)) return std::nullopt;
  const fs::path& file = files_[index];
  Frame frame{name_of(index), file.string()};
  try {
    const ImagePair images =
        reads_pairs_ && names_pair(file) ? read_pair(file) : ImagePair{load_image(file), {}};
    frame.image = images.left;
    frame.right_image = images.right;
  } catch (const FileError& error) {
    frame.error = error.what();
  }
  return frame;
}

std::string Sequence::warning() const {
  // Many formats only estimate their count.
  const std::int64_t length = known_length();
  if (length + 1 + claimed_frames_ / 100 >= claimed_frames_) return "";
  return concat(path_, " ended after ", length, " of the ", claimed_frames_,
                " frames that it claims; it may be damaged");
}

}  // namespace costvol::cli
