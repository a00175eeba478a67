// The images that one argument names: a file, a folder of frames, or a video.
#pragma once

#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "costvol/array.h"
#include "frames/yuv_file.h"

namespace costvol::cli {

struct Frame {
  std::string name;    ///< For its outputs.
  std::string origin;  ///< For messages.
  Array image = {};
  std::string error = {};  ///< Why there is no image.
  Array right_image = {};
};

/// Nothing, beyond the end.
using FutureFrame = std::shared_future<std::optional<Frame>>;

class Sequence {
 public:
  /// With `reads_pairs`, a file that says that it has both views gives both.
  Sequence(const std::string& path, bool reads_pairs, const YuvInput& yuv);
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;

  const std::string& path() const { return path_; }
  bool is_single_image() const { return !is_folder_ && (!video_ || is_one_raw_frame_); }
  bool is_folder() const { return is_folder_; }
  const std::vector<std::filesystem::path>& files() const { return files_; }
  /// Before the first frame is read: these of a folder's images, in this order.
  void choose(std::vector<std::filesystem::path> files) { files_ = std::move(files); }
  /// A video's may be unknown, or wrong.
  std::optional<std::int64_t> count() const;

  /// Only reading finds a video's end.
  bool ends_before(std::int64_t index) const {
    return (!video_ || is_one_raw_frame_) && index >= std::ssize(files_);
  }
  std::string name_of(std::int64_t index) const;
  const std::filesystem::path& file_of(std::int64_t index) const {
    return files_[video_ ? 0 : index];
  }

  /// Starts reading on another thread. No index may be below the last one.
  FutureFrame read(std::int64_t index);
  /// A folder's frames, or as many of a video's as reading has come to.
  std::int64_t known_length() const;
  /// Empty, unless a video has ended well before the frames that it claims.
  std::string warning() const;

 private:
  std::optional<Frame> read_file(std::int64_t index) const;
  std::optional<Frame> read_video(std::int64_t index);

  std::string path_;
  bool reads_pairs_;
  bool is_folder_;
  bool is_one_raw_frame_ = false;
  std::vector<std::filesystem::path> files_;
  std::unique_ptr<VideoReader> video_;
  std::int64_t claimed_frames_ = 0;
  std::int64_t video_frames_ = 0;
  bool has_video_ended_ = false;
  std::int64_t last_index_ = -1;
  FutureFrame last_;  ///< Last, as it waits for the jobs that use the other members.
};

}  // namespace costvol::cli
