// Times work on either device: by the clock on the CPU, and by events on a GPU's stream.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "costvol/context.h"

namespace costvol::bench {

class Timer {
 public:
  virtual ~Timer() = default;

  /// On a GPU this first flushes the L2 cache, as a new frame would find it.
  virtual void start() = 0;
  virtual void lap() = 0;
  /// Waits for the device, and gives the seconds of each lap since the start.
  virtual std::vector<double> laps() = 0;

  double seconds_for(const std::function<void()>& work) {
    start();
    work();
    lap();
    return laps().front();
  }
};

std::unique_ptr<Timer> make_timer(const Context& context);

double median(std::vector<double> values);

}  // namespace costvol::bench
