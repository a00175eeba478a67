// OpenCV's semi-global matcher in its 3-way mode, where the build has it.
#pragma once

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

}  // namespace costvol::bench
