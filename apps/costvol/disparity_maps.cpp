#include "disparity_maps.h"

namespace costvol::cli {

DepthOutputs DisparityMaps::outputs(StereoHealth* health) const {
  return {depth,      cloud,           disparity,
          confidence, right_disparity, left,
          right,      health,          {voxels, ground, height, scan}};
}

void DisparityMaps::move_to_host(const Context& context) {
  for (Array* array : {&depth, &cloud, &disparity, &confidence, &right_disparity, &left, &right,
                       &voxels, &ground, &height, &scan}) {
    *array = moved_to(context, *array, Device::cpu());
  }
}

std::map<std::string, FrameResult::Saver> DisparityMaps::savers(DisparityRange picture_range,
                                                                const ScanLayout& layout) const {
  const auto save_picture = [map = disparity, picture_range](const std::string& path,
                                                             FileBatch& batch, auto& /*warnings*/) {
    save_disparity_picture(path, map, picture_range, batch);
  };
  const auto save_voxels = [points = voxels](const std::string& path, FileBatch& batch,
                                             auto& /*warnings*/) {
    write_cloud(path, points.slice(0, 0, count_voxels(points)), &batch);
  };
  const auto save_scan = [ranges = scan, layout](const std::string& path, FileBatch& batch,
                                                 auto& /*warnings*/) {
    write_scan(path, ranges, layout, &batch);
  };
  return {{"--output", saver_of(save_field, disparity)},
          {"--right-disparity", saver_of(save_field, right_disparity)},
          {"--depth", saver_of(save_depth, depth)},
          {"--confidence", saver_of(write_confidence, confidence)},
          {"--cloud", saver_of(write_cloud, cloud)},
          {"--height", saver_of(write_height, height)},
          {"--picture", save_picture},
          {"--voxels", save_voxels},
          {"--scan", save_scan}};
}

}  // namespace costvol::cli
