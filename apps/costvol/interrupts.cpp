#include "interrupts.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace costvol::cli {
namespace {

struct Interrupts {
  std::atomic<int> holds = 0;
  std::atomic<int> waiting_signal = 0;
};

Interrupts& interrupts() {
  static constinit Interrupts state;
  return state;
}

// By the signal itself, so that a shell's loop stops too.
void end_if_due() {
  const int number = interrupts().waiting_signal;
  if (number == 0 || interrupts().holds > 0) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_signal(int number) {
  interrupts().waiting_signal = number;
  end_if_due();
}

void release() {
  --interrupts().holds;
  end_if_due();
}

}  // namespace

void handle_interrupts() {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails like a full disk.
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

HoldInterrupts::HoldInterrupts() {
  ++interrupts().holds;
  if (interrupts().waiting_signal == 0) return;
  release();
  while (true) pause();  // The thread that is still writing ends the process.
}

HoldInterrupts::~HoldInterrupts() { release(); }

}  // namespace costvol::cli
