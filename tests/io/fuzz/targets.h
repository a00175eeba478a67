// What the fuzzers do with an input. Each gives whether it was read. A refusal is fine; any other
// exception, or a result that breaks a promise, is thrown on.
#pragma once

#include <string_view>

namespace costvol::test {

/// PFM, FLO, NPY and KITTI PNG.
bool try_fields(std::string_view bytes);

/// PGM, PPM, PAM and NPY images, and a JPEG's EXIF, MPO and JPS segments.
bool try_headers(std::string_view bytes);

/// One calibration file, or two with a form feed between them.
bool try_calibration(std::string_view bytes);

/// Rows of KITTI's or TUM's.
bool try_poses(std::string_view bytes);

/// As it is, with its checksums mended, and with its data taken for rows that are not yet packed.
bool try_png(std::string_view bytes);

/// False if our own reader takes the file, and libpng refuses it or gives other pixels.
bool is_same_png_to_both_readers(std::string_view bytes);

}  // namespace costvol::test
