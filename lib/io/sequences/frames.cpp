#include <algorithm>
#include <cstring>
#include <set>

#include "costvol/sequence.h"
#include "io/file.h"

namespace costvol {
namespace {

namespace fs = std::filesystem;

bool has_extension_among(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, extension_of(path)) > 0;
}

}  // namespace

bool names_image(const fs::path& path) {
  return has_extension_among(
      path, {".bmp", ".exr", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"});
}

bool names_video(const fs::path& path) {
  return has_extension_among(
      path, {".avi", ".flv", ".h264", ".h265", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4",
             ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv", ".y4m"});
}

std::vector<fs::path> list_frames(const fs::path& folder) {
  std::vector<fs::path> files = io::sorted_entries(folder);
  std::erase_if(files, [](const fs::path& file) {
    return file.filename().string().starts_with('.') || !names_image(file);
  });
  if (files.empty()) fail<FileError>(folder.string(), ": the folder has no images");
  std::set<fs::path> names;
  for (const fs::path& file : files) {
    if (!names.insert(file.stem()).second)
      fail<FileError>(folder.string(), ": two images are called ", file.stem().string());
  }
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return files;
}

}  // namespace costvol
