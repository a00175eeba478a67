// The thread pool, several users at once, and fork. ThreadSanitizer runs this file.
#include <sys/wait.h>
#include <unistd.h>

#include <barrier>
#include <cstring>
#include <thread>

#include "core/backend.h"
#include "costvol/depth.h"
#include "tests/flow/scenes.h"
#include "tests/ops/fixture.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

// Returns only if `count` jobs really run at the same time.
void meet_on(Executor& executor, int count) {
  std::barrier meeting(count);
  executor.run(count, [&](int /*index*/) { meeting.arrive_and_wait(); });
}

TEST(ThreadPool, RunsEachJobOnce) {
  const Context context = Context::cpu(4);
  meet_on(context.executor(), 4);
  for (int count = 0; count < 200; ++count) {
    std::vector<int> runs(count);
    context.executor().run(count, [&](int index) { ++runs[index]; });
    ASSERT_EQ(runs, std::vector<int>(count, 1));
  }
}

TEST(ThreadPool, WakesItsSleepers) {
  const Context context = Context::cpu(3);
  for (int round = 0; round < 5; ++round) {
    std::barrier meeting(3);
    std::atomic<int> finished = 0;
    // The caller has job 0, and falls asleep while it waits for the others.
    context.executor().run(3, [&](int index) {
      meeting.arrive_and_wait();
      std::this_thread::sleep_for(std::chrono::milliseconds(2 * index));
      ++finished;
    });
    EXPECT_EQ(finished, 3);
  }
}

TEST(ThreadPool, SharesOutEachRangeOnce) {
  for (const int threads : {1, 3, 70}) {
    const Context context = Context::cpu(threads);
    for (const auto& [count, grain] : {std::pair{0, 1}, {1, 4}, {5, 1}, {200, 1}, {1001, 7}}) {
      std::vector<int> lengths(count);
      Cpu(context.executor()).for_ranges(count, grain, [&](int begin, int end) {
        lengths[begin] += end - begin;
      });
      for (int i = 0; i < count; ++i)
        ASSERT_EQ(lengths[i], i % grain == 0 ? std::min(grain, count - i) : 0);
    }
  }
}

TEST(ThreadPool, HandsAKernelsExceptionToTheCaller) {
  const Context context = Context::cpu(4);
  const auto throwing = [](int /*y*/) { throw Error("from a row"); };
  EXPECT_EQ(error_from<Error>([&] { Cpu(context.executor()).for_rows(500, throwing); }),
            "from a row");
}

// Runs the jobs backwards on the calling thread.
class BackwardExecutor final : public Executor {
 public:
  int concurrency() const override { return 5; }
  void run(int count, const std::function<void(int)>& job) override {
    jobs += count;
    while (count > 0) job(--count);
  }
  int jobs = 0;
};

TEST(Threads, DoNotChangeStereo) {
  const Pair pair = box_pair(200, 120);
  const StereoOptions options = options_for(Preset::accurate, {0, 31});
  const StereoResult expected = match(Context::cpu(1), options, pair);
  for (const int threads : {2, 7, 40}) {
    expect_same(match(Context::cpu(threads), options, pair), expected);
  }
  const auto executor = std::make_shared<BackwardExecutor>();
  expect_same(match(Context::cpu(executor), options, pair), expected);
  EXPECT_GT(executor->jobs, 0);
}

// Two users share a context, and two have their own.
void run_at_once(const std::function<void(const Context&)>& work) {
  const Context shared = Context::cpu(2);
  std::vector<std::jthread> users;
  for (const Context& context : {shared, shared, Context::cpu(7), Context::cpu(40)}) {
    users.emplace_back(work, context);
  }
}

TEST(Threads, SeveralStereoMatchersRunAtOnce) {
  const Pair pair = box_pair(200, 120);
  for (const auto& [preset, cost] : {std::pair{Preset::fast, MatchingCost::census},
                                     {Preset::accurate, MatchingCost::census},
                                     {Preset::accurate, MatchingCost::subtract}}) {
    StereoOptions options = options_for(preset, {0, 31});
    options.cost = cost;
    options.fill = true;
    const StereoResult expected = match(Context::cpu(1), options, pair);
    run_at_once(
        [&](const Context& context) { expect_same(match(context, options, pair), expected); });
  }
}

TEST(Threads, SeveralFlowMatchersRunAtOnce) {
  const Pair pair = square_pair(120, 260, {20, 90, 60, 25, -12});
  for (const MatchingCost cost : kFlowCosts) {
    const FlowOptions options{Preset::accurate, cost};
    const FlowResult expected = flow_between(Context::cpu(1), options, pair);
    run_at_once([&](const Context& context) {
      EXPECT_TRUE(same_bits(flow_between(context, options, pair), expected));
    });
  }
}

TEST(Threads, SeveralDepthPipelinesRunAtOnce) {
  const Pair pair = box_pair(200, 120);
  const Array map = render(200, 120, 2, DType::float32,
                           [](int x, int y, int axis) { return 0.9 * (axis == 0 ? x : y); });
  const auto cloud_from = [&](const Context& context) {
    DepthPipeline pipeline(context,
                           {{200, 200, 100, 60, 0.1, 0, {{200, 120}}}, {200, 120}, map, map},
                           options_for(Preset::fast, {0, 31}));
    const Array cloud(DType::float32, pipeline.cloud_shape());
    pipeline.run(pair.left, pair.right, {.cloud = cloud});
    return bytes_of(context, cloud);
  };
  const std::string expected = cloud_from(Context::cpu(1));
  run_at_once([&](const Context& context) { EXPECT_TRUE(cloud_from(context) == expected); });
}

TEST(Threads, OperatorsRunAtOnce) {
  for (const Operator& op : each_operator(9)) {
    const Inputs inputs(op, DType::float64);
    const auto results_from = [&](const Context& context) {
      const Array out(DType::float64, op.out_shape);
      const InputViews views(inputs.values.begin(), inputs.values.end());
      op.forward(context, views, out);
      std::vector<Array> gradients(views.size());
      const std::vector<std::size_t> wanted = op.differentiable();
      for (const std::size_t i : wanted) gradients[i] = Array(DType::float64, views[i].shape());
      if (!wanted.empty()) {
        op.backward(context, views, inputs.grad_out,
                    GradientViews(gradients.begin(), gradients.end()));
      }
      std::string bytes = bytes_of(context, out);
      for (const std::size_t i : wanted) bytes += bytes_of(context, gradients[i]);
      return bytes;
    };
    const std::string expected = results_from(Context::cpu(1));
    run_at_once([&](const Context& context) {
      EXPECT_TRUE(results_from(context) == expected) << op.description;
    });
  }
}

// The child's exit status.
int in_a_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    work();
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(Fork, ThePoolStartsNewThreads) {
  Context context = Context::cpu(3);
  meet_on(context.executor(), 3);
  const auto child = [&] {
    meet_on(context.executor(), 3);
    context = Context::cpu(1);  // Destroying the pool must not hang either.
  };
  EXPECT_EQ(in_a_child(child), 0);
}

TEST(Fork, AMatcherWorksWhileAnotherThreadWasUsingItsContext) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "the other thread may hold the sanitizer's own locks";
  const Pair pair = box_pair(200, 120);
  const Context context = Context::cpu(3);
  StereoMatcher matcher(context, options_for(Preset::fast, {0, 31}));
  const StereoResult expected = match(matcher, pair.left, pair.right);
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) match(context, matcher.options(), pair);
  });
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(in_a_child([&] { expect_same(match(matcher, pair.left, pair.right), expected); }), 0);
  }
}

}  // namespace
}  // namespace costvol::test
