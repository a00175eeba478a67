#include "core/view_checks.h"
#include "costvol/io.h"
#include "io/codecs.h"
#include "io/file.h"

namespace costvol {

Array read_image(const std::filesystem::path& path) {
  return io::decode_file(path, [](std::string_view bytes) {
    if (io::is_png(bytes)) return io::decode_png(bytes);
    if (io::is_jpeg(bytes)) return io::decode_jpeg(bytes);
    fail<FileError>("it is not a PNG or JPEG image");
  });
}

void write_png(const std::filesystem::path& path, const ConstView& image, FileBatch* batch) {
  require_host("write_png: image", image);
  const Dims& shape = image.shape();
  const bool has_image_shape = shape.rank() == 2 || (shape.rank() == 3 && shape[2] <= 4);
  const bool has_png_type = image.dtype() == DType::uint8 || image.dtype() == DType::uint16;
  if (!has_image_shape || !has_png_type || element_count(shape) == 0) {
    fail("write_png: image is ", to_string(image.dtype()), " ", to_string(shape),
         "; it must be uint8 or uint16, not empty, with 1 to 4 channels");
  }
  io::write_file(path, io::encode_png(image), batch);
}

}  // namespace costvol
