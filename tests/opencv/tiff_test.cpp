// TIFF in its many layouts, as libtiff writes them.
#include "costvol/message.h"
#include "costvol/opencv.h"
#include "tests/io/file_formats.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/files.h"

#if COSTVOL_WITH_TIFF
#include <tiffio.h>

#include <bit>
#include <functional>

#include "costvol/field.h"
#endif

namespace costvol::test {
namespace {

using testing::HasSubstr;

#if COSTVOL_WITH_TIFF

struct TiffKind {
  int bits = 8;
  int format = SAMPLEFORMAT_UINT;
  int channels = 1;
  int colours = PHOTOMETRIC_MINISBLACK;
  bool is_planar = false;
  bool is_tiled = false;
  bool is_big_endian = false;
  std::vector<std::pair<int, int>> more_tags = {};
};

class Tiff : public FolderTest {
 protected:
  // No multiple of a block, or of a byte.
  static constexpr int kColumns = 21;
  static constexpr int kRows = 19;
  static constexpr int kBlock = 16;
  using Bits = std::function<std::uint64_t(int x, int y, int c)>;

  static std::string packed_row(const std::vector<std::uint64_t>& samples, int bits) {
    std::string bytes;
    std::size_t used = 0;
    for (const std::uint64_t sample : samples) {
      if (bits % 8 == 0) bytes += little_endian(sample, bits / 8);
      for (int bit = bits - 1; bit >= 0 && bits % 8 != 0; --bit, ++used) {
        if (used % 8 == 0) bytes += '\0';
        bytes.back() = static_cast<char>(bytes.back() | (sample >> bit & 1) << (7 - used % 8));
      }
    }
    return bytes;
  }

  static void write_blocks(TIFF* tiff, const TiffKind& kind, const Bits& bits_at) {
    const int together = kind.is_planar ? 1 : kind.channels;
    const int columns = kind.is_tiled ? kBlock : kColumns;
    std::uint32_t index = 0;
    for (int plane = 0; plane < kind.channels; plane += together) {
      for (int top = 0; top < kRows; top += kBlock) {
        for (int left = 0; left < kColumns; left += columns) {
          std::string block;
          for (int y = top; y < top + kBlock && (kind.is_tiled || y < kRows); ++y) {
            std::vector<std::uint64_t> row(std::size_t{1} * columns * together);
            for (int i = 0; i < std::ssize(row); ++i)
              row[i] = bits_at(left + i / together, y, plane + i % together);
            block += packed_row(row, kind.bits);
          }
          const auto write_block = kind.is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
          ASSERT_GT(write_block(tiff, index++, block.data(), std::ssize(block)), 0);
        }
      }
    }
  }

