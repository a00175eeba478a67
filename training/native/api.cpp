// What training/bench.py calls: the renderer, the matchers as far as their clues, and the refiner's
// steps without its layers. All memory is the caller's, on the bench's device.
#include <bit>

#include "flow/pipeline.h"
#include "stereo/refinement.h"
#include "training/native/render.h"
#include "training/native/shots.h"

namespace costvol::training {
namespace {

using network::Sheets;
using network::Task;

/// A layer that hands its input on, which brings a fused step's channels to the caller.
class Identity {
 public:
  Identity(const Context& context, int channels) {
    const network::LayerShape shape{channels, channels, 1};
    const std::int64_t weights = std::int64_t{2} * channels;
    std::vector<std::int32_t> words(weights +
                                    std::int64_t{shape.groups()} * shape.quads_per_group());
    for (int i = 0; i < channels; ++i) {
      words[channels + i] = std::bit_cast<std::int32_t>(1.0F);
      words[weights + std::int64_t{i / network::kGroup} * shape.quads_per_group() +
            std::int64_t{i / network::kQuad} * network::kGroup + i % network::kGroup] =
          1 << 8 * (i % network::kQuad);
    }
    const ConstView bytes(reinterpret_cast<const std::uint8_t*>(words.data()),
                          {4 * std::ssize(words)});
    memory_ = copy_to(context, bytes, context.device());
    const auto* const data = static_cast<const std::int32_t*>(memory_.data());
    layer = {shape, data, reinterpret_cast<const float*>(data + channels), data + weights};
  }

  network::Layer layer{};

 private:
  Array memory_;
};

struct Bench {
  Context context;
  Task task;
  Size size;
  std::vector<Identity> features{};
  std::vector<Identity> heads{};
  matching::WorkingMemory memory{};
  matching::StageObserver nobody{};

  template <class Work>
  void on_backend(const Work& work) const {
    with_backend(context, context.device(), work);
  }

  template <class Work>
  void with_refiner(void* block, const Work& work) const {
    const auto workspace = network::Workspace::at(block, size, task);
    on_backend([&]<class Backend>(const Backend& backend) {
      if (task == Task::stereo)
        return work(backend, network::Refiner<Task::stereo, Backend>(backend, workspace));
      work(backend, network::Refiner<Task::flow, Backend>(backend, workspace));
    });
  }

  Sheets sheets_at(void* data, int stage, int count) const {
    Arena measure;
    Sheets sheets = network::take_sheets(
        measure, network::cells_of(size, network::kStageShifts.at(stage)), count);
    sheets.data = static_cast<std::int32_t*>(data);
    return sheets;
  }

  template <class Backend>
  Sheets match_stereo(const Backend& backend, const ConstView& left, const ConstView& right,
                      DisparityRange range) {
    StereoOptions options;
    options.range = range;
    const stereo::Settings settings = stereo::resolve_settings(options, size);
    const stereo::TileShape shape = stereo::tile_shape(backend, size, settings);
    memory.grow(context, tile_bytes(shape), 0);
    Arena arena(memory.data());
    const stereo::TileMemory tile(arena, shape);
    const stereo::Pipeline pipeline(backend, settings, tile.full, nobody);
    pipeline.take_image(stereo::Side::left, left, kWhite, {});
    pipeline.take_image(stereo::Side::right, right, kWhite, {});
    pipeline.describe();
    pipeline.find_winners(stereo::Side::left);
    const auto found = pipeline.find_disparity(stereo::Side::left);
    return stereo::Refinement(backend, settings, tile.full, nobody)
        .gather_clues(stereo::Side::left, found)
        .all;
  }

  template <class Backend>
  Sheets match_flow(const Backend& backend, const ConstView& first, const ConstView& second) {
    const flow::Settings settings = flow::settings_for({});
    memory.grow(context, bytes_for<flow::Workspace>(size, settings), 0);
    Arena arena(memory.data());
    const flow::Workspace workspace(arena, size, settings);
    const flow::Pipeline pipeline(backend, settings, workspace, nobody);
    pipeline.take_second(second, kWhite);
    pipeline.take_first(first, kWhite);
    pipeline.find_flow();
    return pipeline.gather_clues().all;
  }

