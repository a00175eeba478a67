// NPY files of any shape and number type. Errors are FileError, with the cause alone.
#pragma once

#include <bit>

#include "costvol/array.h"
#include "io/source.h"

namespace costvol::io {

struct NpyHeader {
  std::string type;  ///< Such as "f4" or "u2".
  std::endian order;
  bool is_fortran;
  Dims shape;
};

NpyHeader read_npy_header(Source& source);
/// Dense and row-major, converted to `dtype`. It refuses a file that is too short before it
/// allocates.
Array read_npy_body(Source& source, const NpyHeader& header, DType dtype);

/// (height, width, channels). Signed and 32-bit integers become float32.
Array decode_npy_image(Source& source);

}  // namespace costvol::io
