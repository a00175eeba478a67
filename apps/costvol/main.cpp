#include <iostream>
#include <new>

#include "commands.h"
#include "console.h"
#include "costvol/system.h"
#include "heap.h"
#include "interrupts.h"

namespace costvol::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

// The app, or the subcommand of it, at which the command line stopped.
const CLI::App& innermost(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : innermost(*app.get_subcommands().front());
}

// Runs the subcommand that is asked for, or prints the help or the version.
void run_subcommand(int argc, char** argv) {
  CLI::App app("Disparity, depth, optical flow and motion, on the CPU or a CUDA GPU.", "costvol");
  app.set_version_flag("--version", "costvol " + version());
  app.require_subcommand(0, 1);
  for (const auto add : {add_disparity, add_flow, add_motion, add_eval, add_score, add_convert,
                         add_show, add_ssim, add_info}) {
    add(app);
  }
  for (CLI::App* each : app.get_subcommands({}))
    each->preparse_callback([](std::size_t /*arguments*/) { prepare_heap(); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  std::string choices;
  for (const CLI::App* each : innermost(app).get_subcommands({})) {
    choices += (choices.empty() ? "" : ", ") + each->get_name();
  }
  if (!choices.empty()) throw UsageError("a command is needed: " + choices);
}

int run_and_report(int argc, char** argv) {
  try {
    run_subcommand(argc, argv);
    if (std::cout.flush()) return 0;
    print_error("cannot write to standard output");
  } catch (const UsageError& error) {
    print_error(std::string(error.what()) + " (see --help)");
    return kBadUsage;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(explain(error));
  }
  return kFailure;
}

}  // namespace
}  // namespace costvol::cli

int main(int argc, char** argv) {
  costvol::cli::handle_interrupts();
  std::cerr.rdbuf(nullptr);  // OpenCV prints its own lines there, beside the errors that it causes.
  return costvol::cli::run_and_report(argc, argv);
}
