// Readers, writers and scores. All of them work on host arrays.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "costvol/io.h"
#include "costvol/pictures.h"
#include "costvol/score.h"
#include "costvol/sequence.h"

namespace costvol::python {
namespace {

using std::filesystem::path;

void bind_reader(nb::module_& module, const char* name, Array (*reader)(const path&)) {
  module.def(name, [reader](const path& file) {
    return to_numpy(without_gil([&] { return reader(file); }));
  });
}

void bind_writer(nb::module_& module, const char* name, auto writer) {
  module.def(
      name, [writer](const path& file, const Tensor& view) { return writer(file, view, nullptr); },
      WithoutGil());
}

auto sums_of(const Tensor& estimate, const Tensor& truth, const Tensor& mask, double pixels,
             double share) {
  const Score found = score(estimate, truth, {pixels, share}, mask);
  const auto numbers = [](const ErrorSums& sums) {
    return std::tuple(sums.pixels, sums.outliers, sums.error_sum);
  };
  return std::tuple(numbers(found), numbers(found.estimated));
}

nb::tuple read_both_views(const path& file) {
  const ImagePair pair = without_gil([&] { return read_pair(file); });
  return nb::make_tuple(to_numpy(pair.left), to_numpy(pair.right));
}

auto pair_folders(const path& left, const path& right) {
  const FramePairing pairing = pair_frames(left, right);
  std::vector<std::pair<path, path>> pairs;
  pairs.reserve(pairing.pairs.size());
  for (const FrameFiles& files : pairing.pairs) pairs.emplace_back(files.left, files.right);
  return std::pair(pairs, pairing.unpaired);
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_reader(module, "read_image", read_image);
  bind_reader(module, "read_mask", read_mask);
  bind_reader(module, "read_field", read_field);
  bind_reader(module, "read_disparity", read_disparity);
  bind_reader(module, "read_flow", read_flow);
  module.def("decode_image", [](const Tensor& bytes) {
    const std::string_view text(static_cast<const char*>(bytes.data()), bytes.shape()[0]);
    return to_numpy(without_gil([&] { return decode_image(text); }));
  });
  module.def("read_pair", read_both_views);
  module.def("list_frames", list_frames, WithoutGil());
  module.def("pair_frames", pair_folders, WithoutGil());
  bind_writer(module, "write_png", write_png);
  bind_writer(module, "write_disparity", write_disparity);
  bind_writer(module, "write_flow", write_flow);
  bind_writer(module, "write_confidence", write_confidence);
  bind_writer(module, "write_depth", write_depth);
  bind_writer(module, "write_cloud", write_cloud);
  bind_writer(module, "write_height", write_height);
  module.def("write_scan",
             [](const path& file, const Tensor& scan, int bearings, float first, float step) {
               write_scan(file, scan, {bearings, first, step, 0, 0});
             });
  module.def("draw_disparity", [](const Tensor& disparity, int lowest, int highest) {
    return to_numpy(without_gil([&] {
      return opencv::draw_disparity(disparity, {lowest, highest});
    }));
  });
  module.def("score", sums_of, WithoutGil());
  module.def("fill_like_kitti", [](const Tensor& estimate) {
    return to_numpy(without_gil([&] { return fill_like_kitti(estimate); }));
  });
}

}  // namespace costvol::python
