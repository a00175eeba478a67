#include "targets.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "costvol/field.h"
#include "io/calibration/read_rig.h"
#include "io/codecs.h"
#include "io/jpeg_segments.h"
#include "io/pose_files.h"
#include "tests/io/file_formats.h"

namespace costvol::test {
namespace {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

template <class Read>
bool is_read(const Read& read) {
  try {
    read();
    return true;
  } catch (const FileError& error) {
    const std::string_view message = error.what();
    require(message.size() < 1000 &&
                std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }),
            "a refusal is one short line");
    return false;
  }
}

Array decode(std::string_view bytes) {
  io::Source source = io::Source::in_memory(bytes);
  return io::decode_field(source);
}

void check_rig(const StereoRig& rig) {
  require(rig.raw || rig.rectified, "a rig has cameras");
  if (rig.raw) rig.raw->validate();
  if (!rig.rectified) return;
  rig.rectified->validate();
  require(rig.rectified->left_rotation.allFinite() && rig.rectified->right_rotation.allFinite(),
          "rotations are finite");
}

// Chance never gets past a checksum.
std::string with_right_sums(std::string_view png, bool packs_rows) {
  std::string mended(png.substr(0, 8));
  for (std::size_t at = 8; at + 8 <= png.size();) {
    const std::size_t length = static_cast<unsigned char>(png[at + 3]);
    const std::string name(png.substr(at + 4, 4));
    const std::string data(png.substr(at + 8, length));
    mended += png_chunk(name, packs_rows && name == "IDAT" ? deflated(data) : data);
    at += length + 12;
  }
  return mended;
}

}  // namespace

bool is_same_png_to_both_readers(std::string_view bytes) {
  io::Source source = io::Source::in_memory(bytes);
  std::optional<Array> own;
  is_read([&] { own = io::decode_plain_png(source); });
  if (!own) return true;
  source.seek(0);
  Array theirs;
  return is_read([&] { theirs = io::decode_any_png(source); }) && theirs.dtype() == own->dtype() &&
         theirs.shape() == own->shape() &&
         std::memcmp(theirs.data(), own->data(),
                     element_count(own->shape()) * size_of(own->dtype())) == 0;
}

bool try_png(std::string_view bytes) {
  bool is_any_read = false;
  for (const std::string& file :
       {std::string(bytes), with_right_sums(bytes, false), with_right_sums(bytes, true)}) {
    require(is_same_png_to_both_readers(file), "a PNG reads as it does with libpng");
    io::Source source = io::Source::in_memory(file);
    is_any_read = is_read([&] { io::decode_png(source); }) || is_any_read;
  }
  return is_any_read;
}

bool try_fields(std::string_view bytes) {
  Array field;
  if (!is_read([&] { field = decode(bytes); })) return false;
  const auto* const values = static_cast<const float*>(field.data());
  const std::int64_t count = element_count(field.shape());
  require(std::none_of(values, values + count, [](float value) { return std::isinf(value); }),
          "a value is finite or NaN");
  const Array again = decode(is_flow(field) ? io::encode_npy(field) : io::encode_pfm(field));
  require(again.shape() == field.shape() &&
              std::memcmp(again.data(), field.data(), count * sizeof(float)) == 0,
          "what was read survives being written");
  return true;
}

bool try_headers(std::string_view bytes) {
  return is_read([&] {
    io::Source source = io::Source::in_memory(bytes);
    if (io::is_pnm(source) || io::is_npy(source)) {
      const Array image = *io::decode_own_image(source);
      return require(image.rank() == 3 && image.shape()[2] <= 4, "an image has up to 4 channels");
    }
    is_read([&] { io::exif_orientation(bytes); });
    is_read([&] { io::jps_layout(bytes); });
    for (const std::string_view view : io::mpo_views(bytes))
      require(bytes.ends_with(view), "a view is in its file");
  });
}

bool try_poses(std::string_view bytes) {
  return is_read([&] {
    for (const CameraMotion::Transform& pose : io::parse_poses(bytes))
      require(std::abs(pose.linear().determinant() - 1) < 0.1, "a pose has a rotation");
  });
}

bool try_calibration(std::string_view bytes) {
  // A form feed parts two files. The second also stands for any file that the first names.
  const std::size_t middle = bytes.starts_with("PK") ? std::string_view::npos : bytes.find('\f');
  std::vector<RigText> files = {{"first", std::string(bytes.substr(0, middle))}};
  const std::string rest(middle == std::string_view::npos ? "" : bytes.substr(middle + 1));
  if (!rest.empty() && files[0].bytes.find("_calib") == std::string::npos)
    files.push_back({"second", rest});
  const auto parse = [&](const RigOptions& options) {
    return calibration::parse_rig(
        files, options, [&](const std::string& /*name*/) -> const std::string& { return rest; });
  };
  RigOptions other_pair;
  other_pair.cameras = {1, 0};
  other_pair.size = {640, 480};
  is_read([&] { check_rig(parse(other_pair)); });
  return is_read([&] { check_rig(parse({})); });
}

}  // namespace costvol::test
