#include "frames/run.h"

#include "console.h"
#include "costvol/message.h"
#include "images.h"
#include "overlap.h"
#include "saving.h"
#include "spelling.h"

namespace costvol::cli {
namespace {

struct FrameJob {
  FramePair pair;
  Saver save = {};
};

// A long video could warn about every frame.
class FirstWarnings {
 public:
  void add(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
      if (++count_ <= kMost) kept_.push_back(warning);
    }
  }

  void move_to(std::vector<std::string>& warnings) {
    warnings.insert(warnings.end(), kept_.begin(), kept_.end());
    if (count_ > kMost) warnings.push_back(concat("and ", count_ - kMost, " more like these"));
  }

 private:
  static constexpr std::int64_t kMost = 10;
  std::vector<std::string> kept_;
  std::int64_t count_ = 0;
};

}  // namespace

FramePair in_colour(const Context& context, FramePair pair, std::optional<BayerPattern> pattern) {
  pair.first = in_colour(context, pair.first, pattern);
  pair.second = in_colour(context, pair.second, pattern);
  return pair;
}

void run_frames(PairSource& source, const FrameOutputs& outputs,
                const std::function<Saver(const FramePair& pair)>& compute, RunReport& report) {
  std::optional<Progress> progress;
  if (!source.is_single_pair()) progress.emplace(source.count(), "frames");
  FirstWarnings warnings;
  bool has_computed = false;
  std::int64_t written = 0;
  run_overlapped(
      [&]() -> std::optional<FrameJob> {
        std::optional<FramePair> pair = source.next();
        return pair ? std::optional(FrameJob{std::move(*pair)}) : std::nullopt;
      },
      [&](FrameJob& job) {
        try {
          if (job.pair.error.empty()) job.save = compute(job.pair);
        } catch (const InvalidArgument& error) {
          // What the first frame is refused for, all would be, unless it is for what it shows.
          const bool is_its_own =
              !source.is_single_pair() && std::string_view(error.option()) == "force";
          if (!has_computed && !is_its_own) throw;
          job.pair.error = explain(error);
        }
        has_computed = has_computed || job.save;
        if (job.save) return;
        if (source.is_single_pair()) fail<FileError>(job.pair.error);
        print_error(job.pair.name + ": " + job.pair.error);
        ++report.failed_frames;
      },
      [&](const FrameJob& job) {
        if (job.save) {
          std::vector<std::string> own;
          write_together([&](FileBatch& batch) { job.save(batch, own); });
          warnings.add(own);
          ++written;
        }
        if (progress) progress->advance();
      });

  if (written == 0)
    fail<FileError>(source.paths().front(),
                    ": it has no pair of frames that can be read and matched");
  if (!source.is_single_pair()) report.frames = written;
  warnings.add(source.warnings());
  warnings.move_to(report.warnings);
  report.files = outputs.patterns();
}

}  // namespace costvol::cli
