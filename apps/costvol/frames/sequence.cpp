#include "frames/sequence.h"

#include <dlfcn.h>

#include "costvol/message.h"
#include "costvol/sequence.h"
#include "images.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<VideoReader> open_video(const std::string& path) {
  std::error_code error;
  const fs::path file = fs::canonical(path, error);
  if (error) fail<FileError>(path, ": cannot read: ", error.message());
  const fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  fs::path module = folder / "costvol-video.so";
  if (!fs::exists(module, error)) module = folder / COSTVOL_MODULE_DIR / module.filename();
  if (!fs::exists(module, error))
    fail<FileError>(path, ": video needs a build with OpenCV's videoio");
  void* const library = dlopen(module.c_str(), RTLD_LAZY);
  void* const symbol = library != nullptr ? dlsym(library, "costvol_open_video") : nullptr;
  if (symbol == nullptr) fail<FileError>(path, ": cannot load the video module: ", dlerror());
  std::unique_ptr<VideoReader> reader(
      reinterpret_cast<decltype(&costvol_open_video)>(symbol)(file.c_str()));
  if (!reader) fail<FileError>(path, ": it is not a video, or it is damaged");
  return reader;
}

}  // namespace

Sequence::Sequence(const std::string& path, bool reads_pairs)
    : path_(path), reads_pairs_(reads_pairs) {
  std::error_code unreadable;
  is_folder_ = fs::is_directory(path, unreadable);
  files_ = is_folder_ ? list_frames(path) : std::vector<fs::path>{path};
  if (!is_folder_ && names_video(path)) video_ = open_video(path);
}

std::optional<std::int64_t> Sequence::count() const {
  if (!video_) return std::ssize(files_);
  return video_->frame_count() > 0 ? std::optional(video_->frame_count()) : std::nullopt;
}

std::optional<Frame> Sequence::next() {
  if (video_) {
    const auto [pixels, height, width, row_bytes] = video_->next();
    if (pixels == nullptr) return std::nullopt;
    const ConstView rgb(pixels + 2, {height, width, 3}, {row_bytes, 3, -1});
    const std::string name = concat(std::setfill('0'), std::setw(6), position_++);
    return Frame{name, path_, copy_to(Context::cpu(1), rgb, Device::cpu())};
  }
  if (position_ == std::ssize(files_)) return std::nullopt;
  const fs::path& file = files_[position_++];
  Frame frame{file.stem().string(), file.string()};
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
  const std::int64_t claimed = count().value_or(0);
  if (!video_ || position_ + 1 + claimed / 100 >= claimed) return "";
  return concat(path_, " ended after ", position_, " of the ", claimed,
                " frames that it claims; it may be damaged");
}

}  // namespace costvol::cli