  Array written_and_read(const TiffKind& kind, const Bits& bits_at) const {
    std::vector<std::pair<int, int>> tags = {
        {TIFFTAG_IMAGEWIDTH, kColumns},
        {TIFFTAG_IMAGELENGTH, kRows},
        {TIFFTAG_BITSPERSAMPLE, kind.bits},
        {TIFFTAG_SAMPLEFORMAT, kind.format},
        {TIFFTAG_SAMPLESPERPIXEL, kind.channels},
        {TIFFTAG_PHOTOMETRIC, kind.colours},
        {TIFFTAG_COMPRESSION, COMPRESSION_LZW},
        {TIFFTAG_PLANARCONFIG, kind.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
        {kind.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, kBlock}};
    if (kind.is_tiled) tags.emplace_back(TIFFTAG_TILEWIDTH, kBlock);
    tags.insert(tags.end(), kind.more_tags.begin(), kind.more_tags.end());
    TIFF* const tiff = TIFFOpen((folder / "a.tif").c_str(), kind.is_big_endian ? "wb" : "wl");
    for (const auto& [tag, value] : tags) TIFFSetField(tiff, tag, value);
    write_blocks(tiff, kind, bits_at);
    TIFFClose(tiff);
    return opencv::read_image(folder / "a.tif");
  }

  static void expect_values(const Array& image, int channels,
                            const std::function<double(int, int, int)>& value_at) {
    ASSERT_EQ(image.shape(), Dims({kRows, kColumns, channels}));
    int wrong = 0;
    for_pixels(image, [&](int x, int y) {
      for (int c = 0; c < channels; ++c)
        wrong += image.number(y, x, c) == value_at(x, y, c) ? 0 : 1;
    });
    EXPECT_EQ(wrong, 0);
  }

  static int level(int x, int y, int c) { return 101 * x + 523 * y + 1009 * c; }
  static int byte_level(int x, int y, int c) { return level(x, y, c) % 256; }
};

TEST_F(Tiff, EveryLayoutGivesTheStoredSamples) {
  struct Type {
    int bits;
    int format;
    DType dtype;
  };
  constexpr int kFloat = SAMPLEFORMAT_IEEEFP;
  constexpr int kUnsigned = SAMPLEFORMAT_UINT;
  constexpr Type kTypes[] = {{8, kUnsigned, DType::uint8},          {10, kUnsigned, DType::uint16},
                             {12, kUnsigned, DType::uint16},        {14, kUnsigned, DType::uint16},
                             {16, kUnsigned, DType::uint16},        {32, kUnsigned, DType::uint16},
                             {16, SAMPLEFORMAT_INT, DType::uint16}, {16, kFloat, DType::float16},
                             {32, kFloat, DType::float32},          {64, kFloat, DType::float64}};
  for (const Type& type : kTypes) {
    const bool is_float = type.format == kFloat;
    const auto value_at = [&](int x, int y, int c) -> double {
      return is_float ? 1 + level(x, y, c) % 1024 / 1024.0
                      : level(x, y, c) % (1 << std::min(type.bits, 15));
    };
    const auto bits_at = [&](int x, int y, int c) -> std::uint64_t {
      const double value = value_at(x, y, c);
      if (!is_float) return static_cast<std::uint64_t>(value);
      if (type.bits == 16) return 0x3C00 + level(x, y, c) % 1024;
      return type.bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                             : std::bit_cast<std::uint64_t>(value);
    };
    for (int channels = 1; channels <= 4; ++channels) {
      for (int layout = 0; layout < 8; ++layout) {
        SCOPED_TRACE(concat(type.bits, " bits, format ", type.format, ", ", channels,
                            " channels, layout ", layout));
        const Array image =
            written_and_read({type.bits, type.format, channels,
                              channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB,
                              (layout & 1) != 0, (layout & 2) != 0, (layout & 4) != 0},
                             bits_at);
        EXPECT_EQ(image.dtype(), type.dtype);
        expect_values(image, channels, value_at);
      }
    }
  }
}

TEST_F(Tiff, MinIsWhiteTurnsTheGreyAndNotTheAlpha) {
  for (const bool is_planar : {false, true}) {
    const TiffKind kind{
        .bits = 16, .channels = 2, .colours = PHOTOMETRIC_MINISWHITE, .is_planar = is_planar};
    expect_values(written_and_read(kind, level), 2, [](int x, int y, int c) {
      return c == 0 ? 65535 - level(x, y, c) : level(x, y, c);
    });
  }
  expect_values(written_and_read({.bits = 1, .colours = PHOTOMETRIC_MINISWHITE}, level), 1,
                [](int x, int y, int c) { return level(x, y, c) % 2 == 0 ? 255 : 0; });
}

TEST_F(Tiff, OrientationIsIgnored) {
  for (int orientation = 1; orientation <= 8; ++orientation) {
    TiffKind kind{.more_tags = {{TIFFTAG_ORIENTATION, orientation}}};
    expect_values(written_and_read(kind, byte_level), 1, byte_level);
    kind.channels = 4;
    kind.colours = PHOTOMETRIC_SEPARATED;
    const auto ink = [](int x, int y, int c) { return c == 3 ? 0 : 255 - byte_level(x, y, c); };
    expect_values(written_and_read(kind, ink), 3, byte_level);
  }
}

TEST_F(Tiff, WhatHasNoMeaningAsAnImageIsNamed) {
  const std::pair<TiffKind, const char*> cases[] = {
      {{.bits = 16, .format = SAMPLEFORMAT_INT}, "a sample is -1"},
      {{.bits = 32}, "a sample is 4294967295"},
      {{.bits = 24, .format = SAMPLEFORMAT_IEEEFP}, "24-bit floats"},
      {{.channels = 5}, "5 channels"},
      {{.colours = PHOTOMETRIC_CFA}, "raw data"},
      {{.more_tags = {{TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE}}}, "preview"}};
  for (const auto& each : cases) {
    EXPECT_THAT(error_from<FileError>(
                    [&] { written_and_read(each.first, [](int, int, int) { return ~0ULL; }); }),
                testing::AllOf(HasSubstr("unsupported TIFF"), HasSubstr(each.second)));
  }
}

TEST_F(Tiff, ATruncatedFileIsAnError) {
  const std::string whole = tiff_file(2, 2, "\1\2\3\4");
  EXPECT_THAT(elements_of<std::uint8_t>(opencv::read_image(write("a", whole))),
              testing::ElementsAre(1, 2, 3, 4));
  for (std::size_t length = 4; length < whole.size(); ++length) {
    EXPECT_THAT(
        error_from<FileError>([&] { opencv::read_image(write("a", whole.substr(0, length))); }),
        HasSubstr("damaged TIFF"));
  }
}

#else

using Tiff = FolderTest;

TEST_F(Tiff, IsRefusedWithoutLibtiff) {
  EXPECT_THAT(error_from<FileError>([&] { opencv::read_image(write("a", tiff_file(1, 1, "x"))); }),
              HasSubstr("built without libtiff"));
}

#endif

}  // namespace
}  // namespace costvol::test
