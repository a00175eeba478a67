#include "frames/run.h"

#include "console.h"
#include "costvol/message.h"
#include "frames/writing.h"
#include "images.h"
#include "spelling.h"

namespace costvol::cli {
namespace {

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

class FrameLoop {
  using Memory = FrameMatcher::Memory;

 public:
  /// `record` is null for a single pair.
  FrameLoop(PairSource& source, const FrameOutputs& outputs, Shard shard, RunRecord* record,
            FrameMatcher& matcher, RunReport& report)
      : source_(source),
        shard_(shard),
        record_(record),
        matcher_(matcher),
        report_(report),
        writer_(outputs, record) {
    if (source.is_single_pair()) return;
    const std::optional<std::int64_t> count = source.count();
    progress_.emplace(count ? std::optional(shard.share_of(*count)) : std::nullopt, "frames");
  }

  /// For all frames, written or not, since each result depends on them.
  bool matches_all() const {
    return matcher_.memory() == Memory::all_frames ||
           (matcher_.memory() == Memory::last_output && shard_.count > 1);
  }

  void run() {
    while (true) {
      read_ahead(/*is_matching=*/false);
      Job job = std::move(reading_.front());
      reading_.pop_front();
      const std::optional<FramePair> pair = job.pair.get();
      if (!pair) break;
      read_ahead(/*is_matching=*/true);
      match(job, *pair);
      while (writer_.busy_count() > frames_at_once_ || writer_.has_finished_one()) finish_one();
    }
    while (writer_.busy_count() > 0) finish_one();

    if (!has_sound_frame_) {
      fail<FileError>(source_.paths().front(),
                      ": it has no pair of frames that can be read and matched");
    }
    if (!source_.is_single_pair()) report_.frames = written_;
    warnings_.add(source_.warnings());
    warnings_.move_to(report_.warnings);
  }

 private:
  struct Job {
    FuturePair pair;
    bool is_wanted;
    std::string inputs;
    std::string last_skipped;  // A complete frame since the last job.
  };

  void read_ahead(bool is_matching) {
    std::string last_skipped;
    while (std::ssize(reading_) < frames_at_once_) {
      // Whether a frame that is not wanted must be matched all the same, the one before it shows.
      const bool is_undecided = !has_sound_frame_ && (is_matching || !reading_.empty());
      const bool is_own = shard_.has(next_);
      const bool is_end = source_.ends_before(next_);
      const std::string inputs = record_ != nullptr && !is_end ? inputs_of(next_, is_own) : "";
      const bool is_complete =
          is_own && !inputs.empty() && record_->has_complete(source_.name_of(next_), inputs);
      const bool is_wanted = is_end || (is_own && !is_complete);
      if (!is_wanted && is_undecided) return;

      if (is_wanted || !has_sound_frame_ || matches_all()) {
        reading_.push_back(
            {source_.read(next_), is_wanted, inputs, std::exchange(last_skipped, "")});
      } else if (is_complete) {
        last_skipped = source_.name_of(next_);
      }
      if (is_complete) {
        ++report_.skipped_frames;
        progress_->leave_one_out();
      }
      last_inputs_ = inputs;
      ++next_;
    }
  }

  // What the frame's files must have been made from. With a memory, that is all frames so far.
  std::string inputs_of(std::int64_t index, bool is_own) const {
    if (matcher_.memory() == Memory::none) return is_own ? source_.sizes_of(index) : "";
    return concat(source_.sizes_of(index), " after ", checksum_of(last_inputs_));
  }

  void match(const Job& job, const FramePair& pair) {
    if (!job.last_skipped.empty() && matcher_.memory() == Memory::last_output)
      matcher_.take_up(job.last_skipped);
    std::optional<FrameResult> result;
    std::string error = pair.error;
    try {
      if (error.empty()) result = matcher_.compute(pair);
    } catch (const InvalidArgument& refusal) {
      // What the first frame is refused for, all would be, unless it is for what it shows.
      const bool is_its_own =
          !source_.is_single_pair() && std::string_view(refusal.option()) == "force";
      if (!has_sound_frame_ && !is_its_own) throw;
      error = explain(refusal);
    }
    if (result && !has_sound_frame_) accept_first(pair);
    if (!job.is_wanted) return;
    if (result) return writer_.start(pair.name, job.inputs, std::move(*result));
    if (source_.is_single_pair()) fail<FileError>(error);
    print_error(pair.name + ": " + error);
    ++report_.failed_frames;
    progress_->advance();
  }

  void accept_first(const FramePair& pair) {
    has_sound_frame_ = true;
    if (record_ != nullptr) record_->set_first_pair(pair, matcher_.describe_set_up(pair));
    // Enough to keep each core decoding or encoding while a GPU matches, within a bound on memory.
    constexpr std::int64_t kMostPixels = 16 << 20;
    frames_at_once_ =
        std::clamp<std::int64_t>(kMostPixels / (pair.first.shape()[0] * pair.first.shape()[1]), 1,
                                 matcher_.context().executor().concurrency());
  }

  void finish_one() {
    const FrameWriter::Written written = writer_.finish_one();
    written.tally();
    warnings_.add(written.warnings);
    ++written_;
    if (progress_) progress_->advance();
  }

  PairSource& source_;
  Shard shard_;
  RunRecord* record_;
  FrameMatcher& matcher_;
  RunReport& report_;
  std::optional<Progress> progress_;
  FirstWarnings warnings_;
  FrameWriter writer_;
  std::deque<Job> reading_;
  std::int64_t frames_at_once_ = 1;  // So many are being read, and so many written.
  std::int64_t next_ = 0;
  std::string last_inputs_;
  std::int64_t written_ = 0;
  bool has_sound_frame_ = false;
};

}  // namespace

FramePair in_colour(const Context& context, FramePair pair, std::optional<BayerPattern> pattern) {
  pair.first = in_colour(context, pair.first, pattern);
  pair.second = in_colour(context, pair.second, pattern);
  return pair;
}

void run_frames(PairSource& source, const FrameOutputs& outputs, const FrameSelection& selection,
                const CLI::App& command, FrameMatcher& matcher, RunReport& report) {
  std::optional<RunRecord> record;
  if (!source.is_single_pair()) {
    record.emplace(source, outputs, selection, recipe_of(command));
  } else if (selection.resumes || command.count("--shard") > 0) {
    fail<UsageError>("--shard and --resume are for folders and videos");
  }
  FrameLoop loop(source, outputs, selection.shard, record ? &*record : nullptr, matcher, report);
  if (loop.matches_all() && (selection.resumes || selection.shard.count > 1)) {
    print_warning(
        "each result depends on the one before, so this run matches the frames that it does not "
        "write too");
  }
  loop.run();
  for (const OutputFile& output : outputs.files()) report.files.push_back(output.path);
}

}  // namespace costvol::cli
