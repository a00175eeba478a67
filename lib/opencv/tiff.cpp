#include "opencv/tiff.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "opencv/tiff_file.h"

namespace costvol::opencv {
namespace {

static_assert(std::endian::native == std::endian::little, "the low bytes of a word come first");

// How a grey or RGB image stores each sample.
class TiffSamples {
 public:
  explicit TiffSamples(const TiffFile& file)
      : bits_(file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
        format_(file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)),
        is_inverted_(file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) ==
                     PHOTOMETRIC_MINISWHITE) {
    if (format_ > SAMPLEFORMAT_VOID) fail<FileError>("unsupported TIFF: it has complex samples");
    const bool is_known = is_float() ? bits_ == 16 || bits_ == 32 || bits_ == 64
                                     : (bits_ >= 1 && bits_ <= 16) || bits_ == 32;
    if (!is_known) {
      fail<FileError>("unsupported TIFF: it has ", bits_, "-bit ",
                      is_float() ? "floats" : "integers");
    }
    if (is_inverted_ && (is_float() || format_ == SAMPLEFORMAT_INT || bits_ > 16)) {
      fail<FileError>(
          "unsupported TIFF: 0 is white in it, and its samples have no level for black");
    }
  }

  DType dtype() const {
    if (!is_float()) return bits_ <= 8 ? DType::uint8 : DType::uint16;
    return bits_ == 16 ? DType::float16 : bits_ == 32 ? DType::float32 : DType::float64;
  }

  // `to` is (1, width, channels). Only the first plane starts with the grey, and not alpha.
  void unpack_row(const std::uint8_t* row, const View& to, bool is_first_plane) const {
    const std::int64_t channels = to.shape()[2];
    const std::int64_t size = size_of(to.dtype());
    const bool is_plain =
        is_float() || (bits_ == 8 * size && format_ != SAMPLEFORMAT_INT && !is_inverted_);
    auto* const first = static_cast<std::uint8_t*>(to.data());
    if (is_plain && to.strides()[1] == channels) {
      std::memcpy(first, row, to.shape()[1] * channels * size);
      return;
    }
    for (std::int64_t x = 0; x < to.shape()[1]; ++x) {
      for (std::int64_t c = 0; c < channels; ++c) {
        const std::int64_t index = x * channels + c;
        std::uint8_t* const sample = first + (x * to.strides()[1] + c) * size;
        if (is_plain) {
          std::memcpy(sample, row + index * size, size);
        } else {
          const std::uint16_t level = level_of(integer_at(row, index), is_first_plane && c == 0);
          std::memcpy(sample, &level, size);
        }
      }
    }
  }

 private:
  bool is_float() const { return format_ == SAMPLEFORMAT_IEEEFP; }

  // libtiff puts whole words in the host's order. Other widths are packed, highest bit first.
  std::int64_t integer_at(const std::uint8_t* row, std::int64_t index) const {
    std::int64_t value = 0;
    if (bits_ % 8 == 0) {
      std::memcpy(&value, row + index * (bits_ / 8), bits_ / 8);
    } else {
      for (std::int64_t bit = index * bits_; bit < (index + 1) * bits_; ++bit) {
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
      }
    }
    const bool is_negative = format_ == SAMPLEFORMAT_INT && value >> (bits_ - 1) != 0;
    return is_negative ? value - (std::int64_t{1} << bits_) : value;
  }

  std::uint16_t level_of(std::int64_t value, bool is_grey) const {
    if (value < 0 || value > 65535) {
      fail<FileError>("unsupported TIFF: a sample is ", value,
                      ", and integers outside 0 to 65535 do not tell what is black and white");
    }
    const std::int64_t highest = (std::int64_t{1} << bits_) - 1;
    if (is_inverted_ && is_grey) value = highest - value;
    return static_cast<std::uint16_t>(bits_ < 8 ? value * 255 / highest : value);
  }

