// Replays the fuzzers' seeds, and the inputs that once found a fault. Those are named refused-*.
#include "tests/io/fuzz/targets.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

void replay(const char* name, bool (*target)(std::string_view)) {
  int read = 0;
  for (const auto& entry : std::filesystem::directory_iterator(tests_folder() / "io/fuzz" / name)) {
    SCOPED_TRACE(entry.path());
    const std::string bytes = contents_of(entry.path());
    const bool is_read = target(bytes);
    read += is_read ? 1 : 0;
    EXPECT_FALSE(is_read && entry.path().filename().string().starts_with("refused"));
    for (std::size_t length = 0; length < std::min<std::size_t>(bytes.size(), 1000); ++length) {
      EXPECT_NO_THROW(target(bytes.substr(0, length))) << "cut at " << length;
    }
  }
  EXPECT_GE(read, 5);
}

TEST(FuzzInputs, OfFieldsAreReadOrRefused) { replay("fields", try_fields); }
TEST(FuzzInputs, OfImageHeadersAreReadOrRefused) { replay("headers", try_headers); }
TEST(FuzzInputs, OfPngsAreReadAsLibpngReadsThem) { replay("png", try_png); }
TEST(FuzzInputs, OfPosesAreReadOrRefused) { replay("poses", try_poses); }
TEST(FuzzInputs, OfCalibrationsAreReadOrRefused) { replay("calibration", try_calibration); }

}  // namespace
}  // namespace costvol::test
