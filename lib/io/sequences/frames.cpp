#include <algorithm>

#include "costvol/sequence.h"
#include "io/file.h"
#include "io/sequences/frame_name.h"

namespace costvol {
namespace {

namespace fs = std::filesystem;

bool has_extension_among(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, extension_of(path)) > 0;
}

}  // namespace

bool names_image(const fs::path& path) {
  return has_extension_among(path,
                             {".bmp", ".dib", ".exr", ".hdr", ".jfif", ".jp2", ".jpe",  ".jpeg",
                              ".jpg", ".jps", ".mpo", ".npy", ".pam",  ".pbm", ".pfm",  ".pgm",
                              ".png", ".pnm", ".ppm", ".ras", ".sr",   ".tif", ".tiff", ".webp"});
}

bool names_video(const fs::path& path) {
  return has_extension_among(
      path, {".avi", ".flv", ".h264", ".h265", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4",
             ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv", ".y4m"});
}

bool names_pair(const fs::path& path) { return has_extension_among(path, {".jps", ".mpo"}); }

std::vector<fs::path> list_frames(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const sequences::FrameName& frame : sequences::frame_names_in(folder))
    files.push_back(frame.file);
  return files;
}

}  // namespace costvol
