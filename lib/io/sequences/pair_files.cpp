// Frames and files that hold both views.
#include "core/view_checks.h"
#include "costvol/field.h"
#include "costvol/sequence.h"
#include "io/codecs.h"
#include "io/jpeg_segments.h"

namespace costvol {
namespace {

Array decode_view(std::string_view jpeg) {
  io::Source source = io::Source::in_memory(jpeg);
  return io::decode_jpeg(source);
}

}  // namespace

ImagePair split_pair(const ConstView& frame, PairLayout layout, bool is_right_first) {
  require_host("split_pair: frame", frame);
  if (frame.rank() < 2)
    fail("split_pair: frame has shape ", to_string(frame.shape()), "; it must be an image");
  const int axis = layout == PairLayout::side_by_side ? 1 : 0;
  const std::int64_t half = frame.shape()[axis] / 2;
  if (frame.shape()[axis] % 2 != 0) {
    fail("the frame is ", size_text(frame), "; to hold two views, its ",
         axis == 1 ? "width" : "height", " must be even");
  }
  const auto view = [&](bool is_second) {
    const std::int64_t begin = is_second ? half : 0;
    return copy_to(Context::cpu(1), frame.slice(axis, begin, begin + half), Device::cpu());
  };
  return {view(is_right_first), view(!is_right_first)};
}

ImagePair read_pair(const std::filesystem::path& path) {
  return io::decode_file(path, [&](io::Source& source) -> ImagePair {
    if (!io::is_jpeg(source)) fail<FileError>("it is not an MPO or a JPS file");
    const std::string bytes = source.read_rest();
    if (extension_of(path) == ".jps") {
      const io::JpsLayout layout = io::jps_layout(bytes);
      try {
        return split_pair(decode_view(bytes),
                          layout.is_top_bottom ? PairLayout::top_bottom : PairLayout::side_by_side,
                          !layout.is_left_first);
      } catch (const InvalidArgument& error) {
        fail<FileError>(error.what());
      }
    }
    const std::vector<std::string_view> views = io::mpo_views(bytes);
    if (views.size() != 2)
      fail<FileError>("it has ", std::max<std::size_t>(views.size(), 1),
                      " full-size pictures, not two");
    ImagePair pair{decode_view(views[0]), decode_view(views[1])};
    if (size_text(pair.left) != size_text(pair.right))
      fail<FileError>("its pictures are ", size_text(pair.left), " and ", size_text(pair.right),
                      ", so they are no stereo pair");
    return pair;
  });
}

int exif_rotation(const std::filesystem::path& path) {
  const int orientation = io::decode_file(path, [](io::Source& source) {
    try {
      return io::is_jpeg(source) ? io::exif_orientation(source.start()) : 1;
    } catch (const FileError&) {
      return 1;  // Viewers pass over damaged EXIF data too.
    }
  });
  // Each turn has a code with and one without a mirroring.
  constexpr std::array kDegrees = {0, 0, 0, 180, 180, 90, 90, 270, 270};
  return orientation < std::ssize(kDegrees) ? kDegrees[orientation] : 0;
}

}  // namespace costvol