  int bits_;
  int format_;
  bool is_inverted_;
};

// A strip is a tile as wide as the image. Each has all channels, or one if the file is planar.
Array read_tiff_samples(const TiffFile& file, std::uint32_t width, std::uint32_t height) {
  TIFF* const tiff = file.get();
  const TiffSamples samples(file);
  const int channels = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  if (channels > 4)
    fail<FileError>("unsupported TIFF: it has ", channels, " channels; 4 is the most");
  const bool is_planar = file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int together = is_planar ? 1 : channels;
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const std::uint32_t columns = is_tiled ? file.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const std::uint32_t rows = is_tiled ? file.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                      : std::min(file.field(TIFFTAG_ROWSPERSTRIP, height), height);
  io::check_claimed_size(columns, rows);
  const tmsize_t row_bytes = is_tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
  file.check(row_bytes > 0);

  Array image(samples.dtype(), {height, width, channels});
  const Array block(DType::uint8, {rows, row_bytes});
  const auto read_block = [&](std::uint32_t left, std::uint32_t top, std::uint16_t plane) {
    const tmsize_t room = rows * row_bytes;
    const tmsize_t bytes =
        is_tiled
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block.data(),
                                  room)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block.data(), room);
    const std::int64_t used_rows = std::min(rows, height - top);
    file.check(bytes >= used_rows * row_bytes);
    const View part =
        image.slice(1, left, std::min(left + columns, width)).slice(2, plane, plane + together);
    for (std::int64_t y = 0; y < used_rows; ++y) {
      samples.unpack_row(&block.at<std::uint8_t>(y), part.slice(0, top + y, top + y + 1),
                         plane == 0);
    }
  };
  for (int plane = 0; plane < channels; plane += together) {
    for (std::uint32_t top = 0; top < height; top += rows) {
      for (std::uint32_t left = 0; left < width; left += columns) {
        read_block(left, top, static_cast<std::uint16_t>(plane));
      }
    }
  }
  return image;
}

// Palettes, YCbCr, CMYK and Lab, which libtiff turns into 8-bit RGB.
Array read_tiff_colours(const TiffFile& file, std::uint32_t width, std::uint32_t height) {
  std::array<char, 1024> cause{};
  if (TIFFRGBAImageOK(file.get(), cause.data()) == 0)
    fail<FileError>("unsupported TIFF: ", cause.data());
  const Array rgba(DType::uint8, {height, width, 4});
  // Asking for the file's own orientation leaves the rows as they are.
  const int orientation = file.field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  file.check(TIFFReadRGBAImageOriented(file.get(), width, height,
                                       static_cast<std::uint32_t*>(rgba.data()), orientation,
                                       /*stop on error*/ 1) != 0);
  return copy_to(Context::cpu(1), rgba.slice(2, 0, 3), Device::cpu());
}

}  // namespace

Array decode_tiff(io::Source& source) {
  const TiffFile file(source);
  const auto width = file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const auto height = file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  io::check_claimed_size(width, height);

  constexpr int kLinearRaw = 34892;
  const int colours = file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (colours == PHOTOMETRIC_CFA || colours == kLinearRaw) {
    fail<FileError>("unsupported TIFF: it has a camera's raw data; convert it to PNG");
  }
  if ((file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) {
    fail<FileError>("unsupported TIFF: it starts with a preview, as a camera's raw file does");
  }
  const auto compression = file.field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (TIFFIsCODECConfigured(compression) == 0) {
    fail<FileError>("unsupported TIFF: libtiff lacks its compression, number ", compression);
  }
  const bool has_plain_samples = colours == PHOTOMETRIC_MINISBLACK ||
                                 colours == PHOTOMETRIC_MINISWHITE || colours == PHOTOMETRIC_RGB;
  return (has_plain_samples ? read_tiff_samples : read_tiff_colours)(file, width, height);
}

}  // namespace costvol::opencv