  static constexpr WhiteLevel kWhite{255};
};

// An exception cannot pass through ctypes, so each call gives its message or null.
template <class Work>
const char* guarded(const Work& work) {
  thread_local std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

}  // namespace

/// Offsets count 32-bit words from the start of a refiner's memory.
struct StageLayout {
  std::int64_t shift, candidates, features, hidden, head, width, height, stride, chosen;
};
struct MemoryLayout {
  std::int64_t scene_bytes, words, clues, clue_words, first;
  StageLayout stages[network::kStageShifts.size()];
};

#pragma GCC visibility push(default)
extern "C" {

/// A negative `gpu` means the CPU.
const char* open_bench(void** handle, MemoryLayout* layout, int components, int width, int height,
                       int gpu, CudaStream stream) {
  return guarded([&] {
    auto bench =
        std::make_unique<Bench>(Bench{gpu < 0 ? Context::cpu() : Context::cuda(gpu, stream),
                                      static_cast<Task>(components),
                                      {width, height}});
    const std::int64_t bytes = bytes_for<network::Workspace>(bench->size, bench->task);
    const std::shared_ptr<void> block = allocate({}, bytes);
    const auto offset_of = [&](const Sheets& sheets) {
      return sheets.data - static_cast<std::int32_t*>(block.get());
    };
    const network::Clues clues =
        network::Workspace::at(block.get(), bench->size, bench->task).clues;
    *layout = {sizeof(Scene),
               bytes / 4,
               offset_of(clues.all),
               clues.all.count * clues.all.sheet_stride(),
               offset_of(clues.first.sheets),
               {}};
    bench->with_refiner(block.get(), [&](const auto& /*backend*/, const auto& refiner) {
      for (int stage = 0; stage < std::ssize(network::kStageShifts); ++stage) {
        const int shift = network::kStageShifts[stage];
        const int candidates = network::candidate_count(shift);
        const int features = network::kCellChannels + candidates * network::kCandidateChannels;
        const int head = round_up(candidates + components + 1, network::kGroup);
        const Sheets& chosen = refiner.chosen(stage).sheets;
        layout->stages[stage] = {shift,
                                 candidates,
                                 features,
                                 network::hidden_channels(shift),
                                 head,
                                 chosen.size.width,
                                 chosen.size.height,
                                 chosen.stride,
                                 offset_of(chosen)};
        bench->features.emplace_back(bench->context, features);
        bench->heads.emplace_back(bench->context, head);
      }
    });
    *handle = bench.release();
  });
}

void close_bench(void* handle) { delete static_cast<Bench*>(handle); }

/// `scene` is on the host here, and on the device for `render_scene`.
const char* invent_scene(void* handle, std::uint64_t seed, Scene* scene) {
  const auto& bench = *static_cast<Bench*>(handle);
  return guarded([&] { *scene = *make_scene(seed, bench.size, bench.task == Task::stereo); });
}

const char* render_scene(void* handle, const Scene* scene, Vec* radiance, Truth* truth) {
  const auto& bench = *static_cast<Bench*>(handle);
  return guarded([&] {
    bench.on_backend([&](const auto& backend) {
      render(backend, {scene, bench.size, radiance, truth});
    });
  });
}

/// `images` is (2, height, width, 3).
const char* find_clues(void* handle, const std::uint8_t* images, int lowest, int highest,
                       std::uint8_t* clues) {
  return guarded([&] {
    auto& bench = *static_cast<Bench*>(handle);
    const Device device = bench.context.device();
    const Dims shape{bench.size.height, bench.size.width, 3};
    const ConstView first(images, shape, device);
    const ConstView second(images + element_count(shape), shape, device);
    bench.on_backend([&](const auto& backend) {
      const Sheets found = bench.task == Task::stereo
                               ? bench.match_stereo(backend, first, second, {lowest, highest})
                               : bench.match_flow(backend, first, second);
      const Dims bytes{4 * found.sheet_stride() * found.count};
      copy(bench.context,
           ConstView(reinterpret_cast<const std::uint8_t*>(found.data), bytes, device),
           View(clues, bytes, device));
    });
  });
}

const char* weigh(void* handle, void* memory, int stage, void* features) {
  return guarded([&] {
    const auto& bench = *static_cast<Bench*>(handle);
    const network::Layer& layer = bench.features.at(stage).layer;
    bench.with_refiner(memory, [&](const auto& backend, const auto& refiner) {
      refiner.propose(stage);
      encode(backend, refiner.weighing(stage, {}), layer,
             bench.sheets_at(features, stage, layer.input_quads()));
    });
  });
}

const char* choose(void* handle, void* memory, int stage, void* head, void* candidates) {
  return guarded([&] {
    const auto& bench = *static_cast<Bench*>(handle);
    const network::Layer& layer = bench.heads.at(stage).layer;
    bench.with_refiner(memory, [&](const auto& backend, const auto& refiner) {
      decode(backend, bench.sheets_at(head, stage, layer.input_quads()), layer,
             refiner.choice(stage, bench.sheets_at(candidates, stage, 0)));
    });
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace costvol::training
