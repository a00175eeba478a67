// Image, disparity, flow, depth and cloud files. Failures throw FileError, with the path and the
// cause.
//
// A file is written under a temporary name and then renamed, so a failure never leaves a partial
// file or harms an existing one. Views must be in host memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "costvol/array.h"
#include "costvol/obstacles.h"

#pragma GCC visibility push(default)
namespace costvol {

/// The most pixels that a file may claim, and the most bytes that it may have.
inline constexpr std::int64_t kMaxFilePixels = std::int64_t{1} << 30;
inline constexpr std::int64_t kMaxFileBytes = std::int64_t{32} << 30;

namespace io {
class PendingFile;
}

/// Makes several files appear together. A writer that is given a batch leaves its file under the
/// temporary name until `commit`; a batch that is destroyed first removes them all.
class FileBatch {
 public:
  FileBatch();
  ~FileBatch();

  void add(const std::filesystem::path& path, std::string_view bytes);
  void commit();

 private:
  std::vector<std::unique_ptr<io::PendingFile>> files_;
};

/// Reads PNG, JPEG, binary PGM, PPM and PAM, or PFM, recognised by content, as uint8, uint16 or
/// float32 (height, width, channels): grey, grey and alpha, RGB or RGBA. EXIF rotation is ignored,
/// as it would undo rectification.
Array read_image(const std::filesystem::path& path);
/// The same for a file's bytes, such as a compressed camera message has.
Array decode_image(std::string_view bytes);
/// Whether it is a regular file that starts as one of those formats does.
bool has_built_in_format(const std::filesystem::path& path);

/// Takes the integer images that `read_image` gives, or (height, width).
void write_png(const std::filesystem::path& path, const ConstView& image,
               FileBatch* batch = nullptr);

/// The bytes of a PNG file, of an image that `write_png` takes.
std::string to_png(const ConstView& image);
/// The bytes of a JPEG file, of uint8 RGB. `quality` is from 1 to 100.
std::string to_jpeg(const ConstView& image, int quality);

/// Reads an image as uint8 (height, width), with 1 where any colour is not 0. An image of only 0,
/// 128 and 255 is Middlebury's, whose 128 marks occlusions and gives 0.
Array read_mask(const std::filesystem::path& path);

/// Reads a KITTI PNG, PFM, FLO or NPY file, recognised by content. It gives float32 with NaN for no
/// value: (height, width) for a disparity map, and (height, width, 2) for a flow field.
Array read_field(const std::filesystem::path& path);
/// The same, but the other kind is an error.
Array read_disparity(const std::filesystem::path& path);
Array read_flow(const std::filesystem::path& path);

/// Writes KITTI `.png`, `.pfm` or `.npy`, by extension. A KITTI PNG holds 0 to just below 256. It
/// gets no value for those just below 0, whose count is returned; any other misfit is an error.
[[nodiscard]] std::int64_t write_disparity(const std::filesystem::path& path,
                                           const ConstView& disparity, FileBatch* batch = nullptr);

/// Writes `.flo`, KITTI `.png` or `.npy`, by extension. A flow of 512 px or more is an error in a
/// PNG. Returns how many pixels were too absurd for any format, and were written as no value.
[[nodiscard]] std::int64_t write_flow(const std::filesystem::path& path, const ConstView& flow,
                                      FileBatch* batch = nullptr);

/// Writes `.pfm`, `.npy`, or a 16-bit `.png` in which 65535 stands for 1.
void write_confidence(const std::filesystem::path& path, const ConstView& confidence,
                      FileBatch* batch = nullptr);

/// Takes float32 metres. Writes `.pfm` or `.npy` in metres, or a 16-bit `.png` in millimetres.
/// Returns how many values did not fit and were written as no value: a PNG holds 1 to 65535 mm.
[[nodiscard]] std::int64_t write_depth(const std::filesystem::path& path, const ConstView& depth,
                                       FileBatch* batch = nullptr);

/// Takes a cloud as in DepthOutputs, or one of (points, floats). Writes a binary `.pcd`, which
/// stays organised, or a binary
/// `.ply`, which has only the points that exist.
void write_cloud(const std::filesystem::path& path, const ConstView& cloud,
                 FileBatch* batch = nullptr);

/// Writes heights above the ground as `.pfm` or `.npy`, in metres, with NaN for no value.
void write_height(const std::filesystem::path& path, const ConstView& height,
                  FileBatch* batch = nullptr);

/// Writes a `.csv` with a row for each bearing: its degrees, and its range, -inf, inf or nan.
void write_scan(const std::filesystem::path& path, const ConstView& scan, const ScanLayout& layout,
                FileBatch* batch = nullptr);

/// With the dot, in lower case.
std::string extension_of(const std::filesystem::path& path);

/// Throws now if no file can be created at `path`. It leaves nothing behind.
void check_writable(const std::filesystem::path& path);
/// Throws now unless the extension is one that disparity and confidence can be written with.
void check_map_extension(const std::filesystem::path& path);
/// The same for flow, clouds, heights and scans.
void check_flow_extension(const std::filesystem::path& path);
void check_cloud_extension(const std::filesystem::path& path);
void check_height_extension(const std::filesystem::path& path);
void check_scan_extension(const std::filesystem::path& path);

}  // namespace costvol
#pragma GCC visibility pop
