// Streams, graphs and devices.
#include <cuda_runtime_api.h>

#include <atomic>
#include <thread>

#include "core/gpu.h"
#include "costvol/depth.h"
#include "costvol/diagnosis.h"
#include "costvol/queue.h"
#include "costvol/system.h"
#include "costvol/warp.h"
#include "costvol/window.h"
#include "tests/flow/scenes.h"
#include "tests/ops/fixture.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

class CUDA : public testing::Test {
 protected:
  void SetUp() override {
    need_gpu();
    if (IsSkipped() || HasFatalFailure()) return;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    context = Context::cuda(0, stream);
    options.fill = true;
  }
  void TearDown() override {
    if (stream != nullptr) cudaStreamDestroy(stream);
  }

  Array to_gpu(const ConstView& view) const { return copy_to(context, view, context.device()); }
  Grid<float> on_cpu(const Pair& pair) const {
    return match(Context::cpu(), options, pair).disparity;
  }

  std::shared_ptr<CUgraphExec_st> captured(const std::function<void()>& work) const {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    work();
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
    cudaGraphDestroy(graph);
    return {replay, cudaGraphExecDestroy};
  }

  // Deep images, so that the white level has to be found on the device too.
  static Pair deep_pair(int shift, double gain) {
    const auto view = [&](int offset) {
      return render(300, 200, 1, DType::uint16,
                    [&](int x, int y, int) { return gain * texture(x + offset, y, 0, 9); });
    };
    return {view(0), view(shift)};
  }

  cudaStream_t stream = nullptr;
  Context context = Context::cpu();
  StereoOptions options = options_for(Preset::accurate, {0, 47});
};

TEST_F(CUDA, AGraphReplaysOnNewFrames) {
  for (const auto& [limit, cost] : {std::pair{1 << 30, MatchingCost::census},
                                    {8 << 20, MatchingCost::census},
                                    {1 << 30, MatchingCost::subtract}}) {
    options.memory_limit = limit;
    options.cost = cost;
    StereoMatcher matcher(context, options);
    matcher.reserve(200, 300);
    const Array left(DType::uint16, {200, 300, 1}, context.device());
    const Array right(DType::uint16, {200, 300, 1}, context.device());
    const Array disparity(DType::float32, {200, 300}, context.device());

    const auto replay = captured([&] { matcher.match(left, right, disparity); });
    for (const Pair& pair : {deep_pair(5, 200), deep_pair(31, 4)}) {
      copy(context, pair.left, left);
      copy(context, pair.right, right);
      ASSERT_EQ(cudaGraphLaunch(replay.get(), stream), cudaSuccess);
      EXPECT_TRUE(same_bits(to_grid(context, disparity), on_cpu(pair)));
    }
  }
}

TEST_F(CUDA, AGraphOfABatchReplaysOnNewFrames) {
  FrameQueue queue(StereoMatcher(context, options), {.frames = 2});
  const Array left = to_gpu(deep_pair(0, 200).left);
  const auto new_map = [&] { return Array(DType::float32, {200, 300}, context.device()); };
  const Array rights[] = {to_gpu(left), to_gpu(left), to_gpu(left)};
  const Array maps[] = {new_map(), new_map(), new_map()};
  const auto run_batch = [&] {
    queue.run_batch({{left, rights[0], {maps[0], {}, {}}},
                     {left, rights[1], {maps[1], {}, {}}},
                     {left, rights[2], {maps[2], {}, {}}}});
  };
  run_batch();
  const auto replay = captured(run_batch);
  for (int i = 0; i < 3; ++i) copy(context, deep_pair(5 + i, 200).right, rights[i]);
  ASSERT_EQ(cudaGraphLaunch(replay.get(), stream), cudaSuccess);
  for (int i = 0; i < 3; ++i)
    EXPECT_TRUE(same_bits(to_grid(context, maps[i]), on_cpu(deep_pair(5 + i, 200))));
}

