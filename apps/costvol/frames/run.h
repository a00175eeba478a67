// Takes each pair from its files, through a command's matcher, to its outputs.
#pragma once

#include <functional>

#include "frames/outputs.h"
#include "frames/report.h"

namespace costvol::cli {

/// Adds a pair's files to a batch, on another thread. It may add warnings.
using Saver = std::function<void(FileBatch& batch, std::vector<std::string>& warnings)>;

/// `compute` gets the pairs in order, on the calling thread. Among many frames, one that is damaged
/// or does not fit is named and counted, and the rest go on. Any other failure ends the run.
void run_frames(PairSource& source, const FrameOutputs& outputs,
                const std::function<Saver(const FramePair& pair)>& compute, RunReport& report);

}  // namespace costvol::cli
