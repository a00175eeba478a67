// Frames in flight, and batches.
#include "costvol/queue.h"

#include "costvol/depth.h"
#include "costvol/flow.h"
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

using StereoQueue = FrameQueue<StereoMatcher>;
using testing::HasSubstr;

enum class Place { ordinary, pinned, cropped, device };

class Queue : public BackendTest {
 protected:
  // A run of one size, which a GPU replays as a graph, and then another size.
  static Pair pair_number(int i) { return shifted_pair(i < 10 ? 72 : 90, 40, 2 + i); }

  View room(Place place, DType dtype, const Dims& shape) {
    Dims wider = shape;
    wider[1] += place == Place::cropped ? 5 : 0;
    kept.push_back(place == Place::ordinary ? Array(dtype, wider)
                   : place == Place::device ? Array(dtype, wider, context.device())
                                            : Array::pinned(context, dtype, wider));
    return kept.back().slice(1, 0, shape[1]);
  }
  View placed(Place place, const ConstView& image) {
    const View view = room(place, image.dtype(), image.shape());
    copy(context, image, view);
    return view;
  }
  View map_for(Place place, const Pair& pair) {
    return room(place, DType::float32, {pair.left.shape()[0], pair.left.shape()[1]});
  }
  StereoQueue::Frame frame_in(Place place, const Pair& pair) {
    return {placed(place, pair.left),
            placed(place, pair.right),
            {map_for(place, pair), map_for(place, pair), {}}};
  }

  void expect_as_alone(StereoMatcher& matcher, const Pair& pair, const StereoOutputs& found) {
    const StereoOutputs alone = frame_in(Place::ordinary, pair).outputs;
    matcher.match(pair.left, pair.right, alone);
    EXPECT_TRUE(bytes_of(context, found.disparity) == bytes_of(context, alone.disparity));
    EXPECT_TRUE(bytes_of(context, found.confidence) == bytes_of(context, alone.confidence));
  }

  std::vector<Array> kept;
};

TEST_P(Queue, GivesEachFrameInOrderWithTheBitsThatItHasAlone) {
  StereoMatcher matcher(context, options_for(Preset::fast, {0, 15}));
  for (int variant = 0; variant < (context.device().is_cuda() ? 16 : 1); ++variant) {
    SCOPED_TRACE(variant);
    const auto place = static_cast<Place>(variant / 4);
    FrameQueue queue(
        matcher,
        {.frames = 3, .borrows_images = variant % 2 == 1, .maps_host_memory = variant % 4 > 1});
    std::vector<StereoOutputs> results;
    for (int i = 0; i < 12; ++i) {
      while (queue.is_full()) results.push_back(queue.pop());
      queue.push(frame_in(place, pair_number(i)));
    }
    EXPECT_EQ(queue.size(), 3);
    while (queue.size() > 0) results.push_back(queue.pop());
    for (int i = 0; i < 12; ++i) expect_as_alone(matcher, pair_number(i), results.at(i));
  }
}

TEST_P(Queue, LetsACameraReuseItsImagesAtOnce) {
  StereoMatcher matcher(context, options_for(Preset::fast, {0, 15}));
  for (const Place place : {Place::pinned, Place::device}) {
    FrameQueue queue(matcher, {.maps_host_memory = true});
    const View left = placed(place, pair_number(0).left);
    const View right = placed(place, pair_number(0).right);
    for (int i = 0; i < 4; ++i) {
      copy(context, pair_number(i).right, right);
      queue.push({left, right, frame_in(place, pair_number(i)).outputs});
    }
    for (int i = 0; i < 4; ++i)
      expect_as_alone(matcher, {pair_number(0).left, pair_number(i).right}, queue.pop());
  }
}

TEST_P(Queue, RunsABatchOfAnySizesWithinItsMemoryLimit) {
  StereoMatcher matcher(context, options_for(Preset::accurate, {0, 15}));
  std::vector<StereoQueue::Frame> batch;
  for (const int i : {11, 1, 2}) batch.push_back(frame_in(Place::device, pair_number(i)));
  FrameQueue roomy(matcher);
  FrameQueue tight(matcher, {.memory_limit = 1});
  for (StereoQueue* queue : {&roomy, &tight}) {
    queue->run_batch(batch);
    expect_as_alone(matcher, pair_number(11), batch[0].outputs);
    expect_as_alone(matcher, pair_number(2), batch[2].outputs);
  }
  EXPECT_LT(tight.memory_bytes(), 1.5 * matcher.memory_bytes());
}

TEST_P(Queue, CarriesFlow) {
  FlowMatcher matcher(context, {Preset::fast});
  FrameQueue queue(matcher, {.frames = 1});
  for (int i = 0; i < 3; ++i) {
    const auto [first, second] = pair_number(i);
    const Array alone(DType::float32, {40, 72, 2});
    matcher.match(first, second, alone);
    queue.push({first, second, {room(Place::pinned, DType::float32, alone.shape()), {}, {}}});
    EXPECT_TRUE(bytes_of(context, queue.pop().flow) == bytes_of(context, alone));
  }
}

TEST_P(Queue, CarriesDepthAndHealth) {
  const Array map = render(64, 36, 2, DType::float32,
                           [](int x, int y, int axis) { return 1.05 * (axis == 0 ? x : y); });
  DepthPipeline pipeline(context, {{50, 50, 32, 18, 0.1, 0, {{64, 36}}}, {72, 40}, map, map},
                         options_for(Preset::fast, {0, 15}), {.max_depth = 2});
  FrameQueue queue(pipeline, {.frames = 1});
  for (int i = 0; i < 3; ++i) {
    const auto [left, right] = pair_number(i);
    const Array alone(DType::uint16, pipeline.map_shape());
    StereoHealth healths[2] = {};
    pipeline.run(left, right, {.depth = alone, .health = healths});
    queue.push(
        {left,
         right,
         {.depth = room(Place::ordinary, DType::uint16, alone.shape()), .health = healths + 1}});
    EXPECT_TRUE(bytes_of(context, queue.pop().depth) == bytes_of(context, alone));
    EXPECT_GT(healths[0].density, 0.5);
    EXPECT_EQ(healths[1].density, healths[0].density);
  }
}

TEST_P(Queue, RefusesWhatItCannotDoAndGoesOn) {
  StereoMatcher matcher(context, options_for(Preset::fast, {0, 15}));
  EXPECT_THAT(error_from([&] { FrameQueue(matcher, {.frames = 0}); }), HasSubstr("frames is 0"));
  FrameQueue queue(matcher, {.frames = 1});
  EXPECT_THAT(error_from([&] { queue.pop(); }), HasSubstr("it is empty"));

  const StereoQueue::Frame good = frame_in(Place::ordinary, pair_number(1));
  StereoQueue::Frame bad = good;
  bad.outputs.confidence = bad.outputs.disparity;
  EXPECT_THAT(error_from([&] { queue.push(bad); }), HasSubstr("same memory"));
  bad.outputs.confidence = map_for(Place::ordinary, pair_number(11));
  EXPECT_THAT(error_from([&] { queue.run_batch({good, bad}); }), HasSubstr("confidence has shape"));
  EXPECT_EQ(queue.size(), 0);

  queue.push(good);
  EXPECT_THAT(error_from([&] { queue.push(good); }), HasSubstr("it is full"));
  EXPECT_THAT(error_from([&] { queue.run_batch({good}); }), HasSubstr("needs it empty"));
  expect_as_alone(matcher, pair_number(1), queue.pop());
}

COSTVOL_RUN_ON(Queue, both_devices());

}  // namespace
}  // namespace costvol::test
