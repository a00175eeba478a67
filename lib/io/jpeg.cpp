#include <cstdio>
// libjpeg's headers need the one above, and this order.
#include <jpeglib.h>

#include <jerror.h>

#include "io/codecs.h"
#include "io/file.h"
#include "io/long_jump.h"

namespace costvol::io {
namespace {

void on_error(j_common_ptr codec) {
  char cause[JMSG_LENGTH_MAX];
  codec->err->format_message(codec, cause);
  static_cast<LongJumpGuard*>(codec->client_data)->jump(cause);
}

// libjpeg only warns about missing or corrupt data, and makes up grey pixels for it.
void on_message(j_common_ptr codec, int level) {
  const int code = codec->err->msg_code;
  const bool is_harmless =
      code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM;
  if (level < 0 && !is_harmless) on_error(codec);
}

struct Reader {
  LongJumpGuard guard{"damaged or unsupported JPEG"};
  jpeg_error_mgr errors{};
  jpeg_decompress_struct codec{};

  ~Reader() { jpeg_destroy_decompress(&codec); }
};

}  // namespace

Array decode_jpeg(std::string_view bytes) {
  Reader reader;
  jpeg_decompress_struct& codec = reader.codec;
  codec.err = jpeg_std_error(&reader.errors);
  codec.client_data = &reader.guard;
  reader.errors.error_exit = on_error;
  reader.errors.emit_message = on_message;
  reader.guard.run([&] {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&codec, TRUE);
  });
  check_claimed_size(codec.image_width, codec.image_height);

  const bool is_grey = codec.num_components == 1;
  codec.out_color_space = is_grey ? JCS_GRAYSCALE : JCS_RGB;
  Array image(DType::uint8, {codec.image_height, codec.image_width, is_grey ? 1 : 3});
  reader.guard.run([&] {
    jpeg_start_decompress(&codec);
    while (codec.output_scanline < codec.output_height) {
      JSAMPROW row = &image.at<std::uint8_t>(codec.output_scanline, 0, 0);
      jpeg_read_scanlines(&codec, &row, 1);
    }
    jpeg_finish_decompress(&codec);
  });
  return image;
}

}  // namespace costvol::io
