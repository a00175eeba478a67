// The images that one argument names: a file, a folder of frames, or a video.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "costvol/array.h"
#include "frames/video_module.h"

namespace costvol::cli {

struct Frame {
  std::string name;    ///< For its outputs.
  std::string origin;  ///< For messages.
  Array image = {};
  std::string error = {};  ///< Why there is no image.
  Array right_image = {};
};

class Sequence {
 public:
  /// With `reads_pairs`, a file that says that it has both views gives both.
  Sequence(const std::string& path, bool reads_pairs);

  const std::string& path() const { return path_; }
  bool is_single_image() const { return !video_ && !is_folder_; }
  bool is_folder() const { return is_folder_; }
  const std::vector<std::filesystem::path>& files() const { return files_; }
  /// Before the first frame is read: these of a folder's images, in this order.
  void choose(std::vector<std::filesystem::path> files) { files_ = std::move(files); }
  /// A video's may be unknown, or wrong.
  std::optional<std::int64_t> count() const;

  /// Nothing at the end.
  std::optional<Frame> next();
  /// Empty, unless a video has ended well before the frames that it claims.
  std::string warning() const;

 private:
  std::string path_;
  bool reads_pairs_;
  bool is_folder_;
  std::vector<std::filesystem::path> files_;
  std::unique_ptr<VideoReader> video_;
  std::int64_t position_ = 0;
};

}  // namespace costvol::cli
