// OpenCV's semi-global matcher in its 3-way mode, and its SSIM, where the build has them.
#pragma once

#include <functional>
#include <memory>

#include "costvol/array.h"
#include "costvol/stereo.h"

namespace costvol::bench {

class Peer {
 public:
  virtual ~Peer() = default;
  /// The matching alone: the images are already grey, and the result stays in OpenCV's format.
  virtual void match() = 0;
  virtual Array disparity() const = 0;
};

bool has_peer();
std::unique_ptr<Peer> make_peer(const ConstView& left, const ConstView& right, DisparityRange range,
                                int threads);

/// Runs QualitySSIM on the memory of two float32 images (1, C, H, W), which it takes as
/// channels-last. It is empty if the build lacks that module.
std::function<void()> make_ssim_peer(const View& a, const View& b, int threads);

}  // namespace costvol::bench
