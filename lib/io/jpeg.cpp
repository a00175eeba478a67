#include <cstdio>
// libjpeg's headers need the one above, and this order.
#include <jpeglib.h>

#include <jerror.h>

#include <array>
#include <cstdlib>

#include "core/memory.h"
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
  // Some phones write zeros for the scan's parameters, which a baseline image has no use for.
  const bool is_harmless = code == JWRN_NOT_SEQUENTIAL || code == JWRN_EXTRANEOUS_DATA ||
                           code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM;
  if (level < 0 && !is_harmless) on_error(codec);
}

// A compressor or a decompressor, whose errors become exceptions.
template <class Codec>
struct Guarded {
  explicit Guarded(const char* failure) : guard(failure) {
    codec.err = jpeg_std_error(&errors);
    codec.client_data = &guard;
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  ~Guarded() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&codec)); }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  LongJumpGuard guard;
  jpeg_error_mgr errors{};
  Codec codec{};
};

// Feeds a decompressor from a Source.
struct Feeder : jpeg_source_mgr {
  explicit Feeder(Source& from) : jpeg_source_mgr{}, source(from) {
    init_source = term_source = [](j_decompress_ptr /*codec*/) {};
    fill_input_buffer = refill;
    skip_input_data = skip;
    resync_to_restart = jpeg_resync_to_restart;
  }

  static boolean refill(j_decompress_ptr codec) {
    auto& self = *static_cast<Feeder*>(codec->src);
    self.next_input_byte = self.block.data();
    self.bytes_in_buffer = self.source.read(self.block.data(), self.block.size());
    if (self.bytes_in_buffer == 0) ERREXIT(codec, JWRN_JPEG_EOF);
    return TRUE;
  }

  static void skip(j_decompress_ptr codec, long count) {
    jpeg_source_mgr& self = *codec->src;
    auto left = static_cast<std::size_t>(std::max(count, 0L));
    for (; left > self.bytes_in_buffer; refill(codec)) left -= self.bytes_in_buffer;
    self.next_input_byte += left;
    self.bytes_in_buffer -= left;
  }

  Source& source;
  std::array<JOCTET, 1 << 14> block{};
};

// libjpeg allocates this, and the caller frees it.
struct Encoded {
  unsigned char* bytes = nullptr;
  unsigned long length = 0;

  ~Encoded() { std::free(bytes); }
};

// For valid kinds that libjpeg, or we, cannot turn into 8-bit RGB. It serves after a failure too.
void refuse_unsupported_kind(const jpeg_decompress_struct& codec) {
  const auto refuse = [](const auto&... kind) {
    fail<FileError>("its format is ", kind..., ", which costvol cannot read; convert it to PNG");
  };
  constexpr int kJpegLsFrame = 0xF7;
  const int code = codec.err->msg_code;
  if (code == JERR_SOF_UNSUPPORTED) refuse("lossless or hierarchical JPEG");
  if (code == JERR_UNKNOWN_MARKER && codec.err->msg_parm.i[0] == kJpegLsFrame) refuse("JPEG-LS");
  if (codec.data_precision == 12 || codec.data_precision == 16)
    refuse(codec.data_precision, "-bit JPEG");
  if (codec.num_components == 4) refuse("CMYK JPEG");
}

}  // namespace

std::string encode_jpeg(const ConstView& image, int quality) {
  Encoded encoded;
  Guarded<jpeg_compress_struct> writer("cannot encode a JPEG");
  jpeg_compress_struct& codec = writer.codec;
  writer.guard.run([&] {
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &encoded.bytes, &encoded.length);
    codec.image_height = static_cast<JDIMENSION>(image.shape()[0]);
    codec.image_width = static_cast<JDIMENSION>(image.shape()[1]);
    codec.input_components = 3;
    codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, quality, TRUE);
    jpeg_start_compress(&codec, TRUE);
    while (codec.next_scanline < codec.image_height) {
      auto* row = const_cast<JSAMPROW>(&image.at<std::uint8_t>(codec.next_scanline));
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
  });
  return {reinterpret_cast<const char*>(encoded.bytes), encoded.length};
}

Array decode_jpeg(Source& source) {
  Feeder feeder(source);
  Guarded<jpeg_decompress_struct> reader("damaged or unsupported JPEG");
  jpeg_decompress_struct& codec = reader.codec;
  try {
    reader.guard.run([&] {
      jpeg_create_decompress(&codec);
      codec.src = &feeder;
      jpeg_read_header(&codec, TRUE);
    });
  } catch (const FileError&) {
    refuse_unsupported_kind(codec);
    throw;
  }
  refuse_unsupported_kind(codec);
  check_claimed_size(codec.image_width, codec.image_height);

  const bool is_grey = codec.num_components == 1;
  codec.out_color_space = is_grey ? JCS_GRAYSCALE : JCS_RGB;
  Array image(DType::uint8, {codec.image_height, codec.image_width, is_grey ? 1 : 3});
  try {
    reader.guard.run([&] { jpeg_start_decompress(&codec); });
  } catch (const FileError&) {
    if (reader.errors.msg_code != JERR_OUT_OF_MEMORY) throw;
    // A progressive image keeps a coefficient for each sample.
    fail_out_of_memory(Device::cpu(), element_count(image.shape()) * std::int64_t{sizeof(JCOEF)});
  }
  reader.guard.run([&] {
    while (codec.output_scanline < codec.output_height) {
      JSAMPROW row = &image.at<std::uint8_t>(codec.output_scanline, 0, 0);
      jpeg_read_scanlines(&codec, &row, 1);
    }
    jpeg_finish_decompress(&codec);
  });
  return image;
}

}  // namespace costvol::io
