#include <algorithm>
#include <climits>
#include <opencv2/imgcodecs.hpp>
#include <vector>

#include "core/view_checks.h"
#include "costvol/opencv.h"
#include "io/codecs.h"
#include "io/file.h"
#include "opencv/mat.h"

namespace costvol::opencv {
namespace {

Array decode_with_opencv(std::string_view bytes) {
  if (bytes.size() > INT_MAX) fail<FileError>("only PNG and JPEG images may be larger than 2 GiB");
  cv::Mat image;
  try {
    image = cv::imdecode(cv::_InputArray(bytes.data(), static_cast<int>(bytes.size())),
                         cv::IMREAD_UNCHANGED);
  } catch (const cv::Exception& error) {
    fail<FileError>("cannot decode the image: ", error.err);
  }
  if (image.empty()) fail<FileError>("it is not an image, or it is damaged");
  return to_array(swap_red_and_blue(image));
}

}  // namespace

Array read_image(const std::filesystem::path& path) {
  return io::decode_file(path, [](std::string_view bytes) {
    // OpenCV would take a truncated JPEG for a whole one, and let libpng print.
    if (io::is_png(bytes)) return io::decode_png(bytes);
    if (io::is_jpeg(bytes)) return io::decode_jpeg(bytes);
    return decode_with_opencv(bytes);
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
    cv::imencode(io::extension_of(path), swap_red_and_blue(to_mat(picture)), bytes);
  } catch (const cv::Exception& error) {
    fail<FileError>(path.string(), ": cannot encode the picture: ", error.err);
  }
  io::write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, batch);
}

void check_picture_extension(const std::filesystem::path& path) {
  constexpr std::string_view kExtensions[] = {".png", ".jpg",  ".jpeg", ".bmp",
                                              ".tif", ".tiff", ".ppm",  ".webp"};
  const std::string extension = io::extension_of(path);
  if (std::ranges::count(kExtensions, extension) == 0 || !cv::haveImageWriter(extension)) {
    fail<FileError>(
        path.string(),
        ": cannot write: a picture's extension must be .png, .jpg, .bmp, .tif, .ppm or .webp");
  }
}

}  // namespace costvol::opencv
