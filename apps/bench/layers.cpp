// Times the refiner's 3x3 layers at their sizes in a KITTI frame, in turns with oneDNN or cuDNN.
// It is a program of its own, so that costvol-bench needs neither.
#include <iomanip>
#include <iostream>

#include "kernels/network/layer.h"
#include "layer_peers.h"
#include "network/weights.h"
#include "timer.h"

namespace costvol::bench {
namespace {

void time_layer(const Context& context, const network::Layer& layer, int shift) {
  const Size size = network::cells_of({1242, 375}, shift);
  Arena measure;
  network::take_sheets(measure, size, 2 * layer.input_quads());
  const Array memory(DType::uint8, {measure.used()}, context.device());
  copy(context, ConstView(std::vector<std::uint8_t>(measure.used()).data(), {measure.used()}),
       memory);
  Arena arena(memory.data());
  const int quads = layer.input_quads();
  const network::Sheets both = network::take_sheets(arena, size, 2 * quads);
  const auto own = [&] {
    with_backend(context, context.device(), [&](const auto& backend) {
      network::convolve(backend, layer, both.part(0, quads), both.part(quads, quads));
    });
  };
  const bool is_gpu = context.device().is_cuda();
  const auto peer = is_gpu ? make_cudnn_layer(context, size, layer.inputs)
                           : make_onednn_layer(size, layer.inputs);

  // One launch is shorter than an event's own delay.
  constexpr int kCalls = 10;
  const std::unique_ptr<Timer> timer = make_timer(context);
  const auto microseconds = [&](const std::function<void()>& work) {
    return 1e6 / kCalls * timer->seconds_for([&] {
      for (int i = 0; i < kCalls; ++i) work();
    });
  };
  std::vector<double> own_times;
  std::vector<double> peer_times;
  for (int round = 0; round < 31; ++round) {
    own_times.push_back(microseconds(own));
    if (peer) peer_times.push_back(microseconds(peer));
  }
  std::cout << to_string(context.device()) << ' ' << size.width << 'x' << size.height << 'x'
            << layer.inputs << ": " << std::fixed << std::setprecision(1) << median(own_times)
            << " us";
  if (peer) std::cout << (is_gpu ? ", cuDNN " : ", oneDNN ") << median(peer_times) << " us";
  std::cout << '\n';
}

void time_layers(const Context& context) {
  const network::Weights weights(context, network::Task::stereo, {});
  for (int shift = 0; shift <= network::kQuarterShift + 1; ++shift) {
    const int channels = network::hidden_channels(std::min(shift, network::kQuarterShift));
    const auto is_wanted = [&](const network::Layer& layer) {
      return layer.side == 3 && layer.inputs == channels;
    };
    time_layer(context, *std::ranges::find_if(weights.layers(), is_wanted), shift);
  }
}

}  // namespace
}  // namespace costvol::bench

int main() {
  try {
    // Give oneDNN one thread too, with OMP_NUM_THREADS=1: more would spin during the other's turn.
    costvol::bench::time_layers(costvol::Context::cpu(1));
    if (const auto best = costvol::Context::automatic(); best.device().is_cuda())
      costvol::bench::time_layers(best);
  } catch (const std::exception& error) {
    std::cerr << "costvol-bench-layers: error: " << error.what() << '\n';
    return 1;
  }
}