TEST_F(CUDA, AGraphOfFlowReplaysOnNewFrames) {
  for (const FlowOptions& flow_options :
       {FlowOptions{Preset::fast}, {}, {Preset::accurate, MatchingCost::subtract}}) {
    FlowMatcher matcher(context, flow_options);
    matcher.reserve(200, 300);
    const Array first(DType::uint16, {200, 300, 1}, context.device());
    const Array second(DType::uint16, {200, 300, 1}, context.device());
    const Array flow(DType::float32, {200, 300, 2}, context.device());

    const auto replay = captured([&] { matcher.match(first, second, flow); });
    for (const Pair& pair : {deep_pair(5, 200), deep_pair(31, 4)}) {
      copy(context, pair.left, first);
      copy(context, pair.right, second);
      ASSERT_EQ(cudaGraphLaunch(replay.get(), stream), cudaSuccess);
      EXPECT_TRUE(same_bits(component_of(context, flow, 0),
                            flow_between(Context::cpu(), flow_options, pair).u));
    }
  }
}

TEST_F(CUDA, AGraphOfTheDepthPipelineReplaysOnNewFrames) {
  const Array map = render(280, 190, 2, DType::float32,
                           [](int x, int y, int axis) { return 1.03 * (axis == 0 ? x : y); });
  const Rectification maps{{300, 300, 140, 95, 0.1, 0, {{280, 190}}}, {300, 200}, map, map};
  DepthPipeline pipeline(context, maps, options);
  const Array left(DType::uint16, {200, 300, 1}, context.device());
  const Array right(DType::uint16, {200, 300, 1}, context.device());
  const Array depth(DType::float32, pipeline.map_shape(), context.device());
  const Array cloud(DType::float32, pipeline.cloud_shape(), context.device());
  pipeline.reserve(left, right, {depth, cloud});

  const auto replay = captured([&] { pipeline.run(left, right, {depth, cloud}); });
  for (const Pair& pair : {deep_pair(5, 200), deep_pair(31, 4)}) {
    copy(context, pair.left, left);
    copy(context, pair.right, right);
    ASSERT_EQ(cudaGraphLaunch(replay.get(), stream), cudaSuccess);
    Grid<float> expected(280, 190);
    DepthPipeline(Context::cpu(), maps, options).run(pair.left, pair.right, {view_of(expected)});
    EXPECT_EQ(agreement(to_grid(context, depth), expected, 0), 1);
    EXPECT_EQ(agreement(component_of(context, cloud, 2), expected, 0), 1);
  }
}

// With the GPU's own memory pools, and as on a GPU that has none.
class CUDAMemory : public CUDA, public testing::WithParamInterface<bool> {
 protected:
  Context new_context() const {
    const Context plain = Context::cuda(0, stream);
    return GetParam() ? plain : plain.with_allocator(gpu::make_block_list());
  }
  std::shared_ptr<void> borrow(std::int64_t bytes, cudaStream_t on) const {
    return context.allocator().allocate(context.device(), bytes, on);
  }
};
INSTANTIATE_TEST_SUITE_P(, CUDAMemory, testing::Bool(), [](const auto& each) {
  return each.param ? "WithPools" : "WithoutPools";
});

TEST_P(CUDAMemory, ServesTheOperatorsAndSurvivesRunningOut) {
  context = new_context();
  EXPECT_THROW(borrow(std::int64_t{1} << 48, stream), OutOfMemory);
  for (const Operator& op : each_operator(20)) {
    SCOPED_TRACE(op.description);
    const Inputs inputs(op, DType::float16);
    const PlacedCall call(context, op, inputs);
    call.forward();
    call.backward();
    expect_close(call.results(), op.reference(inputs.values, inputs.grad_out), inputs.dtype);
  }
}

