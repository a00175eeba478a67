#include <algorithm>
#include <climits>
#include <opencv2/imgcodecs.hpp>
#include <vector>

#include "core/memory.h"
#include "core/view_checks.h"
#include "costvol/opencv.h"
#include "io/codecs.h"
#include "io/file.h"
#include "io/image_formats.h"
#include "opencv/mat.h"
#include "opencv/tiff.h"

namespace costvol::opencv {
namespace {

cv::Mat decode_piped(io::Source& source) {
  const std::string bytes = source.read_rest();
  if (bytes.size() > INT_MAX) fail<FileError>("OpenCV decodes no more than 2 GiB from a pipe");
  return cv::imdecode(cv::_InputArray(bytes.data(), static_cast<int>(bytes.size())),
                      cv::IMREAD_UNCHANGED);
}

[[noreturn]] void fail_for_format(const io::ImageFormat& format) {
  fail<FileError>("its format is ", format.name,
                  ", which this costvol cannot read; convert it to PNG");
}

// OpenCV gives no cause.
[[noreturn]] void fail_for_no_image(const std::filesystem::path& path, const io::Source& source) {
  const std::optional<io::ImageFormat> format = io::image_format_of(source.start());
  if (!format) fail<FileError>("it is not an image of any format that costvol knows");
  if (!source.bytes_left()) fail<FileError>("OpenCV cannot decode this ", format->name, " image");
  if (!cv::haveImageReader(path.string())) fail_for_format(*format);
  fail<FileError>("damaged or unsupported ", format->name);
}

Array decode_with_opencv(const std::filesystem::path& path, io::Source& source) {
  cv::Mat image;
  try {
    // Given the path, OpenCV checks the size that the header claims before it reads on.
    image = source.bytes_left() ? cv::imread(path.string(), cv::IMREAD_UNCHANGED)
                                : decode_piped(source);
  } catch (const cv::Exception& error) {
    if (error.code == cv::Error::StsNoMem) throw;
    if (error.func == "validateInputImageSize")
      fail<FileError>("it claims a size beyond the limits; ", io::size_limits());
    fail<FileError>("cannot decode the image: ", error.err);
  }
  if (image.empty()) fail_for_no_image(path, source);
  io::check_claimed_size(image.cols, image.rows);
  return to_array(swap_red_and_blue(image));
}

}  // namespace

Array read_image(const std::filesystem::path& path) {
  return io::decode_file(path, [&](io::Source& source) {
    // OpenCV would take a truncated JPEG for a whole one, and let libpng print.
    if (const std::optional<Array> image = io::decode_own_image(source)) return *image;
    const std::optional<io::ImageFormat> format = io::image_format_of(source.start());
    if (format && format->is_refused) fail_for_format(*format);
    if (format && format->name == "TIFF") return decode_tiff(source);
    return with_our_errors([&] { return decode_with_opencv(path, source); });
  });
}

void write_picture(const std::filesystem::path& path, const ConstView& picture, FileBatch* batch) {
  require_host("write_picture: picture", picture);
  const Dims& shape = picture.shape();
  if (picture.dtype() != DType::uint8 || shape.rank() != 3 || shape[2] != 3 ||
      element_count(shape) == 0) {
    fail("write_picture: picture is ", to_string(picture.dtype()), " ", to_string(shape),
         "; it must be uint8 (height, width, 3) and not empty");
  }
  check_picture_extension(path);
  std::vector<std::uint8_t> bytes;
  try {
    with_our_errors(
        [&] { cv::imencode(extension_of(path), swap_red_and_blue(to_mat(picture)), bytes); });
  } catch (const std::bad_alloc&) {
    fail_out_of_memory(Device::cpu(), element_count(shape));
  } catch (const cv::Exception& error) {
    fail<FileError>(path.string(), ": cannot encode the picture: ", error.err);
  }
  io::write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, batch);
}

void check_picture_extension(const std::filesystem::path& path) {
  constexpr std::string_view kExtensions[] = {".png", ".jpg",  ".jpeg", ".bmp",
                                              ".tif", ".tiff", ".ppm",  ".webp"};
  const std::string extension = extension_of(path);
  if (std::ranges::count(kExtensions, extension) == 0 || !cv::haveImageWriter(extension)) {
    fail<FileError>(
        path.string(),
        ": cannot write: a picture's extension must be .png, .jpg, .bmp, .tif, .ppm or .webp");
  }
}

}  // namespace costvol::opencv
