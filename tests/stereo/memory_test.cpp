// The memory limit, and allocation.
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "costvol/depth.h"
#include "costvol/flow.h"
#include "costvol/motion.h"
#include "costvol/queue.h"
#include "stereo/tiling.h"
#include "stereo/workspace.h"
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

#if !COSTVOL_SANITIZED  // Sanitizers bring their own operator new.
namespace {
std::atomic<std::int64_t> allocations = 0;
}

// Not inlined, or GCC would see a `free` of what `new` returned.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
#endif

namespace costvol::test {
namespace {

using testing::HasSubstr;

void expect_exact_cover(const stereo::Split& split) {
  int covered = 0;
  for (int part = 0; part < split.count; ++part) {
    ASSERT_EQ(split.core(part).begin, covered);
    ASSERT_GT(split.core(part).length(), 0);
    ASSERT_LE(split.extent(part).length(), split.longest_extent());
    covered = split.core(part).end;
  }
  EXPECT_EQ(covered, split.length);
}

stereo::Settings settings_for(Size size, int count, Preset preset = Preset::accurate) {
  return stereo::resolve_settings(options_for(preset, {0, count - 1}), size);
}

TEST(Tiling, HoldsTheLimitForAnyImage) {
  constexpr std::int64_t kLimit = std::int64_t{2} << 30;
  const Size sizes[] = {{1, 1},           {1242, 375},     {4000, 3000},      {12000, 9000},
                        {1'000'000, 200}, {40, 1'000'000}, {100'000, 100'000}};
  for (const Size size : sizes) {
    for (const int count : {1, 128, 1000, 2000}) {
      const stereo::Settings settings = settings_for(size, count, kPresets[count / 1000 % 2]);
      const stereo::Tiling tiling = stereo::plan_tiles(size, settings, kLimit);
      EXPECT_LE(tile_bytes(stereo::largest_tile_shape(tiling.largest_tile(), settings)), kLimit);
      expect_exact_cover(tiling.rows);
      expect_exact_cover(tiling.columns);
    }
  }
  EXPECT_TRUE(stereo::plan_tiles({1920, 1080}, settings_for({1920, 1080}, 256), kLimit).is_whole());
}

TEST(Tiling, SaysHowLargeTheLimitMustBe) {
  const auto plan_within = [](std::int64_t limit) {
    stereo::plan_tiles({1242, 375}, settings_for({1242, 375}, 128), limit);
  };
  const std::string message = error_from([&] { plan_within(1000); });
  ASSERT_THAT(message,
              HasSubstr("limit is 1000 bytes, and 1242x375 with 128 disparities needs at least "));
  const std::int64_t least = std::stoll(message.substr(message.find("least ") + 6));
  EXPECT_NO_THROW(plan_within(least));
  EXPECT_THROW(plan_within(least - 1), InvalidArgument);
}

using Memory = BackendTest;

TEST_P(Memory, TilesChangeLittle) {
  const Pair pair = motorcycle_pair();
  for (const auto& [preset, limit] :
       {std::pair{Preset::fast, 16 << 20}, {Preset::accurate, 6 << 20}}) {
    StereoOptions options = options_for(preset, {0, 63});
    const StereoResult whole = match(context, options, pair);
    options.memory_limit = limit;
    StereoMatcher matcher(context, options);
    const StereoResult tiled = match(matcher, pair.left, pair.right);
    EXPECT_LE(matcher.memory_bytes(), limit);
    // The refiner looks further than tiles overlap.
    const double least = preset == Preset::fast ? 0.99 : 0.96;
    EXPECT_GT(agreement(tiled.disparity, whole.disparity, 0.5), least);
    EXPECT_GT(agreement(tiled.right_disparity, whole.right_disparity, 0.5), least);
    EXPECT_GT(agreement(tiled.confidence, whole.confidence, 0.1), least);
  }
}

TEST_P(Memory, GrowsOnlyForALargerFrame) {
  StereoMatcher matcher(context, options_for(Preset::accurate, {0, 31}));
  EXPECT_EQ(matcher.memory_bytes(), 0);
  matcher.reserve(100, 200);
  const std::int64_t reserved = matcher.memory_bytes();
  for (const Pair& pair : {box_pair(200, 100), box_pair(90, 100), box_pair(200, 7)}) {
    match(matcher, pair.left, pair.right);
    EXPECT_EQ(matcher.memory_bytes(), reserved);
  }
  matcher.reserve(101, 200);
  EXPECT_GT(matcher.memory_bytes(), reserved);
}

#if !COSTVOL_SANITIZED
std::size_t heap() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

TEST_P(Memory, ALaterFrameAllocatesNothing) {
  const Array image = copy_to(
      context,
      render(300, 200, 3, DType::uint16, [](int x, int y, int c) { return 9 * texture(x, y, c); }),
      context.device());
  const auto new_map = [&] { return Array(DType::float32, {200, 300}, context.device()); };
  const Array maps[] = {new_map(), new_map(), new_map()};
  for (const auto& [limit, cost] :
       {std::pair<std::int64_t, MatchingCost>{1 << 30, MatchingCost::census},
        {8 << 20, MatchingCost::census},
        {1 << 30, MatchingCost::subtract}}) {
    StereoOptions options = options_for(Preset::accurate, {0, 31});
    options.fill = true;
    options.cost = cost;
    options.memory_limit = limit;
    StereoMatcher matcher(context, options);
    matcher.match(image, image, {maps[0], maps[1], maps[2]});
    const std::int64_t before = allocations;
    matcher.match(image, image, {maps[0], maps[1], maps[2]});
    EXPECT_EQ(allocations, before);
    EXPECT_GT(before, 0);
  }
}

TEST_P(Memory, ALaterFlowFrameAllocatesNothing) {
  const Pair pair = box_pair(300, 200);
  const Array first = copy_to(context, pair.left, context.device());
  const Array second = copy_to(context, pair.right, context.device());
  const Array flow(DType::float32, {200, 300, 2}, context.device());
  const Array confidence(DType::float32, {200, 300}, context.device());
  const Array occlusion(DType::uint8, {200, 300}, context.device());
  for (const MatchingCost cost : {MatchingCost::census, MatchingCost::multiply}) {
    FlowMatcher matcher(context, {Preset::accurate, cost});
    matcher.match(first, second, {flow, confidence, occlusion});
    matcher.match(first, second, flow, flow);  // A GPU loads each kernel at its first launch.
    const std::int64_t before = allocations;
    matcher.match(first, second, {flow, confidence, occlusion}, flow);
    EXPECT_EQ(allocations, before);
  }
}

TEST_P(Memory, TenThousandDepthFramesAllocateNothing) {
  const Array map = render(48, 24, 2, DType::float32,
                           [](int x, int y, int axis) { return 0.9 * (axis == 0 ? x : y); });
  DepthPipeline pipeline(context, {{50, 50, 24, 12, 0.1, 0, {{48, 24}}}, {48, 24}, map, map},
                         options_for(Preset::fast, {0, 7}), {.min_confidence = 0.1F});
  const Pair pair = box_pair(48, 24);
  const Array left = copy_to(context, pair.left, context.device());
  const Array right = copy_to(context, pair.right, context.device());
  const Array depth(DType::uint16, pipeline.map_shape());
  const Array cloud(DType::float32, pipeline.cloud_shape(), context.device());
  const Array voxels(DType::float32, pipeline.voxels_shape(), context.device());
  const Array scan(DType::float32, {pipeline.scan_layout().bearings}, context.device());
  const DepthOutputs outputs{
      .depth = depth, .cloud = cloud, .obstacles = {.voxels = voxels, .scan = scan}};
  pipeline.run(left, right, outputs);
  const std::int64_t before = allocations;
  const std::int64_t held = pipeline.memory_bytes();
  const std::size_t heap_before = heap();
  const int frames = shrinks_tests() ? 100 : 10'000;
  for (int frame = 0; frame < frames; ++frame) pipeline.run(left, right, outputs);
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(pipeline.memory_bytes(), held);
  if (shrinks_tests()) return;  // Racecheck's own records grow on this heap.
  EXPECT_LT(heap(), heap_before + 10'000);
}

TEST_P(Memory, ALaterMotionFrameAllocatesNothing) {
  MotionPipeline pipeline(context, {{50, 50, 48, 24, 0.1, 0, {{96, 48}}}, {96, 48}});
  const Pair pair = box_pair(96, 48);
  const Array left = copy_to(context, pair.left, context.device());
  const Array right = copy_to(context, pair.right, context.device());
  const Array flow(DType::float32, {48, 96, 2}, context.device());
  // A GPU loads each kernel at its first launch.
  for (int frame = 0; frame < 2; ++frame) pipeline.run(left, right, {.flow = flow});
  const std::int64_t before = allocations;
  EXPECT_TRUE(pipeline.run(left, right, {.flow = flow}));
  EXPECT_EQ(allocations, before);
}

TEST_P(Memory, FiveThousandQueuedFramesAllocateNothing) {
  FrameQueue queue(StereoMatcher(context, options_for(Preset::fast, {0, 7})), {.frames = 2});
  const Pair pair = box_pair(32, 12);
  const Array maps[] = {Array(DType::float32, {12, 32}),
                        Array::pinned(context, DType::float32, {12, 32})};
  const auto run = [&](int frames) {
    for (int frame = 0; frame < frames; ++frame) {
      if (queue.is_full()) queue.pop();
      queue.push({pair.left, pair.right, {maps[frame % 2], {}, {}}});
    }
  };
  run(10);
  const std::int64_t before = allocations;
  const std::size_t heap_before = heap();
  run(shrinks_tests() ? 20 : 5000);
  EXPECT_EQ(allocations, before);
  if (shrinks_tests()) return;
  EXPECT_LT(heap(), heap_before + 10'000);
}

TEST_P(Memory, VolumesAboveTwoToThe31Work) {
  const int height = shrinks_tests() ? 16 : 2060;
  const Pair pair = shifted_pair(2100, height, 900);
  const Array disparity(DType::float32, {height, 2100});
  constexpr std::int64_t kRoomy = std::int64_t{8} << 30;
  for (const auto& [preset, limit] : {std::pair{Preset::fast, StereoOptions().memory_limit},
                                      {Preset::fast, kRoomy},
                                      {Preset::accurate, kRoomy / 2}}) {
    StereoOptions options = options_for(preset, {0, 1023});
    options.memory_limit = limit;
    StereoMatcher matcher(context, options);
    matcher.match(pair.left, pair.right, disparity);
    EXPECT_LE(matcher.memory_bytes(), limit);
    EXPECT_GT(share_near(to_grid(context, disparity), 900, 0.5, 900, 2100), 0.999);
  }
}

TEST_P(Memory, RunningOutIsAnErrorThatTheMatcherSurvives) {
  StereoOptions options = options_for(Preset::fast, {0, 999'999});
  options.memory_limit = std::int64_t{1} << 60;
  StereoMatcher matcher(context, options);
  EXPECT_THAT(error_from<OutOfMemory>([&] { matcher.reserve(1000, 1'000'000); }),
              HasSubstr("MiB were needed; to go on, set memory_limit"));
  const Pair pair = shifted_pair(60, 40, 4);
  EXPECT_NEAR(match(matcher, pair.left, pair.right).disparity(30, 20), 4, 0.1);
}
#endif

COSTVOL_RUN_ON(Memory, both_devices());

}  // namespace
}  // namespace costvol::test
