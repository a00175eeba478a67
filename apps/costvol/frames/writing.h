// Writes the results of several frames at once, while the matcher goes on.
#pragma once

#include <deque>
#include <future>

#include "frames/record.h"
#include "frames/run.h"

namespace costvol::cli {

class FrameWriter {
 public:
  struct Written {
    FrameResult::Tally tally;
    std::vector<std::string> warnings;
  };

  /// `record` may be null.
  FrameWriter(const FrameOutputs& outputs, RunRecord* record)
      : outputs_(outputs), record_(record) {}

  /// The frame's files appear together, and an interrupt leaves no part of them behind.
  void start(const std::string& frame, const std::string& inputs, FrameResult result);

  std::int64_t busy_count() const { return std::ssize(busy_); }
  bool has_finished_one() const;
  /// Waits for the frame that was started first, and throws if it could not be written.
  Written finish_one();

 private:
  Written write(const std::string& frame, const std::string& inputs,
                const FrameResult& result) const;

  const FrameOutputs& outputs_;
  RunRecord* record_;
  std::deque<std::future<Written>> busy_;
};

}  // namespace costvol::cli
