// Keeps an interrupt from leaving a temporary file behind.
#pragma once

namespace costvol::cli {

/// Call it once, before any thread starts.
void handle_interrupts();

/// While any of these exists, an interrupt waits, and then ends the process as it would have.
/// A thread may have only one. Declare it before the FileBatch that it protects.
class HoldInterrupts {
 public:
  HoldInterrupts();
  ~HoldInterrupts();
  HoldInterrupts(const HoldInterrupts&) = delete;
  HoldInterrupts& operator=(const HoldInterrupts&) = delete;
};

}  // namespace costvol::cli
