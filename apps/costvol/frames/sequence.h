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
};

class Sequence {
 public:
  explicit Sequence(const std::string& path);

  const std::string& path() const { return path_; }
  bool is_single_image() const { return !video_ && !is_folder_; }
  /// A folder's images, in the order of the numbers in their names. A video has none.
  const std::vector<std::filesystem::path>& files() const { return files_; }
  /// A video's may be unknown, or wrong.
  std::optional<std::int64_t> count() const;

  /// Nothing at the end.
  std::optional<Frame> next();
  /// Empty, unless a video has ended well before the frames that it claims.
  std::string warning() const;

 private:
  std::string path_;
  bool is_folder_;
  std::vector<std::filesystem::path> files_;
  std::unique_ptr<VideoReader> video_;
  std::int64_t position_ = 0;
};

bool has_image_extension(const std::filesystem::path& path);

}  // namespace costvol::cli