TEST_P(CUDAMemory, IsNotReusedBeforeItsStreamHasPassed) {
  context = new_context();
  const Context other = Context::cuda_with_own_stream();
  const Array kept(DType::uint8, {256}, context.device());
  const auto pause = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
  std::shared_ptr<void> memory = borrow(256, stream);
  ASSERT_EQ(cudaMemsetAsync(memory.get(), 1, 256, stream), cudaSuccess);
  context.synchronize();
  ASSERT_EQ(cudaLaunchHostFunc(stream, pause, nullptr), cudaSuccess);
  ASSERT_EQ(cudaMemcpyAsync(kept.data(), memory.get(), 256, cudaMemcpyDefault, stream),
            cudaSuccess);
  memory.reset();
  ASSERT_EQ(cudaMemsetAsync(borrow(256, other.stream()).get(), 2, 256, other.stream()),
            cudaSuccess);
  other.synchronize();
  context.synchronize();
  std::uint8_t first = 0;
  ASSERT_EQ(cudaMemcpy(&first, kept.data(), 1, cudaMemcpyDefault), cudaSuccess);
  EXPECT_EQ(first, 1);
}

TEST_P(CUDAMemory, StaysWithItsGraph) {
  context = new_context();
  void* in_graph = nullptr;
  const auto replay = captured([&] {
    const std::shared_ptr<void> memory = borrow(256, stream);
    in_graph = memory.get();
    cudaMemsetAsync(in_graph, 0, 256, stream);
  });
  EXPECT_NE(borrow(256, stream).get(), in_graph);
  context = Context::cpu();
  ASSERT_EQ(cudaGraphLaunch(replay.get(), stream), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
}

TEST_P(CUDAMemory, AGraphCapturesTheOperatorsFromTheirFirstCall) {
  for (const Operator& op : each_operator(20)) {
    for (const DType dtype : {DType::float32, DType::float16}) {
      SCOPED_TRACE(op.description);
      context = new_context();
      const Inputs inputs(op, dtype);
      PlacedCall call(context, op, inputs);
      const auto placed = [&](std::size_t i, const Array& values, Layout layout) {
        return Placed(context, values, call.inputs[i].dtype(), layout);
      };
      // The first input arrives after the capture, and the others may have to be packed.
      std::vector<Placed> given{placed(0, zeros(inputs[0].shape()), Layout::dense)};
      for (std::size_t i = 1; i < op.inputs.size(); ++i) {
        given.push_back(placed(i, inputs[i], Layout::channels_last));
      }
      call.inputs.assign(given.begin(), given.end());
      const auto replay = captured([&] {
        call.forward();
        call.backward();
      });
      ASSERT_EQ(cudaGraphLaunch(replay.get(), stream), cudaSuccess);
      const Placed arriving = placed(0, inputs[0], Layout::dense);
      copy(context, arriving, given[0]);
      ASSERT_EQ(cudaGraphLaunch(replay.get(), stream), cudaSuccess);
      expect_close(call.results(), op.reference(inputs.values, inputs.grad_out), dtype);
    }
  }
}

TEST_F(CUDA, AGraphCapturesTheWindows) {
  const WindowOptions windows_of_four{4, 2};
  const Array values = Random(1).values({2, 9, 12, 5}, DType::float32);
  const Placed features(context, values, DType::float32);
  const Placed windows(context, poisoned(window_partition_shape(values.shape(), windows_of_four)),
                       DType::float32);
  const Placed merged(context, poisoned(values.shape()), DType::float32);
  const Array expected_mask = zeros(window_mask_shape(values.shape(), windows_of_four));
  const Placed mask(context, poisoned(expected_mask.shape()), DType::float32);
  const auto replay = captured([&] {
    window_partition(context, features, windows, windows_of_four);
    window_merge(context, windows, merged, windows_of_four);
    window_mask(context, values.shape(), mask, windows_of_four);
  });
  EXPECT_TRUE(std::isnan(values_of(mask.values())[0]));
  ASSERT_EQ(cudaGraphLaunch(replay.get(), stream), cudaSuccess);
  window_mask(Context::cpu(1), values.shape(), expected_mask, windows_of_four);
  EXPECT_TRUE(same_values(merged.values(), values));
  EXPECT_TRUE(same_values(mask.values(), expected_mask));
}

TEST_F(CUDA, OperatorsRunOnTheirDataWhicheverDeviceIsCurrent) {
  if (find_gpus().gpus.size() < 2) GTEST_SKIP() << "needs two GPUs";
  const Context second = Context::cuda(1);
  for (const Operator& op : each_operator(20)) {
    const Inputs inputs(op, DType::float16);
    const PlacedCall call(second, op, inputs);
    call.forward();
    call.backward();
    expect_close(call.results(), op.reference(inputs.values, inputs.grad_out), inputs.dtype);
  }
}

TEST_F(CUDA, ACallOnlyEnqueuesBehindEarlierWork) {
  const Pair stale = deep_pair(5, 200);
  const Pair fresh = deep_pair(31, 4);
  const Pair input{to_gpu(stale.left), to_gpu(stale.right)};
  const Pair arriving{to_gpu(fresh.left), to_gpu(fresh.right)};
  const Array disparity(DType::float32, {200, 300}, context.device());
  StereoMatcher matcher(context, options);
  const auto enqueue_frame = [&](const Pair& source) {
    copy(context, source.left, input.left);
    copy(context, source.right, input.right);
    matcher.match(input.left, input.right, disparity);
  };
  // Loading a kernel for its first launch may wait for the device.
  enqueue_frame({to_gpu(stale.left), to_gpu(stale.right)});
  context.synchronize();

  std::atomic<bool> is_open = false;
  const auto hold_stream = [](void* gate) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (!*static_cast<std::atomic<bool>*>(gate) && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    }
  };
  ASSERT_EQ(cudaLaunchHostFunc(stream, hold_stream, &is_open), cudaSuccess);
  enqueue_frame(arriving);
  EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
  is_open = true;
  EXPECT_TRUE(same_bits(to_grid(context, disparity), on_cpu(fresh)));
}

