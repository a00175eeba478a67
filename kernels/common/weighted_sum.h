#pragma once

#include "costvol/host_device.h"

namespace costvol {

/// One task's share of a mean.
struct WeightedSum {
  double sum = 0;
  double weight = 0;

  COSTVOL_HOST_DEVICE void add(const WeightedSum& other) {
    sum += other.sum;
    weight += other.weight;
  }
  COSTVOL_HOST_DEVICE double mean() const { return weight == 0 ? 0 : sum / weight; }
};

}  // namespace costvol
