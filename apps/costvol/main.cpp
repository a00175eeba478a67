#include <iostream>
#include <new>

#include "commands.h"
#include "console.h"
#include "interrupts.h"

namespace costvol::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

int run(int argc, char** argv) {
  try {
    run_command_line(argc, argv, "Disparity, depth and optical flow, on the CPU or a CUDA GPU.",
                     [](Command& top) {
                       for (const auto add : {add_disparity, add_flow, add_eval, add_score,
                                              add_convert, add_show, add_ssim, add_info})
                         add(top);
                     });
    if (std::cout.flush()) return 0;
    print_error("cannot write to standard output");
  } catch (const UsageError& error) {
    print_error(std::string(error.what()) + " (see --help)");
    return kBadUsage;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return kFailure;
}

}  // namespace
}  // namespace costvol::cli

int main(int argc, char** argv) {
  costvol::cli::handle_interrupts();
  std::cerr.rdbuf(nullptr);  // OpenCV prints its own lines there, beside the errors that it causes.
  return costvol::cli::run(argc, argv);
}