TEST_F(CUDA, RunsOnTheContextsDeviceWhicheverIsCurrent) {
  if (find_gpus().gpus.size() < 2) GTEST_SKIP() << "needs two GPUs";
  const Pair pair = deep_pair(9, 16);
  EXPECT_TRUE(same_bits(match(Context::cuda(1), options, pair).disparity, on_cpu(pair)));
  EXPECT_TRUE(
      same_bits(flow_between(Context::cuda(1), {}, pair), flow_between(Context::cpu(), {}, pair)));
  int current = -1;
  ASSERT_EQ(cudaGetDevice(&current), cudaSuccess);
  EXPECT_EQ(current, 0);
}

TEST_F(CUDA, AUsableGpuIsChosenWithoutComplaint) {
  EXPECT_EQ(find_gpus().gpus.at(0).why_unusable, "");
  EXPECT_EQ(choose_gpu().index, 0);
  EXPECT_THAT(choose_gpu().problems, testing::IsEmpty());
}

TEST_F(CUDA, DiagnosesImagesOnTheDevice) {
  const Pair pair = motorcycle_pair();
  EXPECT_EQ(estimate_range(context, to_gpu(pair.left), to_gpu(pair.right)).max,
            estimate_range(Context::cpu(), pair.left, pair.right).max);
  EXPECT_TRUE(diagnose_pair(context, to_gpu(pair.right), to_gpu(pair.left))
                  .has(PairProblem::Kind::swapped));
}

TEST_F(CUDA, RefusesImagesOnTwoDevices) {
  const Pair pair = deep_pair(9, 16);
  const Array disparity(DType::float32, {200, 300});
  EXPECT_THAT(
      error_from([&] { StereoMatcher(context).match(pair.left, to_gpu(pair.right), disparity); }),
      testing::HasSubstr("left is on cpu and right is on cuda:0"));
  const Array image = zeros({1, 2, 7, 7});
  EXPECT_THAT(error_from([&] { warp(context, image, to_gpu(image), zeros(image.shape())); }),
              testing::HasSubstr("field is on cuda:0"));
  EXPECT_THAT(error_from([&] {
                window_partition(context, image, to_gpu(zeros({1, 7, 7, 7})));
              }),
              testing::HasSubstr("windows is on cuda:0"));
}

}  // namespace
}  // namespace costvol::test
