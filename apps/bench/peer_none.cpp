#include "peer.h"

namespace costvol::bench {

bool has_peer() { return false; }

std::unique_ptr<Peer> make_peer(const ConstView& /*left*/, const ConstView& /*right*/,
                                DisparityRange /*range*/, int /*threads*/) {
  return nullptr;
}

}  // namespace costvol::bench
