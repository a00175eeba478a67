// The frames in a folder, and which of two cameras' frames belong together. Failures throw
// FileError.
#pragma once

#include <filesystem>
#include <vector>

#include "costvol/array.h"

#pragma GCC visibility push(default)
namespace costvol {

/// Whether the extension is that of an image format.
bool names_image(const std::filesystem::path& path);
bool names_video(const std::filesystem::path& path);

/// A folder's images, in the order of the numbers in their names. There is at least one.
std::vector<std::filesystem::path> list_frames(const std::filesystem::path& folder);

struct FrameFiles {
  std::filesystem::path left;
  std::filesystem::path right;
};

/// Pairs the frames of two folders up, in order. The numbers that their names end in must all be
/// the same, or all differ.
std::vector<FrameFiles> pair_frames(const std::filesystem::path& left_folder,
                                    const std::filesystem::path& right_folder);

}  // namespace costvol
#pragma GCC visibility pop
