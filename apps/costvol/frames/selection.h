// The options that say which of many frames a run is to write.
#pragma once

#include <cstdint>

#include "options.h"

namespace costvol::cli {

/// Shards take frames in turns. That needs no count, which a video lacks, and a frame keeps its
/// shard when a recording grows.
struct Shard {
  int first_frame = 0;
  int count = 1;

  bool has(std::int64_t frame) const { return frame % count == first_frame; }
  std::int64_t share_of(std::int64_t frames) const {
    return (frames - first_frame + count - 1) / count;
  }
};

struct FrameSelection {
  Shard shard;
  bool resumes = false;

  void add_to(CLI::App& command);
};

}  // namespace costvol::cli
