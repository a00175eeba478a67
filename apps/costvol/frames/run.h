// Takes each pair from its files, through a command's matcher, to its outputs.
#pragma once

#include <functional>

#include "costvol/bayer.h"
#include "frames/outputs.h"
#include "frames/report.h"

namespace costvol::cli {

/// Adds a pair's files to a batch, on another thread. It may add warnings.
using Saver = std::function<void(FileBatch& batch, std::vector<std::string>& warnings)>;

/// The pair in colour, if it is of mosaics.
FramePair in_colour(const Context& context, FramePair pair, std::optional<BayerPattern> pattern);

/// `compute` gets the pairs in order, on the calling thread. Among many frames, one that is damaged
/// or does not fit is named and counted, and the rest go on. Any other failure ends the run.
void run_frames(PairSource& source, const FrameOutputs& outputs,
                const std::function<Saver(const FramePair& pair)>& compute, RunReport& report);

}  // namespace costvol::cli
