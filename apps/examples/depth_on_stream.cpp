// The depth pipeline on a program's own CUDA stream and memory, replayed as one graph:
//
//   depth-on-stream CALIBRATION LEFT RIGHT CLOUD
#include <costvol/depth.h>
#include <costvol/io.h>
#include <costvol/opencv_rectification.h>
#include <cuda_runtime_api.h>

#include <chrono>
#include <iostream>

namespace {

constexpr int kFrames = 100;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void run(char** arguments) {
  using costvol::Array;
  const costvol::StereoRig rig = costvol::read_rig(arguments[0]);
  const Array host_left = costvol::read_image(arguments[1]);
  const Array host_right = costvol::read_image(arguments[2]);

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const costvol::Context context = costvol::Context::cuda(0, stream);
  costvol::StereoOptions matching;
  matching.preset = costvol::Preset::fast;
  costvol::DepthOptions options;
  options.max_depth = 20;
  // From the optical frame to a robot's: x forward, y left and z up.
  options.transform.linear() << 0, 0, 1, -1, 0, 0, 0, -1, 0;
  costvol::DepthPipeline pipeline(
      context, costvol::opencv::rectification_for(rig, costvol::image_size(host_left)), matching,
      options);

  // A camera's driver would fill these, and any pointer to GPU memory can be viewed instead.
  const Array left = costvol::copy_to(context, host_left, context.device());
  const Array right = costvol::copy_to(context, host_right, context.device());
  const Array cloud(costvol::DType::float32, pipeline.cloud_shape(), context.device());
  costvol::DepthOutputs outputs;
  outputs.cloud = cloud;
  pipeline.reserve(left, right, outputs);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t frame = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  pipeline.run(left, right, outputs);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&frame, graph, 0));

  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kFrames; ++i) check(cudaGraphLaunch(frame, stream));
  check(cudaStreamSynchronize(stream));
  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
  std::cout << spent.count() / kFrames << " ms a frame\n";

  costvol::write_cloud(arguments[3], costvol::copy_to(context, cloud, costvol::Device::cpu()));
  check(cudaGraphExecDestroy(frame));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: depth-on-stream CALIBRATION LEFT RIGHT CLOUD");
  run(argv + 1);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
