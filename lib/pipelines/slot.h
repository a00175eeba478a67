// The place of one frame in flight on a GPU: its buffers, its transfers, and the graph of its work.
#pragma once

#include <vector>

#include "core/gpu_async.h"
#include "costvol/array.h"

namespace costvol::pipelines {

/// The work sees stand-ins that stay where they are from frame to frame, even for views on the GPU.
/// So one graph serves all frames, which spares the host a launch for each kernel.
///
/// A frame calls `begin`, `take_input` and `take_output` for each view, `run`, and later `finish`.
class Slot {
 public:
  /// `own` has the stream that the work runs on, and `caller` the one to order it with.
  Slot(Context caller, Context own, bool maps_host_memory);

  void begin();
  /// An absent view stays absent.
  ConstView take_input(const ConstView& input, bool may_borrow);
  View take_output(const View& output);
  /// Enqueues the work, and the outputs' way back.
  void run(const std::function<void()>& work);
  void finish() const;
  /// In place of `finish`: nothing touches the caller's views after this.
  void abandon() const noexcept;

  std::int64_t memory_bytes() const;

 private:
  /// How one view gets to the work or back.
  struct Passage {
    View given;
    View reachable;  ///< By the GPU: the given view, or else a pinned copy.
    View seen;       ///< By the work.
    bool is_output = false;
    Array pinned_bytes;
    Array device_bytes;
  };

  Passage& plan(const View& given, bool is_output, bool may_borrow);
  bool is_pinned(const ConstView& view) const;
  void start_copy(const ConstView& from, const View& to) const;
  void copy_on_host(const ConstView& from, const View& to) const;

  Context caller_;
  Context own_;
  bool maps_host_memory_;
  std::vector<Passage> passages_;
  std::size_t planned_ = 0;
  /// The last frame's work was enqueued, and saw the very views that this one's has so far.
  bool repeats_ = false;
  bool was_enqueued_ = false;
  gpu::Graph graph_;
};

}  // namespace costvol::pipelines
