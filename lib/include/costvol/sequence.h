// The frames in a folder, and which of two cameras' frames belong together. Failures throw
// FileError.
#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "costvol/array.h"

#pragma GCC visibility push(default)
namespace costvol {

/// Whether the extension is that of an image format, or of a video's.
bool names_image(const std::filesystem::path& path);
bool names_video(const std::filesystem::path& path);

/// A folder's images, in the order of the times or numbers in their names. There is at least one.
std::vector<std::filesystem::path> list_frames(const std::filesystem::path& folder);

struct FrameFiles {
  std::filesystem::path left;
  std::filesystem::path right;
};

struct FramePairing {
  std::vector<FrameFiles> pairs;  ///< In order. There is at least one.
  std::vector<std::filesystem::path> unpaired;
};

/// Pairs the frames of two folders up by their names: by the nearest time if those are time stamps,
/// within a third of a frame, and else by what is left without the cameras' own marks. Names with
/// nothing in common pair in order, unless their counts or gaps show that a frame is missing.
FramePairing pair_frames(const std::filesystem::path& left_folder,
                         const std::filesystem::path& right_folder);

struct ImagePair {
  Array left;
  Array right;
};

/// How one frame holds both views.
enum class PairLayout { side_by_side, top_bottom };
constexpr auto names_of(PairLayout /*any*/) { return std::array{"side_by_side", "top_bottom"}; }

/// Copies the halves of a host image. Throws InvalidArgument if it cannot be halved.
ImagePair split_pair(const ConstView& frame, PairLayout layout, bool is_right_first = false);

/// Whether the extension says that the file holds a pair: .mpo or .jps.
bool names_pair(const std::filesystem::path& path);
/// Reads a 3D camera's MPO, or a JPS.
ImagePair read_pair(const std::filesystem::path& path);

/// The clockwise turn, in degrees, that a JPEG's EXIF data asks for. `read_image` never makes it.
int exif_rotation(const std::filesystem::path& path);

}  // namespace costvol
#pragma GCC visibility pop
