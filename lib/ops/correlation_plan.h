// Reduces a local correlation with any options to a band and, where needed, a box sum.
//
// The band compares single pixels, at evenly spaced points of `a`. With a kernel of 1 and a stride
// that divides the step, those points are the output. Otherwise they fill a volume in scratch,
// which the box sum turns into the output.
#pragma once

#include "costvol/correlation.h"
#include "kernels/ops/correlation/band.h"
#include "kernels/ops/correlation/box_sum.h"

namespace costvol::ops {

/// The views must have been checked, and must not be empty.
class CorrelationPlan {
 public:
  CorrelationPlan(const Dims& input_shape, const CorrelationOptions& options);

  template <class Backend>
  std::int64_t scratch_bytes(const Backend& backend, const ConstView& a, const ConstView& b,
                             const ConstView& out) const {
    Arena measure;
    const Steps steps = forward_steps(measure, a, b, out);
    return measure.used() +
           std::max(band_scratch_bytes(backend, steps.band), box_scratch_bytes(backend, steps));
  }

  template <class Backend>
  void forward(const Backend& backend, const ConstView& a, const ConstView& b, const View& out,
               Scratch scratch) const {
    Arena arena(scratch.data);
    const Steps steps = forward_steps(arena, a, b, out);
    ops::band(backend, steps.band, scratch.after(arena));
    if (steps.box) box_sum(backend, *steps.box, scratch.after(arena));
  }

  struct Backward {
    const ConstView& a;
    const ConstView& b;
    const ConstView& grad_out;
    const View& grad_a;
    const View& grad_b;
  };

  template <class Backend>
  std::int64_t scratch_bytes(const Backend& backend, const Backward& views) const {
    Arena measure;
    const Steps steps = backward_steps(measure, views);
    return measure.used() +
           std::max(band_backward_scratch_bytes(backend, with_gradients(steps, views)),
                    box_scratch_bytes(backend, steps));
  }

  template <class Backend>
  void backward(const Backend& backend, const Backward& views, Scratch scratch) const {
    Arena arena(scratch.data);
    const Steps steps = backward_steps(arena, views);
    if (steps.box) box_sum(backend, *steps.box, scratch.after(arena));
    band_backward(backend, with_gradients(steps, views), scratch.after(arena));
  }

  /// Otherwise `backward` leaves out pixels whose gradient is zero.
  bool writes_every_pixel() const { return y_.meets_every_pixel() && x_.meets_every_pixel(); }

 private:
  struct Axis {
    Axis(int size, const CorrelationOptions& options, int PerAxis::*axis);

    bool meets_every_pixel() const { return spacing == 1 && phases == pitch; }
    Sampling in_a() const { return {origin, spacing, pitch}; }
    Sampling in_b() const { return {origin + lowest_displacement, spacing, pitch}; }
    Sampling in_volume() const { return {0, 1, pitch / spacing}; }

    int origin;   ///< The pixel of `a` at point 0.
    int spacing;  ///< Pixels from one point to the next.
    int points;
    int pitch;  ///< Pixels from one displacement to the next.
    int phases;
    int lowest_displacement;
    bool is_mirrored;
    BoxTaps taps;  ///< From points to outputs.
  };

  struct Steps {
    BandArgs band;
    std::optional<BoxSumArgs> box;
  };

  template <class Backend>
  static std::int64_t box_scratch_bytes(const Backend& backend, const Steps& steps) {
    return steps.box ? box_sum_scratch_bytes(backend, *steps.box) : 0;
  }

  Steps forward_steps(Arena& arena, const ConstView& a, const ConstView& b,
                      const ConstView& out) const;
  Steps backward_steps(Arena& arena, const Backward& views) const;
  BandBackwardArgs with_gradients(const Steps& steps, const Backward& views) const;

  BandArgs band_args(const ConstView& a, const ConstView& b, const ConstView& volume,
                     double scale) const;
  Lattice features_lattice(const ConstView& features, Sampling y, Sampling x) const;
  ConstView with_six_axes(const ConstView& out) const;
  ConstView take_volume(Arena& arena, DType dtype) const;

  CorrelationOptions options_;
  Axis y_;
  Axis x_;
  int batches_;
  int groups_;
  double scale_;
};

}  // namespace costvol::ops
