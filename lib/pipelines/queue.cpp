// FrameQueue: deals frames to twins of an engine, and gives them back in order.
#include "costvol/queue.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "core/message.h"
#include "core/view_checks.h"
#include "matching/checks.h"
#include "pipelines/outputs.h"
#include "pipelines/slot.h"

namespace costvol {
namespace {

Device device_of_health(const FrameQueue<StereoMatcher>::Frame& frame) {
  return frame.outputs.disparity.device();
}
Device device_of_health(const FrameQueue<DepthPipeline>::Frame& frame) {
  return frame.first.device();
}

template <class Engine, class Frame>
void run_frame(Engine& engine, const Frame& frame) {
  if constexpr (std::is_same_v<Engine, DepthPipeline>) {
    engine.run(frame.first, frame.second, frame.outputs);
  } else {
    engine.match(frame.first, frame.second, frame.outputs);
  }
}

// The engine sees only stand-ins, so it cannot tell where the views themselves lie.
template <class Frame>
void check_places(const Context& context, Frame frame) {
  matching::check_pair("queue", context, {"first", frame.first}, {"second", frame.second});
  constexpr const char* kName = "queue: an output";
  const auto views = pipelines::views_of(frame.outputs);
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!*views[i]) continue;
    require_reachable(kName, *views[i], context);
    matching::check_separate({{kName, *views[i]}},
                             {{"an image", frame.first}, {"an image", frame.second}});
    for (std::size_t j = 0; j < i; ++j)
      matching::check_separate({{kName, *views[i]}, {kName, *views[j]}}, {});
  }
}

template <class Frame>
Frame stand_in_for(const Frame& frame, pipelines::Slot& slot, bool may_borrow) {
  Frame seen{slot.take_input(frame.first, may_borrow), slot.take_input(frame.second, may_borrow),
             frame.outputs};
  for (View* view : pipelines::views_of(seen.outputs)) *view = slot.take_output(*view);
  if constexpr (requires { frame.outputs.health; }) {
    const View health = pipelines::view_of(frame.outputs.health, device_of_health(frame));
    seen.outputs.health = static_cast<StereoHealth*>(slot.take_output(health).data());
  }
  return seen;
}

}  // namespace

void QueueOptions::validate() const {
  require_between("queue: frames", frames, 1, kMaxFrames);
  if (memory_limit <= 0) fail("queue: memory_limit is ", memory_limit, "; it must be positive");
}

template <class Engine>
struct FrameQueue<Engine>::State {
  struct Worker {
    Engine engine;
    pipelines::Slot slot;
  };
  struct Flight {
    Worker* worker;  ///< None on the CPU, where the work is done.
    Outputs outputs;
  };

  State(const Engine& engine, const QueueOptions& given)
      : context(engine.context()), options(given) {
    options.validate();
    if (!options.maps_host_memory)
      options.maps_host_memory = is_cuda() && gpu::shares_host_memory(context.device().index);
    hire(engine);
    flights.reserve(options.frames);
  }
  ~State() { abandon_all(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  bool is_cuda() const { return context.device().is_cuda(); }

  Worker& hire(const Engine& model) {
    Engine twin = model.twin();
    pipelines::Slot slot(context, twin.context(), options.maps_host_memory.value_or(false));
    return workers.emplace_back(Worker{std::move(twin), std::move(slot)});
  }

  Worker& idle_worker() {
    for (Worker& worker : workers) {
      if (std::ranges::count(flights, &worker, &Flight::worker) == 0) return worker;
    }
    return hire(workers.front().engine);
  }

  bool is_full() const {
    std::int64_t each = 1;
    for (const Worker& worker : workers) each = std::max(each, worker.engine.memory_bytes());
    const std::int64_t fitting = is_cuda() ? options.memory_limit / each : options.frames;
    return std::ssize(flights) >= std::clamp<std::int64_t>(fitting, 1, options.frames);
  }

  void push(const Frame& frame, bool may_borrow) {
    if (is_full()) fail("queue: it is full with ", flights.size(), " frames; pop one first");
    check_places(context, frame);
    if (!is_cuda()) {
      run_frame(workers.front().engine, frame);
      return flights.push_back({nullptr, frame.outputs});
    }
    Worker& worker = idle_worker();
    try {
      worker.slot.begin();
      const Frame seen = stand_in_for(frame, worker.slot, may_borrow);
      worker.slot.run([&] { run_frame(worker.engine, seen); });
    } catch (...) {
      worker.slot.abandon();
      throw;
    }
    flights.push_back({&worker, frame.outputs});
  }

  Outputs pop() {
    if (flights.empty()) fail("queue: it is empty; push a frame first");
    const Flight oldest = flights.front();
    flights.erase(flights.begin());
    if (oldest.worker != nullptr) oldest.worker->slot.finish();
    return oldest.outputs;
  }

  void abandon_all() noexcept {
    for (const Flight& flight : flights) {
      if (flight.worker != nullptr) flight.worker->slot.abandon();
    }
    flights.clear();
  }

  Context context;
  QueueOptions options;
  std::deque<Worker> workers;
  std::vector<Flight> flights;  ///< The oldest first.
};

template <class Engine>
FrameQueue<Engine>::FrameQueue(const Engine& engine, const QueueOptions& options)
    : state_(std::make_unique<State>(engine, options)) {}

template <class Engine>
FrameQueue<Engine>::~FrameQueue() = default;
template <class Engine>
FrameQueue<Engine>::FrameQueue(FrameQueue&& other) noexcept = default;
template <class Engine>
FrameQueue<Engine>& FrameQueue<Engine>::operator=(FrameQueue&& other) noexcept = default;

template <class Engine>
void FrameQueue<Engine>::push(const Frame& frame) {
  state_->push(frame, state_->options.borrows_images);
}

template <class Engine>
auto FrameQueue<Engine>::pop() -> Outputs {
  return state_->pop();
}

template <class Engine>
void FrameQueue<Engine>::run_batch(const std::vector<Frame>& frames) {
  if (size() > 0) fail("queue: it has ", size(), " frames; a batch needs it empty");
  try {
    for (const Frame& frame : frames) {
      while (is_full()) pop();
      state_->push(frame, true);
    }
    while (size() > 0) pop();
  } catch (...) {
    state_->abandon_all();
    throw;
  }
}

template <class Engine>
int FrameQueue<Engine>::size() const {
  return static_cast<int>(state_->flights.size());
}

template <class Engine>
bool FrameQueue<Engine>::is_full() const {
  return state_->is_full();
}

template <class Engine>
std::int64_t FrameQueue<Engine>::memory_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& [engine, slot] : state_->workers)
    bytes += engine.memory_bytes() + slot.memory_bytes();
  return bytes;
}

template class FrameQueue<StereoMatcher>;
template class FrameQueue<FlowMatcher>;
template class FrameQueue<DepthPipeline>;

}  // namespace costvol
