// Frames in folders, and files that hold both views.
#include "costvol/sequence.h"

#include "costvol/io.h"
#include "tests/io/file_formats.h"
#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

class FrameFolders : public FolderTest {
 protected:
  std::filesystem::path folder_of(const std::string& name, const std::string& stems) const {
    std::filesystem::remove_all(folder / name);
    std::filesystem::create_directory(folder / name);
    std::istringstream words(stems);
    for (std::string stem; words >> stem;) write(name + "/" += stem + ".png", "");
    return folder / name;
  }

  // Such as "1+1 3+3 | 2", with what is unpaired last.
  std::string paired(const std::string& left, const std::string& right) const {
    const FramePairing pairing = pair_frames(folder_of("l", left), folder_of("r", right));
    std::string text;
    for (const FrameFiles& files : pairing.pairs)
      text += files.left.stem().string() + "+" += files.right.stem().string() + " ";
    text += "|";
    for (const std::filesystem::path& file : pairing.unpaired) text += " " + file.stem().string();
    return text;
  }
};

TEST_F(FrameFolders, PairByNumberWhateverMarksTheCamera) {
  EXPECT_EQ(paired("01_left 03_left", "01_right 02_right"), "01_left+01_right | 03_left 02_right");
  EXPECT_EQ(paired("7_cam0 8_cam0", "8_cam1 9_cam1"), "8_cam0+8_cam1 | 7_cam0 9_cam1");
  EXPECT_EQ(paired("L-9 L-10", "r_010 r_011"), "L-10+r_010 | L-9 r_011");
  EXPECT_EQ(paired("000_10 001_10 003_10", "000_10 002_10 003_10"),
            "000_10+000_10 003_10+003_10 | 001_10 002_10");
  EXPECT_EQ(paired("a1_0 a2_0", "b2_1 b3_1"), "a2_0+b2_1 | a1_0 b3_1");
}

TEST_F(FrameFolders, PairByTheNearestTime) {
  EXPECT_EQ(paired("1403715273262142976 1403715273312143104 1403715273362142976",
                   "1403715273312142976 1403715273362142976"),
            "1403715273312143104+1403715273312142976 1403715273362142976+1403715273362142976 | "
            "1403715273262142976");
  EXPECT_EQ(paired("1700000000.05 1700000000.1 1700000000.15", "1700000000.099 1700000000.1512"),
            "1700000000.1+1700000000.099 1700000000.15+1700000000.1512 | 1700000000.05");
  EXPECT_EQ(
      paired("20240131_235959_950 20240201_000000_000", "20240131_235959_999 20240201_000000_049"),
      "20240201_000000_000+20240131_235959_999 | 20240131_235959_950 20240201_000000_049");
  EXPECT_THAT(error_from<FileError>([&] { paired("10.0 10.1", "10.05 10.15"); }),
              HasSubstr("a third of a frame"));
}

TEST_F(FrameFolders, OwnCountersPairInOrderUnlessAFrameIsMissing) {
  EXPECT_EQ(paired("IMG_10 IMG_11", "DSC_70 DSC_71"), "IMG_10+DSC_70 IMG_11+DSC_71 |");
  EXPECT_THAT(error_from<FileError>([&] { paired("IMG_10 IMG_11", "DSC_70 DSC_72"); }),
              HasSubstr("neither match nor count alike"));
}

TEST_F(FrameFolders, ListImagesOfAnyNameButNotTheirResults) {
  const std::filesystem::path frames = folder_of("f", "2 10");
  write("f/3.frame", "P5 1 1 255\na");
  for (const char* other : {"f/2.pfm", "f/times.npy", "f/notes.txt", "f/.4.png"}) write(other, "");
  EXPECT_THAT(list_frames(frames),
              testing::ElementsAre(frames / "2.png", frames / "3.frame", frames / "10.png"));
  const std::filesystem::path arrays = folder_of("g", "");
  write("g/1.npy", "");
  EXPECT_THAT(list_frames(arrays), testing::ElementsAre(arrays / "1.npy"));
}

class PairFiles : public FolderTest {
 protected:
  // Its first half is 200, and the other 50.
  static std::string halves(int across, int down) {
    return to_jpeg(render(16 * across, 16 * down, 3, DType::uint8,
                          [](int x, int y, int) { return x < 16 && y < 16 ? 200 : 50; }),
                   95);
  }
  double left_level(const char* name, const std::string& bytes) const {
    const ImagePair pair = read_pair(write(name, bytes));
    EXPECT_EQ(pair.left.shape(), Dims({16, 16, 3}));
    EXPECT_NEAR(pair.left.number(8, 8, 0) + pair.right.number(8, 8, 0), 250, 2);
    return pair.left.number(8, 8, 0);
  }
};

TEST_F(PairFiles, SayWhereTheirViewsAre) {
  const std::string dark =
      to_jpeg(render(16, 16, 3, DType::uint8, [](int, int, int) { return 50; }), 95);
  EXPECT_NEAR(left_level("a.mpo", mpo_file(halves(1, 1), dark)), 200, 1);
  EXPECT_NEAR(left_level("a.jps", halves(2, 1)), 50, 1);
  EXPECT_NEAR(left_level("a.jps", with_segment(halves(1, 2), '\xE3',
                                               "_JPSJPS_\0\4"s + big_endian(0x040301))),
              200, 1);
  EXPECT_THAT(error_from<FileError>([&] { read_pair(write("a.mpo", dark)); }),
              HasSubstr("not two"));
}

TEST_F(PairFiles, ExifRotationIsReportedAndNotMade) {
  const auto file = write("a.jpg", with_exif_orientation(halves(2, 1), 8));
  EXPECT_EQ(exif_rotation(file), 270);
  EXPECT_EQ(read_image(file).shape(), Dims({16, 32, 3}));
  EXPECT_EQ(exif_rotation(write("b.jpg", with_segment(halves(2, 1), '\xE1', "Exif\0\0II"s))), 0);
}

TEST_F(PairFiles, AnNpyIsAnImageWithItsChannelsLastOrFirst) {
  const auto image_in = [&](const std::string& shape, const std::string& body) {
    return read_image(
        write("a.npy",
              npy_file("{'descr': '|u1', 'fortran_order': False, 'shape': " + shape + "}", body)));
  };
  EXPECT_EQ(image_in("(2, 3)", "abcdef").at<char>(1, 0, 0), 'd');
  EXPECT_EQ(image_in("(1, 2, 3)", "abcdef").at<char>(0, 1, 2), 'f');
  EXPECT_EQ(image_in("(3, 1, 5)", "abcdefghijklmno").at<char>(0, 1, 2), 'l');
  EXPECT_THAT(error_from<FileError>([&] { image_in("(6,)", "abcdef"); }), HasSubstr("an image is"));
}

}  // namespace
}  // namespace costvol::test
