// OpenCV's methods. Each function gives nothing if the build lacks its module.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "costvol/array.h"
#include "costvol/stereo.h"

namespace costvol::bench {

class Peer {
 public:
  virtual ~Peer() = default;
  /// The matching alone: the images are already converted, and the result stays in OpenCV's format.
  virtual void match() = 0;
  virtual Array result() const = 0;
};

std::unique_ptr<Peer> make_sgbm_3way(const ConstView& left, const ConstView& right,
                                     DisparityRange range, int threads);
std::unique_ptr<Peer> make_dis_medium(const ConstView& first, const ConstView& second, int threads);
std::unique_ptr<Peer> make_dense_rlof(const ConstView& first, const ConstView& second, int threads);

struct FramePaths {
  std::filesystem::path left;
  std::filesystem::path right;
  std::filesystem::path output;
};

/// For each frame: `imread` in grey, SGBM 3WAY, and `imwrite` of KITTI's 16-bit PNG.
std::function<void()> make_sgbm_file_loop(const std::vector<FramePaths>& frames,
                                          DisparityRange range, int threads);

/// Runs QualitySSIM on the memory of two float32 images (1, C, H, W), which it takes as
/// channels-last.
std::function<void()> make_ssim_peer(const View& a, const View& b, int threads);

}  // namespace costvol::bench
