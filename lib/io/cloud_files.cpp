// PCD and PLY: a header in text, and then the points, little-endian and without padding.
#include <array>
#include <cstring>

#include "core/depth_formats.h"
#include "core/view_checks.h"
#include "costvol/field.h"
#include "costvol/io.h"
#include "io/file.h"

namespace costvol {
namespace {

constexpr std::int64_t kWordBytes = sizeof(float);
using Word = std::array<char, kWordBytes>;

// As bytes, since a colour's bits may be those of a NaN, which a float need not keep.
Word word_at(const ConstView& cloud, std::int64_t x, std::int64_t y, int index) {
  Word word;
  std::memcpy(word.data(), &cloud.at<float>(y, x, index), word.size());
  return word;
}

void append_words(std::string& bytes, const ConstView& cloud, std::int64_t x, std::int64_t y,
                  std::initializer_list<int> indices) {
  for (const int index : indices) bytes.append(word_at(cloud, x, y, index).data(), sizeof(Word));
}

std::string encode_pcd(const ConstView& cloud, bool has_colour) {
  const Dims& shape = cloud.shape();
  std::string bytes =
      concat("VERSION 0.7\n",
             has_colour ? "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
                        : "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n",
             "WIDTH ", shape[1], "\nHEIGHT ", shape[0], "\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS ",
             shape[0] * shape[1], "\nDATA binary\n");
  io::reserve_more(bytes, shape[0] * shape[1] * (has_colour ? 4 : 3) * kWordBytes);
  for_pixels(cloud, [&](std::int64_t x, std::int64_t y) {
    append_words(bytes, cloud, x, y, {0, 1, 2});
    if (has_colour) append_words(bytes, cloud, x, y, {kColourWord});
  });
  return bytes;
}

std::string encode_ply(const ConstView& cloud, bool has_colour) {
  const auto exists = [&](std::int64_t x, std::int64_t y) {
    return std::isfinite(cloud.at<float>(y, x, 2));
  };
  std::int64_t points = 0;
  for_pixels(cloud, [&](std::int64_t x, std::int64_t y) { points += exists(x, y) ? 1 : 0; });
  std::string bytes =
      concat("ply\nformat binary_little_endian 1.0\nelement vertex ", points,
             "\nproperty float x\nproperty float y\nproperty float z\n",
             has_colour ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "",
             "end_header\n");
  io::reserve_more(bytes, points * (3 * kWordBytes + (has_colour ? 3 : 0)));
  for_pixels(cloud, [&](std::int64_t x, std::int64_t y) {
    if (!exists(x, y)) return;
    append_words(bytes, cloud, x, y, {0, 1, 2});
    if (!has_colour) return;
    const auto [blue, green, red, alpha] = word_at(cloud, x, y, kColourWord);
    bytes += {red, green, blue};
  });
  return bytes;
}

}  // namespace

void write_cloud(const std::filesystem::path& path, const ConstView& cloud, FileBatch* batch) {
  if (cloud.rank() == 2) {
    const ConstView row(cloud.data(), cloud.dtype(), {1, cloud.shape()[0], cloud.shape()[1]},
                        {0, cloud.strides()[0], cloud.strides()[1]}, cloud.device());
    return write_cloud(path, row, batch);
  }
  require_cloud("write_cloud: cloud", cloud);
  require_host("write_cloud: cloud", cloud);
  check_cloud_extension(path);
  const auto encode = extension_of(path) == ".pcd" ? encode_pcd : encode_ply;
  io::write_file(path, encode(cloud, cloud.shape()[2] > kColourWord), batch);
}

void check_cloud_extension(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension != ".ply" && extension != ".pcd") {
    fail<FileError>(path.string(), ": cannot write: the extension must be .ply or .pcd");
  }
}

}  // namespace costvol
