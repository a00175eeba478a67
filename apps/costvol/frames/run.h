// Takes each pair from its files, through a command's matcher, to its outputs.
#pragma once

#include <functional>

#include "costvol/bayer.h"
#include "frames/outputs.h"
#include "frames/recipe.h"
#include "frames/report.h"
#include "frames/selection.h"

namespace costvol::cli {

/// What is left to do for a pair that has been matched. It is dropped if the pair is not the run's
/// to write.
struct FrameResult {
  /// Adds one file to a batch, on a thread of its own. It may add warnings.
  using Saver = std::function<void(const std::string& path, FileBatch& batch,
                                   std::vector<std::string>& warnings)>;
  /// Adds the pair's figures to the report, on the matcher's thread and in the order of the frames.
  using Tally = std::function<void()>;

  /// By their options. Those that were not given are not called.
  std::map<std::string, Saver> savers;
  /// Runs beside the savers.
  std::function<Tally()> measure;
};

/// `write` is one of the library's writers, or one of the command's that adds warnings.
template <class Write>
FrameResult::Saver saver_of(Write* write, const Array& array) {
  return [=](const std::string& path, FileBatch& batch, std::vector<std::string>& warnings) {
    if constexpr (std::is_invocable_v<Write, std::string, Array, FileBatch*>) {
      write(path, array, &batch);
    } else {
      write(path, array, batch, warnings);
    }
  };
}

class FrameMatcher {
 public:
  /// How a result depends on the frames between the first sound one and its own.
  enum class Memory {
    none,
    last_output,  ///< `take_up` can read it from the last one's files.
    all_frames,
  };

  virtual ~FrameMatcher() = default;

  virtual const Context& context() const = 0;
  /// Gets pairs in order, and all of them until one is sound.
  virtual FrameResult compute(const FramePair& pair) = 0;
  /// In words, what later frames take from `first_sound`, which has just been computed.
  virtual std::string describe_set_up(const FramePair& first_sound) const = 0;

  virtual Memory memory() const { return Memory::none; }
  /// Goes on from a frame that an earlier run has written.
  virtual void take_up(const std::string& /*frame*/) {}
};

/// The pair in colour, if it is of mosaics.
FramePair in_colour(const Context& context, FramePair pair, std::optional<BayerPattern> pattern);

/// Among many frames, one that is damaged or does not fit is named and counted, and the rest go on.
/// Any other failure ends the run. Whatever is selected, each file has the bits of a whole run.
void run_frames(PairSource& source, const FrameOutputs& outputs, const FrameSelection& selection,
                const CLI::App& command, FrameMatcher& matcher, RunReport& report);

}  // namespace costvol::cli
