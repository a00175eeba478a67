#include "frames/writing.h"

#include "interrupts.h"
#include "overlap.h"

namespace costvol::cli {

void FrameWriter::start(const std::string& frame, const std::string& inputs, FrameResult result) {
  busy_.push_back(in_background(
      [this, frame, inputs, result = std::move(result)] { return write(frame, inputs, result); }));
}

bool FrameWriter::has_finished_one() const {
  // One that got no thread counts too, as nothing is gained by putting it off.
  return !busy_.empty() &&
         busy_.front().wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

FrameWriter::Written FrameWriter::finish_one() {
  std::future<Written> first = std::move(busy_.front());
  busy_.pop_front();
  return first.get();
}

FrameWriter::Written FrameWriter::write(const std::string& frame, const std::string& inputs,
                                        const FrameResult& result) const {
  struct File {
    FileBatch batch;
    std::vector<std::string> warnings;
    std::future<void> saved;  // Last, as it waits for the job that uses the others.
  };
  const HoldInterrupts hold;
  std::deque<File> files;
  for (const OutputFile& output : outputs_.files()) {
    File& file = files.emplace_back();
    file.saved = in_background([&] {
      result.savers.at(output.option)(outputs_.path(output.option, frame), file.batch,
                                      file.warnings);
    });
  }
  Written written{result.measure(), {}};
  for (File& file : files) {
    file.saved.get();
    written.warnings.insert(written.warnings.end(), file.warnings.begin(), file.warnings.end());
  }
  const auto commit = [&] {
    for (File& file : files) file.batch.commit();
  };
  record_ != nullptr ? record_->add(frame, inputs, commit) : commit();
  return written;
}

}  // namespace costvol::cli
