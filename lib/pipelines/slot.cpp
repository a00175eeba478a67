#include "pipelines/slot.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/backend.h"

namespace costvol::pipelines {
namespace {

std::int64_t bytes_in(const ConstView& view) {
  return view ? element_count(view.shape()) * size_of(view.dtype()) : 0;
}

bool is_dense(const ConstView& view) { return view.strides() == dense_strides(view.shape()); }

bool is_same_view(const ConstView& a, const ConstView& b) {
  return a.data() == b.data() && a.dtype() == b.dtype() && a.shape() == b.shape() &&
         a.strides() == b.strides();
}

// A dense view like `model` in `buffer`, which `make` replaces if it is too small.
template <class Make>
View view_in(Array& buffer, const ConstView& model, const Make& make) {
  if (!buffer || bytes_in(buffer) < bytes_in(model)) buffer = make(Dims{bytes_in(model)});
  return {buffer.data(), model.dtype(), model.shape(), dense_strides(model.shape()),
          buffer.device()};
}

}  // namespace

Slot::Slot(Context caller, Context own, bool maps_host_memory)
    : caller_(std::move(caller)), own_(std::move(own)), maps_host_memory_(maps_host_memory) {}

void Slot::begin() {
  planned_ = 0;
  repeats_ = std::exchange(was_enqueued_, false);
  own_.follow(caller_.stream());
}

ConstView Slot::take_input(const ConstView& input, bool may_borrow) {
  const View given(const_cast<void*>(input.data()), input.dtype(), input.shape(), input.strides(),
                   input.device());
  const Passage& passage = plan(given, false, may_borrow);
  copy_on_host(input, passage.reachable);
  start_copy(passage.reachable, passage.seen);
  // The caller's later work may overwrite it.
  if (input.device().is_cuda()) own_.lead(caller_.stream());
  return passage.seen;
}

View Slot::take_output(const View& output) { return plan(output, true, true).seen; }

void Slot::run(const std::function<void()>& work) {
  const int device = own_.device().index;
  if (!repeats_) graph_.reset();
  // Work that is new may allocate, which a graph cannot hold.
  if (!repeats_ || gpu::is_capturing(own_.stream())) {
    work();
  } else {
    if (!graph_) graph_ = gpu::capture(device, own_.stream(), work);
    gpu::replay(device, own_.stream(), graph_);
  }
  was_enqueued_ = true;
  for (const Passage& passage : passages_) {
    if (passage.is_output) start_copy(passage.seen, passage.reachable);
  }
}

void Slot::finish() const {
  const auto is_on_host = [](const Passage& passage) {
    return passage.given && !passage.given.device().is_cuda();
  };
  if (std::ranges::none_of(passages_, is_on_host)) return own_.lead(caller_.stream());
  own_.synchronize();
  for (const Passage& passage : passages_) {
    if (passage.is_output) copy_on_host(passage.reachable, passage.given);
  }
}

void Slot::abandon() const noexcept {
  try {
    gpu::is_capturing(own_.stream()) ? own_.lead(caller_.stream()) : own_.synchronize();
  } catch (const DeviceError&) {
    // A GPU that has failed does no more work.
  }
}

std::int64_t Slot::memory_bytes() const {
  std::int64_t bytes = 0;
  for (const Passage& passage : passages_)
    bytes += bytes_in(passage.pinned_bytes) + bytes_in(passage.device_bytes);
  return bytes;
}

Slot::Passage& Slot::plan(const View& given, bool is_output, bool may_borrow) {
  if (planned_ == passages_.size()) passages_.emplace_back();
  Passage& passage = passages_[planned_++];
  const Device device = own_.device();
  const bool is_on_host = given && !given.device().is_cuda();

  View reachable = given;
  if (is_on_host && !(may_borrow && is_pinned(given) && (maps_host_memory_ || is_dense(given)))) {
    reachable = view_in(passage.pinned_bytes, given, [&](const Dims& bytes) {
      return Array::pinned(own_, DType::uint8, bytes);
    });
  }
  View seen;
  if (is_on_host && maps_host_memory_) {
    seen = {gpu::mapped_address(device.index, reachable.data()), given.dtype(), given.shape(),
            reachable.strides(), device};
  } else if (given) {
    seen = view_in(passage.device_bytes, given,
                   [&](const Dims& bytes) { return Array(DType::uint8, bytes, device); });
  }

  repeats_ = repeats_ && is_same_view(seen, passage.seen);
  passage.given = given;
  passage.reachable = reachable;
  passage.seen = seen;
  passage.is_output = is_output;
  return passage;
}

bool Slot::is_pinned(const ConstView& view) const {
  if (element_count(view.shape()) == 0) return false;
  const auto* const first = static_cast<const std::byte*>(view.data());
  const std::byte* last = first;
  for (int axis = 0; axis < view.rank(); ++axis)
    last += (view.shape()[axis] - 1) * view.strides()[axis] * size_of(view.dtype());
  const int device = own_.device().index;
  return gpu::mapped_address(device, first) != nullptr &&
         gpu::mapped_address(device, last) != nullptr;
}

void Slot::start_copy(const ConstView& from, const View& to) const {
  if (bytes_in(from) == 0 || (maps_host_memory_ && from.device() != to.device())) return;
  if (!is_dense(from) || !is_dense(to)) return copy(own_, from, to);
  gpu::start_copy(own_.device().index, own_.stream(), from.data(), to.data(), bytes_in(from));
}

void Slot::copy_on_host(const ConstView& from, const View& to) const {
  if (bytes_in(from) == 0 || from.data() == to.data()) return;
  if (!is_dense(from) || !is_dense(to)) return copy(caller_, from, to);
  // One core copies a frame in about the time that the GPU takes to match it.
  constexpr std::int64_t kPiece = 128 << 10;
  const std::int64_t bytes = bytes_in(from);
  Cpu(caller_.executor())
      .for_ranges(task_count(divide_up(bytes, kPiece)), 1, [&](int piece, int /*end*/) {
        const std::int64_t start = piece * kPiece;
        std::memcpy(static_cast<std::byte*>(to.data()) + start,
                    static_cast<const std::byte*>(from.data()) + start,
                    std::min(kPiece, bytes - start));
      });
}

}  // namespace costvol::pipelines
