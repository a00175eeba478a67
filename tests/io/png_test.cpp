// Our own PNG code against libpng.
#include <random>

#include "io/codecs.h"
#include "tests/io/file_formats.h"
#include "tests/io/fuzz/targets.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

using namespace std::string_literals;

bool is_plain(const std::string& bytes) {
  io::Source source = io::Source::in_memory(bytes);
  return io::decode_plain_png(source).has_value();
}

// Any bytes are valid differences. Few distinct ones make Paeth's predictor meet its ties.
std::string rows_with_each_filter(int row_bytes, int height, int levels) {
  std::mt19937 random(row_bytes);
  std::string rows;
  for (int y = 0; y < height; ++y) {
    rows += static_cast<char>((y + row_bytes) % 5);
    for (int x = 0; x < row_bytes; ++x) rows += static_cast<char>(random() % levels - 1);
  }
  return rows;
}

TEST(Png, EachFilterGivesLibpngsPixels) {
  for (const auto& [type, channels] : {std::pair{'\0', 1}, {'\4', 2}, {'\2', 3}, {'\6', 4}}) {
    for (const char bits : {'\x08', '\x10'}) {
      for (const int width : {1, 2, 3, 9, 40}) {
        for (const int levels : {3, 256}) {
          const std::string file =
              png_file(width, 21, {bits, type, 0, 0, 0},
                       rows_with_each_filter(width * channels * bits / 8, 21, levels));
          EXPECT_TRUE(is_plain(file));
          EXPECT_TRUE(is_same_png_to_both_readers(file));
        }
      }
    }
  }
}

TEST(Png, WhatIsUnusualOrDamagedIsLeftToLibpng) {
  const std::string format = "\x08\0\0\0\0"s;
  const std::string rows = "\0ab\1cd"s;
  const std::string sound = png_file(2, 2, format, rows, png_chunk("tEXt", "a\0b"s));
  ASSERT_TRUE(is_plain(sound));
  for (std::size_t i = 0; i < sound.size(); ++i) {
    std::string flipped = sound;
    flipped[i] ^= 1;
    EXPECT_FALSE(is_plain(flipped)) << i;
    EXPECT_FALSE(is_plain(sound.substr(0, i))) << i;
  }

  const std::string bare = png_file(2, 2, format, rows);
  const std::string head = bare.substr(0, 33);
  const std::string packed = bare.substr(41, bare.size() - 57);
  const std::string end = png_chunk("IEND", "");
  const std::string first = png_chunk("IDAT", packed.substr(0, 5));
  const std::string second = png_chunk("IDAT", packed.substr(5));
  EXPECT_TRUE(is_plain(head + first + second + png_chunk("tIME", "1234567") + end));
  std::string bad_sum = packed;
  bad_sum.back() ^= 1;
  const std::string damaged[] = {png_file(2, 2, format, "\0ab\5cd"s),
                                 png_file(2, 3, format, rows),
                                 png_file(2, 2, format, rows, png_chunk("NEWS", "")),
                                 head + first + end,
                                 head + end,
                                 head + png_chunk("IDAT", bad_sum) + end,
                                 head + first + png_chunk("tEXt", "a") + second + end};
  for (const std::string& refused : damaged) {
    EXPECT_THAT(error_from<FileError>([&] {
                  io::Source source = io::Source::in_memory(refused);
                  io::decode_png(source);
                }),
                testing::HasSubstr("damaged PNG"));
  }
  // Surplus data spoil no pixel.
  const std::string too_long[] = {png_file(2, 2, format, rows + "\0ef"s),
                                  head + png_chunk("IDAT", packed + "more") + end};
  for (const std::string& taken : too_long) {
    io::Source source = io::Source::in_memory(taken);
    EXPECT_THAT(elements_of<std::uint8_t>(io::decode_png(source)),
                testing::ElementsAre('a', 'b', 'c', 'c' + 'd'));
  }
}

TEST(Png, LibpngReadsALargeCropThatWeWrite) {
  const Array image(DType::uint16, {400, 500, 4});
  std::generate_n(&image.at<std::uint16_t>(0), element_count(image.shape()), std::mt19937());
  const ConstView crop = image.slice(2, 1, 4);
  const std::string file = to_png(crop);
  ASSERT_GT(file.size(), 1 << 20);  // So it has two chunks of data.
  io::Source source = io::Source::in_memory(file);
  EXPECT_TRUE(elements_of<std::uint16_t>(io::decode_any_png(source)) ==
              elements_of<std::uint16_t>(copy_to(Context::cpu(1), crop, Device::cpu())));
  EXPECT_TRUE(is_plain(file));
  EXPECT_TRUE(is_same_png_to_both_readers(file));
}

}  // namespace
}  // namespace costvol::test
