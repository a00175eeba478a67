// Views, contexts and copies.
#include <numeric>

#include "costvol/array.h"
#include "costvol/system.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

TEST(View, SlicesKeepStrides) {
  std::vector<std::uint16_t> values(24);
  std::iota(values.begin(), values.end(), 0);
  const ConstView part = ConstView(values.data(), {2, 3, 4}).slice(1, 1, 3).slice(2, 2, 4);
  EXPECT_EQ(part.dtype(), DType::uint16);
  EXPECT_EQ(to_string(part.shape()), "(2, 2, 2)");
  EXPECT_EQ(to_string(part.strides()), "(12, 4, 1)");
  EXPECT_EQ(part.at<std::uint16_t>(1, 1, 0), 22);
}

TEST(View, RefusesNonsense) {
  float values[4] = {};
  const char* const misaligned = reinterpret_cast<const char*>(values) + 1;
  EXPECT_THAT(error_from([&] { return ConstView(values, {2, -2}); }), HasSubstr("negative"));
  EXPECT_THAT(error_from([&] {
                return ConstView(values, {2, 2}, Dims{1});
              }),
              HasSubstr("one value per axis"));
  EXPECT_THAT(error_from([&] {
                return ConstView(values, {1LL << 40, 1LL << 40});
              }),
              HasSubstr("at most 2^56"));
  EXPECT_THAT(error_from([&] { return ConstView(nullptr, DType::uint8, {1}, {1}); }),
              HasSubstr("data is null"));
  EXPECT_THAT(error_from([&] { return ConstView(misaligned, DType::float32, {1}, {1}); }),
              HasSubstr("aligned"));
  EXPECT_THAT(error_from([&] { return ConstView(values, {4}).slice(0, 3, 5); }),
              HasSubstr("end is 5"));
  EXPECT_THAT(error_from([] { return Dims{1, 1, 1, 1, 1, 1, 1}; }), HasSubstr("more than 6 axes"));
}

TEST(Context, RefusesBadThreads) {
  EXPECT_EQ(error_from([] { Context::cpu(-1); }),
            "context: threads is -1; it must be from 0 to 1024");
  EXPECT_EQ(error_from([] { Context::cpu(std::shared_ptr<Executor>()); }),
            "context: executor is null");
}

TEST(Context, FallsBackToTheCpuAndExplainsAMissingGpu) {
  const GpuSurvey survey = find_gpus();
  EXPECT_EQ(survey.why_none.empty(), !survey.gpus.empty());
  const std::string message = error_from<DeviceError>([] { Context::cuda(99); });
  EXPECT_THAT(message, HasSubstr(survey.gpus.empty() ? survey.why_none : "there is no GPU 99"));
  if (survey.gpus.empty()) {
    EXPECT_EQ(Context::automatic().device(), Device::cpu());
  }
}

using Copy = BackendTest;

TEST_P(Copy, MovesAnyLayoutThereAndBack) {
  const Dims shape{3, 4, 5};
  const Dims layouts[] = {{20, 5, 1}, {33, 5, 1}, {1, 3, 12}, {-20, 5, -1}};
  std::vector<float> values(60);
  std::iota(values.begin(), values.end(), 1.0F);
  const Array device_memory(DType::float32, {200}, context.device());
  std::vector<float> host_memory(200);
  for (const Dims& device_strides : layouts) {
    for (const Dims& host_strides : layouts) {
      const View on_device(static_cast<float*>(device_memory.data()) + 50, shape, device_strides,
                           context.device());
      const View on_host(&host_memory[50], shape, host_strides);
      copy(context, ConstView(values.data(), shape), on_host);
      copy(context, on_host, on_device);
      std::ranges::fill(host_memory, 0.0F);
      copy(context, on_device, on_host);
      EXPECT_EQ(on_host.at<float>(2, 1, 3), values[48]);
      std::vector<float> returned(60);
      copy(context, on_host, View(returned.data(), shape));
      EXPECT_EQ(returned, values);
      std::rotate(values.begin(), values.begin() + 1, values.end());
    }
  }
}

TEST_P(Copy, RefusesMismatchedOrOverlappingViews) {
  const Array array(DType::uint8, {10}, context.device());
  EXPECT_THAT(error_from([&] { copy(context, array, Array(DType::uint16, {10})); }),
              HasSubstr("uint8 (10) and to is uint16 (10)"));
  EXPECT_THAT(error_from([&] { copy(context, array.slice(0, 0, 6), array.slice(0, 4, 10)); }),
              HasSubstr("overlaps"));
}

COSTVOL_RUN_ON(Copy, both_devices());

}  // namespace
}  // namespace costvol::test
