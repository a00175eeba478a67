#include "frames/selection.h"

namespace costvol::cli {

void FrameSelection::add_to(CLI::App& command) {
  const auto set_shard = [this](const std::string& text) {
    const std::size_t slash = text.find('/');
    const auto number = [&](const std::string& digits) {
      const bool fits = slash != std::string::npos && !digits.empty() && digits.size() < 10 &&
                        digits.find_first_not_of("0123456789") == std::string::npos;
      return fits ? std::stoi(digits) : -1;
    };
    const int own = number(text.substr(0, slash));
    const int count = number(text.substr(slash + 1));
    if (own < 0 || count < 1 || own > count)
      throw CLI::ValidationError("--shard", text + " is not K/N, with K from 1 to N");
    // So that job arrays may count from 0 or from 1.
    shard = {(own + count - 1) % count, count};
  };
  command
      .add_option_function<std::string>(
          "--shard", set_shard, "Write every Nth of many frames, from the Kth on; 0 stands for N")
      ->type_name("K/N");
  command.add_flag("--resume", resumes,
                   "Skip the frames whose outputs are complete, and were made with these options");
}

}  // namespace costvol::cli
